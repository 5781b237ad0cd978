"""What the four size-belief tasks share."""
