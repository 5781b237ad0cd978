"""Tables of levels and choices."""
