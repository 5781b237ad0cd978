"""What the frame loop needs of anything that shows scenes."""

from typing import Protocol

from belieflab.hardware.window import Window
from belieflab.session.scenes.scene import Scene


class Frontend(Protocol):
    window: Window
    missed: int | None
    """How many refreshes went without a new frame before the last one, where that is known."""

    def prepare(self, scene: Scene) -> object:
        """Do the slow part of drawing a scene ahead of time."""

    def show(self, scene: Scene) -> float:
        """Show one frame, and return when."""
