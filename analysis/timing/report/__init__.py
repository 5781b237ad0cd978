"""The text and the figures of the timing analysis."""
