"""The text and the figures of the locomotion analysis."""
