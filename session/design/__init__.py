"""Factors in a session: the settings of their levels, and blocks and trials that differ in them."""
