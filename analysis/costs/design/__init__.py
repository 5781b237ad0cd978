"""What given costs predict before there are data: ``belieflab design``."""
