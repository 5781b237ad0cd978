"""Markers: telling other recording systems when something was shown or answered."""
