"""The choice between a left and a right ball."""

from typing import Literal

from belieflab.records.columns import column
from belieflab.records.schema import Response

Side = Literal["left", "right"]


def other_side(side: Side) -> Side:
    return "right" if side == "left" else "left"


class Choice(Response):
    choice: Side | None = column("The side of the ball that was chosen.", default=None)
