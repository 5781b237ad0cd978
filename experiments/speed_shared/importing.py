"""The limits with which tables of gratings are checked for their units."""

CONTRAST_LIMIT = (1, "percent", 0.01)
SPEED_LIMIT = (60, "minutes of arc per second, or pixels, which need your own factor", 1 / 60)
