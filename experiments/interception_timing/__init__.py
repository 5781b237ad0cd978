"""Interception timing (Tank and Stocker 2014)."""
