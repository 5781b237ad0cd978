"""What spans the rest: the study folder, and running, simulating and analysing in it."""
