"""Sessions as a BIDS data set and a tidy table, and the way back."""
