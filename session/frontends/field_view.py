"""A visual field as pixels, for one eye in front of a flat screen's centre.

The graphics card's gamma ramp is left alone: setting it fails on many Windows PCs, and a crash
would leave it set. Luminances become grey levels here. At a contrast of 0.1 a grating spans only
some 16 levels, so they are dithered: the mean luminance of each column of pixels is the wanted one.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from math import ceil, floor, radians, tan, tau

import numpy as np
from numpy.typing import NDArray

from belieflab.configs.errors import UserError
from belieflab.configs.rig import USUAL_LUMINANCE, Screen
from belieflab.physics.luminance import Curve
from belieflab.session.scenes.scene import Drawing, Placed, PolygonFigure, Scene
from belieflab.session.scenes.visual_field import BroadbandGrating, Mark, VisualField

Levels = NDArray[np.uint8]
LINE_DEG = 0.12
_STEPS = 8192  # Of contrast, on each side of the mean.
_MAX_ANGLE_DEG = 80.0
_CORNERS = 180
USUAL_CURVE = Curve(USUAL_LUMINANCE.gamma)
# Irrational steps down and across spread the thresholds evenly over any column or patch.
_DOWN, _ACROSS = 0.6180339887, 0.7548776662


@dataclass(frozen=True)
class Patch:
    """Grey levels, top row first, and their place in pixels from the top left."""

    levels: Levels
    left: int
    top: int


@dataclass(frozen=True)
class FieldView:
    size_px: tuple[int, int]
    half_tangents: tuple[float, float]
    curve: Curve

    @property
    def px_per_tan(self) -> tuple[float, float]:
        (width, height), (across, up) = self.size_px, self.half_tangents
        return width / 2 / across, height / 2 / up

    def flatten(self, scene: Scene) -> Scene:
        """Return a scene with its field's grey as the background, and its marks as figures."""
        assert scene.field
        level = _middle_level(self.curve)
        marks = tuple(map(self._place, scene.field.marks))
        return replace(scene, background=(level, level, level), items=marks + scene.items)

    def patch(self, field: VisualField) -> Patch | None:
        """Return the pixels of a field's gratings, if it has any, with its grey between them."""
        if len(parts := list(map(self._patch_of, field.gratings))) < 2:
            return next(iter(parts), None)
        left, top = min(part.left for part in parts), min(part.top for part in parts)
        width = max(part.left + part.levels.shape[1] for part in parts) - left
        levels = np.full((self.size_px[1] - 2 * top, width), _middle_level(self.curve), np.uint8)
        for part in parts:
            (rows, columns), y, x = part.levels.shape, part.top - top, part.left - left
            levels[y : y + rows, x : x + columns] = part.levels
        return Patch(levels, left, top)

    def _patch_of(self, grating: BroadbandGrating) -> Patch:
        window = _window(self, grating.x_deg, grating.radius_deg, grating.edge_deg)
        cycles = (window.column_deg - grating.shift_deg) / grating.period_deg
        wave = _wave(cycles, grating.phases_rad) / _peak(grating.phases_rad)
        contrasts = window.envelope * (wave * grating.contrast).astype(np.float32)
        return Patch(dithered_levels(contrasts, window.dither, self.curve), window.left, window.top)

    def _place(self, mark: Mark) -> Placed:
        across, up = (px / self.size_px[1] for px in self.px_per_tan)
        x, y = (
            min(max(tan(radians(min(max(angle, -_MAX_ANGLE_DEG), _MAX_ANGLE_DEG))), -edge), edge)
            for angle, edge in zip((mark.x_deg, mark.y_deg), self.half_tangents, strict=True)
        )
        return Placed(_drawing(replace(mark, x_deg=0, y_deg=0), across, up), x * across, y * up)


def curve_of(screen: Screen) -> Curve:
    """Return a screen's luminance curve, or refuse a rig that has none."""
    if (found := screen.luminance) is None:
        raise UserError(
            "A grating's contrast needs the screen's gamma. Run 'belieflab calibrate gamma', which "
            "takes a visual match, or with --photometer its readings."
        )
    return Curve(found.gamma, found.offset, found.black)


