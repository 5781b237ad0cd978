"""What interception timing and the speed comparisons share."""
