"""Scenes in the headset, and its mirror for the experimenter."""

from collections.abc import Callable
from contextlib import ExitStack
from itertools import count

import numpy as np

from belieflab.hardware.headset import Headset
from belieflab.hardware.window import Window
from belieflab.physics.optics import Matrix, pose, rotation
from belieflab.session.frontends.contexts import headless_context, window_context
from belieflab.session.frontends.painter import Painter
from belieflab.session.frontends.stereo import Stereo
from belieflab.session.scenes.scene import BLACK, Placed, Scene, TextFigure
from belieflab.session.scenes.world import World

_MIRROR_EVERY = 3
_SAMPLES = 4
_START_S = 10.0


class HeadsetFrontend:
    """Only the headset paces frames. The mirror is drawn after both eyes, and waits for nothing."""

    def __init__(self, window: Window, headset: Headset, surroundings: World) -> None:
        self.window = window
        self.missed: int | None = 0
        self.vr_to_world: Matrix = np.eye(4)
        self.on_frame: Callable[[float, Matrix | None], None] = lambda *_: None
        """Gets each frame's time, and the head's pose in the world from which it was drawn.

        The headset's ``head_s`` is still the time of that pose.
        """
        self._headset, self._painter, self._frames = headset, Painter(), count()
        self._dropped = headset.dropped_frames
        self._ours = ExitStack()  # PsychoPy gets the context only for the mirror.
        self._ours.enter_context(window.foreign_gl())
        self._context = headless_context() if window.headless else window_context()
        samples = 0 if window.headless else _SAMPLES  # Nobody looks through simulated lenses.
        self._stereo = Stereo(self._context, headset.size_px, surroundings, self._painter, samples)

    def begin(self, vr_to_world: Matrix | None) -> None:
        """Let the headset start, and place the world: where it is told, or around the head.

        SteamVR Home hands over the focus only while frames come, and the bindings load slowly.
        What is still wrong after ten seconds is a fault of the first frame.
        """
        self._headset.wait()
        until_s = self.window.now() + _START_S
        while self._headset.fault() and self.window.now() < until_s:
            self.show(Scene(dark=True))
        if vr_to_world is None:
            self.recentre()
        else:
            self.vr_to_world = vr_to_world

    def recentre(self) -> None:
        """Put the world's origin on the floor under the head, facing as it does."""
        if (head := self._headset.head) is None:
            return
        x, _, z = head[:3, 3]
        heading = rotation(1, float(np.arctan2(head[0, 2], head[2, 2])))
        self.vr_to_world = np.linalg.inv(pose((x, 0.0, z), heading))

    def prepare(self, scene: Scene) -> None:
        self._stereo.draw(scene, self._headset.eyes(np.eye(4)), wait=True)

    def show(self, scene: Scene) -> float:
        """Return after the wait for the next frame, so that its scene is made from fresh input."""
        headset, textures = self._headset, self._stereo.textures
        head = None if headset.head is None else self.vr_to_world @ headset.head
        self._stereo.draw(scene, None if head is None else headset.eyes(head))
        shown_s = self.window.now()
        headset.submit((textures[0].glo, textures[1].glo))
        self._context.finish()  # Otherwise the driver may delay the frame.
        self.on_frame(shown_s, head)
        if next(self._frames) % _MIRROR_EVERY == 0:
            self._mirror(scene)
        headset.wait()
        self.missed, self._dropped = headset.dropped_frames - self._dropped, headset.dropped_frames
        return shown_s

    def close(self) -> None:
        self._ours.close()
        self._painter.close()
        if self.window.headless:
            self._context.release()

    def _mirror(self, scene: Scene) -> None:
        """Show the middle of the left eye's view, or a page flat: nobody may be facing it."""
        window, items = self.window, scene.items
        width_px, height_px = window.size_px
        self._ours.close()
        window.fill(BLACK)
        if scene.world is not None:
            across, up = self._headset.size_px
            margin = max(up - across * height_px // width_px, 0) // 2
            window.copy_from(self._stereo.pictures[0].glo, (0, margin, across, up - margin))
            items = ()
        if scene.experimenter_note:
            items += (
                Placed(TextFigure(scene.experimenter_note, 0.028, (255, 214, 102), BLACK), y=-0.3),
            )
        for item in items:
            if (image := self._painter.picture(item.figure, height_px)) is not None:
                window.load(item.figure, image.copy)
                window.draw(item.figure, item.x * height_px, item.y * height_px)
        window.flip()
        self._ours.enter_context(window.foreign_gl())
