"""Haptic puck sliding (Neupärtl 2022, chapter 7), and the calibrations that it needs."""
