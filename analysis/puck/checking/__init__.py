"""Checks of the puck model's assumptions, and of its numbers."""
