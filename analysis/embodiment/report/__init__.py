"""The text and the figures of the embodiment analysis."""
