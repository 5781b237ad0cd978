"""Small working files that ``belieflab new`` writes into a study folder."""
