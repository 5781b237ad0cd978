"""The quality checks for keyboard puck sliding."""

from belieflab.session.quality.checks import QualityChecks
from belieflab.session.quality.trends import Expectation


class KeyboardChecks(QualityChecks):
    expectation = Expectation("distance (m)", "press (s)", "presses should lengthen with distance")
    trend_columns = ("distance_m", "press_s")
    amount_column = "press_s"
