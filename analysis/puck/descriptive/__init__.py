"""What the shots show without a rule for the action."""
