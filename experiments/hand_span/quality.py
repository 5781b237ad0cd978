"""The quality checks for the hand span."""

from belieflab.session.quality.checks import QualityChecks
from belieflab.session.quality.trends import Expectation


class SpanChecks(QualityChecks):
    expectation = Expectation("true diameter (m)", "span (m)", "spans should grow with the ball")
    trend_columns = ("true_size_m", "span_m")
