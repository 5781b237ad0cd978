"""Reproducing a distance with the mouse, under two levels of noise and of effort."""
