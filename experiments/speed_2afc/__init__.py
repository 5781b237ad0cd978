"""Tables of speed comparisons."""
