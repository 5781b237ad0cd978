"""The study folder, and running, simulating and analysing the sessions in it."""
