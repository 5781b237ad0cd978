"""A study's design: its cells and visits, its form, and simulated effects."""
