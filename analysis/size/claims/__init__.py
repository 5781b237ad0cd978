"""The claims of the size analysis."""
