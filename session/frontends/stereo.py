"""A scene as both eyes of a headset see it."""

from collections import OrderedDict
from collections.abc import Sequence

import moderngl
import numpy as np
from PIL import Image

from belieflab.physics.optics import Eye, Matrix, pose, rotation
from belieflab.session.frontends.painter import Painter
from belieflab.session.frontends.renderer import Renderer
from belieflab.session.scenes.scene import BLACK, Figure, Placed, Scene
from belieflab.session.scenes.world import Colour, World

_PAGE_HEIGHT_M = 1.3  # From 1.5 m, ordinary text is then 1.6° high: some 20 pixels of a Vive.
_PAGE_PX = 900
_BOARD: Colour = (22, 24, 28)
_UNTRACKED = World((70, 70, 70))
_KEPT_TEXTURES = 32
_BELOW_EYES_M, _LEFT_M, _LEFT_COSINE = 0.1, 0.4, 0.77


class Stereo:
    """A scene's flat items stand at the page's place. A page gets a board, in the surroundings."""

    def __init__(
        self,
        context: moderngl.Context,
        size_px: tuple[int, int],
        surroundings: World,
        painter: Painter,
        samples: int,
    ) -> None:
        self._context, self._surroundings, self._painter = context, surroundings, painter
        self._renderer = Renderer(context)
        self._multisampled = context.simple_framebuffer(
            size_px, samples=min(samples, context.max_samples)
        )
        self.textures = [context.texture(size_px, 4) for _ in range(2)]
        self.pictures = [context.framebuffer([texture]) for texture in self.textures]
        self._board = self._renderer.upload(Image.new("RGBA", (1, 1), _BOARD))
        self._reader: Matrix = np.eye(4)
        self._last_items: tuple[Placed, ...] = ()
        self._figures: OrderedDict[Figure, moderngl.Texture] = OrderedDict()

    def draw(self, scene: Scene, eyes: Sequence[Eye] | None, wait: bool = False) -> None:
        """Fill both textures. Without eyes they turn grey: a room that follows the head sickens."""
        world = scene.world or (World(BLACK) if scene.dark else self._surroundings)
        if eyes is not None and self._surroundings.pages_follow:
            self._follow(eyes, afresh=scene.world is not None and scene.items != self._last_items)
            self._last_items = scene.items
        panels = self._panels(scene, wait)
        for index, picture in enumerate(self.pictures):
            if eyes is None:
                self._renderer.draw(_UNTRACKED, Eye(np.eye(4), np.eye(4)), self._multisampled)
            else:
                self._renderer.draw(world, eyes[index], self._multisampled)
                self._renderer.draw_panels(panels, eyes[index])
            self._context.copy_framebuffer(picture, self._multisampled)

    def _follow(self, eyes: Sequence[Eye], afresh: bool) -> None:
        """Words stay put while they are read, since words that move with the head sicken.

        New words over a world, such as a warning, are placed ``afresh``: straight ahead.
        """
        head = np.mean([eye.eye_to_world for eye in eyes], axis=0)
        heading = rotation(1, float(np.arctan2(head[0, 2], head[2, 2])))
        reader = pose(head[:3, 3] - (0, self._surroundings.page_m[1] + _BELOW_EYES_M, 0), heading)
        moved_m = np.linalg.norm(reader[:3, 3] - self._reader[:3, 3])
        if afresh or moved_m > _LEFT_M or reader[:3, 2] @ self._reader[:3, 2] < _LEFT_COSINE:
            self._reader = reader

    def _panels(self, scene: Scene, wait: bool) -> list[tuple[moderngl.Texture, Matrix]]:
        panels = []
        if scene.items and scene.world is None:
            panels.append((self._board, self._place(0.0, 0.0, 1.25, 1.0)))
        for item in scene.items:
            if (texture := self._texture(item.figure, wait)) is not None:
                panels.append(
                    (texture, self._place(item.x, item.y, *np.divide(texture.size, _PAGE_PX)))
                )
        return panels

    def _place(self, x: float, y: float, width: float, height: float) -> Matrix:
        place = np.diag([width * _PAGE_HEIGHT_M, height * _PAGE_HEIGHT_M, 1.0, 1.0])
        place[:3, 3] = np.multiply((x, y, 0), _PAGE_HEIGHT_M) + self._surroundings.page_m
        return self._reader @ place

    def _texture(self, figure: Figure, wait: bool) -> moderngl.Texture | None:
        if figure not in self._figures:
            if (image := self._painter.picture(figure, _PAGE_PX, wait)) is None:
                return None
            self._figures[figure] = self._renderer.upload(image)
            if len(self._figures) > _KEPT_TEXTURES:
                self._figures.popitem(last=False)[1].release()
        self._figures.move_to_end(figure)
        return self._figures[figure]
