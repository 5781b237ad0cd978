"""The text and the figures of the puck analysis."""
