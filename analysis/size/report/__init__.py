"""The text and the figures of the size analysis."""