def dither_thresholds(rows: NDArray[np.int_], columns: NDArray[np.int_]) -> NDArray[np.uint16]:
    """Return each pixel's threshold, in 256ths of a grey level."""
    return (256 * ((rows * _DOWN + columns * _ACROSS) % 1)).astype(np.uint16)


def dithered_levels(
    contrasts: NDArray[np.float32], thresholds: NDArray[np.uint16], curve: Curve
) -> Levels:
    """Return the grey levels for departures from the mean luminance. ``contrasts`` is used up."""
    contrasts *= _STEPS
    contrasts += _STEPS + 0.5
    fine = _fine_levels(curve).take(contrasts.astype(np.intp), mode="clip")
    return ((fine + thresholds) >> 8).astype(np.uint8)


def replay_view(scene: Scene, size_px: tuple[int, int]) -> FieldView:
    """Return a view as wide as the participant's was, on an ordinary screen."""
    assert scene.half_width_tan
    across = scene.half_width_tan
    return FieldView(size_px, (across, across * size_px[1] / size_px[0]), USUAL_CURVE)


@dataclass(frozen=True)
class _Window:
    left: int
    top: int
    column_deg: NDArray[np.float64]
    envelope: NDArray[np.float32]
    dither: NDArray[np.uint16]


@lru_cache(maxsize=4)
def _window(view: FieldView, x_deg: float, radius_deg: float, edge_deg: float) -> _Window:
    """Trace the ray through each pixel, so that degrees are true ones away from the centre too."""
    (width, height), (across, up) = view.size_px, view.px_per_tan
    centre, radius = radians(x_deg), radians(radius_deg)
    left = floor(width / 2 + tan(centre - radius) * across)
    right = ceil(width / 2 + tan(centre + radius) * across)
    top = floor(height / 2 - tan(radius) / np.cos(abs(centre) + radius) * up)
    columns, rows = np.arange(left, right), np.arange(top, height - top)[:, None]
    x, y = (columns + 0.5 - width / 2) / across, (rows + 0.5 - height / 2) / up
    cosine = (x * np.sin(centre) + np.cos(centre)) / np.sqrt(x**2 + y**2 + 1)
    inside_deg = radius_deg - np.degrees(np.arccos(np.minimum(cosine, 1)))
    envelope = np.sin(np.pi / 2 * np.clip(inside_deg / max(edge_deg, 1e-9), 0, 1)) ** 2
    dither = dither_thresholds(rows, columns)
    return _Window(left, top, np.degrees(np.arctan(x)) - x_deg, envelope.astype(np.float32), dither)


def _wave(cycles: NDArray[np.floating], phases_rad: tuple[float, ...]) -> NDArray[np.float64]:
    harmonic = np.arange(1, len(phases_rad) + 1)
    return np.sin(tau * cycles[:, None] * harmonic + phases_rad) @ (1 / harmonic)


@lru_cache(maxsize=4)
def _peak(phases_rad: tuple[float, ...]) -> float:
    return float(abs(_wave(np.linspace(0, 1, 200 * len(phases_rad)), phases_rad)).max())


_middle_level = lru_cache(Curve.middle_level)


@lru_cache
def _fine_levels(curve: Curve) -> NDArray[np.uint16]:
    """Return the level, in 256ths, for each step of contrast from -1 to 1."""
    table = curve.table()
    wanted = table[_middle_level(curve)] * np.linspace(0, 2, 2 * _STEPS + 1)
    return np.rint(256 * np.interp(wanted, table, np.arange(len(table)))).astype(np.uint16)


@lru_cache(maxsize=32)
def _drawing(mark: Mark, across: float, up: float) -> Drawing:
    """``across`` and ``up`` are screen heights per radian."""
    radius, half = mark.radius_deg, LINE_DEG / 2
    turn = np.exp(1j * np.linspace(0, tau, _CORNERS + 1))
    bar = np.array(
        [radius + half * 1j, -radius + half * 1j, -radius - half * 1j, radius - half * 1j]
    )
    outlines = {
        "dot": [radius * turn],
        "ring": [np.concatenate([(radius + half) * turn, (radius - half) * turn[::-1]])],
        "cross": [bar, bar * 1j],
    }[mark.shape]
    return Drawing(
        tuple(
            PolygonFigure(
                tuple((radians(p.real) * across, radians(p.imag) * up) for p in own), mark.colour
            )
            for own in outlines
        )
    )
