"""Drawing arrays of pixels over a frame, quickly enough for ones that change in every frame."""

from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""Rows from the top, with red, green, blue and opacity."""

_KEPT_BYTES, _KEPT_TEXTURES = 256_000_000, 2000
_RECENT_TEXTURES = 64
_CORNERS = np.array([(-0.5, 0.5), (0.5, 0.5), (0.5, -0.5), (-0.5, -0.5)])
_TEXTURE_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)


@dataclass(frozen=True, eq=False)
class Sprite:
    """A picture that is drawn at any number of positions."""

    paint: partial[Pixels]
    places_px: NDArray[np.float64]
    """The positions of its centre, from the screen's centre with y up."""
    shape: NDArray[np.float64]
    """The 2 × 2 matrix that rotates and scales it."""

    @property
    def key(self) -> Hashable:
        """The key of the texture cache. It is equal for sprites with the same pixels."""
        return self.paint.func, self.paint.args


@dataclass(frozen=True)
class _Texture:
    name: Any
    width: int
    height: int


class Overlay:
    """Draws sprites in the open window.

    Preloaded textures have a cache of their own, so that sprites which change in every frame cannot
    evict them.
    """

    def __init__(self, size_px: tuple[int, int]) -> None:
        from pyglet import gl

        self._gl, self._size_px = gl, size_px
        self._kept: OrderedDict[Hashable, _Texture] = OrderedDict()
        self._recent: OrderedDict[Hashable, _Texture] = OrderedDict()
        self._kept_bytes = 0

    def load(self, sprite: Sprite) -> None:
        """Put a sprite's pixels on the graphics card, unless they are there already."""
        if (key := sprite.key) not in self._kept:
            texture = self._recent.pop(key) if key in self._recent else self._upload(sprite.paint())
            self._kept[key] = texture
            self._kept_bytes += 4 * texture.width * texture.height
        self._kept.move_to_end(key)
        while self._kept_bytes > _KEPT_BYTES or len(self._kept) > _KEPT_TEXTURES:
            _, oldest = self._kept.popitem(last=False)
            self._kept_bytes -= 4 * oldest.width * oldest.height
            self._gl.glDeleteTextures(1, oldest.name)

    def draw(self, sprite: Sprite) -> None:
        gl, texture, (width, height) = self._gl, self._texture(sprite), self._size_px
        corners_px = (_CORNERS * (texture.width, texture.height)) @ sprite.shape.T
        vertices = (sprite.places_px[:, None] + corners_px) / (width / 2, height / 2)
        vertices = np.ascontiguousarray(vertices, np.float32)
        on_texture = np.tile(_TEXTURE_CORNERS, (len(vertices), 1))
        gl.glUseProgram(0)
        gl.glActiveTexture(gl.GL_TEXTURE0)
        gl.glPushAttrib(gl.GL_ENABLE_BIT | gl.GL_CURRENT_BIT | gl.GL_TEXTURE_BIT)
        gl.glPushClientAttrib(gl.GL_CLIENT_VERTEX_ARRAY_BIT)
        for matrix in (gl.GL_PROJECTION, gl.GL_MODELVIEW):
            gl.glMatrixMode(matrix)
            gl.glPushMatrix()
            gl.glLoadIdentity()
        gl.glEnable(gl.GL_TEXTURE_2D)
        gl.glEnable(gl.GL_BLEND)
        gl.glBindTexture(gl.GL_TEXTURE_2D, texture.name)
        gl.glTexEnvi(gl.GL_TEXTURE_ENV, gl.GL_TEXTURE_ENV_MODE, gl.GL_REPLACE)
        gl.glEnableClientState(gl.GL_VERTEX_ARRAY)
        gl.glEnableClientState(gl.GL_TEXTURE_COORD_ARRAY)
        gl.glVertexPointer(2, gl.GL_FLOAT, 0, vertices.ctypes.data)
        gl.glTexCoordPointer(2, gl.GL_FLOAT, 0, on_texture.ctypes.data)
        gl.glDrawArrays(gl.GL_QUADS, 0, 4 * len(vertices))
        for matrix in (gl.GL_PROJECTION, gl.GL_MODELVIEW):
            gl.glMatrixMode(matrix)
            gl.glPopMatrix()
        gl.glPopClientAttrib()
        gl.glPopAttrib()

    def _texture(self, sprite: Sprite) -> _Texture:
        if (key := sprite.key) in self._kept:
            return self._kept[key]
        if key not in self._recent:
            self._recent[key] = self._upload(sprite.paint())
            if len(self._recent) > _RECENT_TEXTURES:
                self._gl.glDeleteTextures(1, self._recent.popitem(last=False)[1].name)
        self._recent.move_to_end(key)
        return self._recent[key]

    def _upload(self, pixels: Pixels) -> _Texture:
        gl, (height, width, _) = self._gl, pixels.shape
        name, flat, pixels = gl.GLuint(), gl.GL_TEXTURE_2D, np.ascontiguousarray(pixels)
        gl.glGenTextures(1, name)
        gl.glBindTexture(flat, name)
        for setting in (gl.GL_TEXTURE_MIN_FILTER, gl.GL_TEXTURE_MAG_FILTER):
            gl.glTexParameteri(flat, setting, gl.GL_LINEAR)
        for setting in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
            gl.glTexParameteri(flat, setting, gl.GL_CLAMP_TO_EDGE)
        kind = (gl.GL_RGBA, gl.GL_UNSIGNED_BYTE)
        gl.glTexImage2D(flat, 0, gl.GL_RGBA8, width, height, 0, *kind, pixels.ctypes.data)
        gl.glBindTexture(flat, 0)
        return _Texture(name, width, height)
