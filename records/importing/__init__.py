"""Bringing other programs' tables into the trial schema."""
