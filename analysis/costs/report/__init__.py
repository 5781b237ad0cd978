"""The text and the figures of the costs analysis."""
