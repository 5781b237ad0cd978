"""Where fits run, and how their results are stored."""
