"""What the two puck tasks share."""
