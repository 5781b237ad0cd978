"""The quality checks for any choice between two balls."""

from belieflab.session.quality.checks import QualityChecks


class BallChoiceChecks(QualityChecks):
    choice_column = "choice"
    same_choice = "the same side is chosen every time"
    hasty_choice = "answers come too fast for a look at the balls"
