"""Tables of targets and responses."""
