"""Keyboard puck sliding (Neupärtl 2022, chapter 4)."""
