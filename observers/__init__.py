"""Generative participants, from stimulus to response."""
