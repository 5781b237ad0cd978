"""Painting figures without holding up frames."""

from collections import OrderedDict
from concurrent.futures import Future, ThreadPoolExecutor

from PIL import Image

from belieflab.session.frontends.paint import paint
from belieflab.session.scenes.scene import Figure

_KEPT = 64


class Painter:
    """A page of text takes several frames to paint. A headset shows it late, and drops none."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(1, "painter")
        self._jobs: OrderedDict[tuple[Figure, int], Future[Image.Image]] = OrderedDict()

    def picture(self, figure: Figure, height_px: int, wait: bool = False) -> Image.Image | None:
        """Return a figure's picture if it is ready, and otherwise start painting it."""
        key = (figure, height_px)
        if key not in self._jobs:
            self._jobs[key] = self._pool.submit(paint, *key)
            if len(self._jobs) > _KEPT:
                self._jobs.popitem(last=False)
        self._jobs.move_to_end(key)
        return self._jobs[key].result() if wait or self._jobs[key].done() else None

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
