"""Walkers who intercept a moving target (Straub and Rothkopf 2024)."""
