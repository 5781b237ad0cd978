"""The text and the figures of the collisions analysis."""
