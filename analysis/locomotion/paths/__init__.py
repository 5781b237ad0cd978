"""The analysis of single walks: a likelihood for whole paths, and each person's fits."""
