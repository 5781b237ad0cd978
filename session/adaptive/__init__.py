"""Adaptive trials: rules that choose each level from the answers so far. See docs/adaptive.md."""
