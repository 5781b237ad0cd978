"""What the records know of a study's design: its factors, and the answers to its form."""
