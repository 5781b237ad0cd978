"""The hall, and what stands in it. Its world has the origin on the line, and -z ahead."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from math import ceil, cos, pi, radians, sin, tan

from belieflab.experiments.interception_walk.course import Floor, Place
from belieflab.experiments.interception_walk.protocol import WalkProtocol
from belieflab.physics.optics import pose, rotation
from belieflab.session.scenes.scene import BLACK, GREY, WHITE, Scene, TextFigure, rectangle
from belieflab.session.scenes.world import Colour, Furnishing, Prop, Solid, World

ORANGE: Colour = (240, 130, 20)
BLUE: Colour = (40, 120, 230)
ALARM: Colour = (200, 20, 20)
_SKY: Colour = (176, 200, 222)
_EYE_M = 1.6
_ON_SCREEN_M = 4.0
_TILE_M = 0.5
_BEYOND_M = 8.0
_PILLARS = 24
FARTHEST_MOUSE = 0.6
"""In screen heights from the middle. There the turning rate is at its highest."""
_GAUGE_Y, _GAUGE_REACH = -0.42, 0.3


@dataclass(frozen=True)
class Hall:
    """A tiled floor where one may walk, a dark one around it, and pillars far off."""

    tiled: Floor
    start: Place
    half_width_tan: float | None
    """Of the view on a screen."""

    @staticmethod
    def of(protocol: WalkProtocol) -> "Hall":
        start = (0.0, -protocol.vr.run_up_m)
        if protocol.display == "vr":
            return Hall(protocol.play_area().grown(-protocol.vr.clearance_m), start, None)
        across = tan(radians(protocol.screen.field_of_view_deg / 2))
        return Hall(protocol.arena().grown(_ON_SCREEN_M), start, across)

    def world(self, alarm: bool = False) -> World:
        """With the alarm, everything is red, wherever one looks."""
        return World(
            ALARM if alarm else _SKY,
            furnishing=_furnishing(self, alarm),
            seat_m=(0.0, _EYE_M, -self.start[1]),
            half_width_tan=self.half_width_tan,
            pages_follow=True,
        )

    def around_pages(self) -> World:
        """No tiles invite a walk: a page guards nothing, and the hall may be misplaced."""
        return replace(self.world(), furnishing=_outskirts(self.tiled))

    def scene(self, *props: Prop, text: str = "", alarm: bool = False) -> Scene:
        scene = Scene(world=replace(self.world(alarm), props=props))
        words = TextFigure(text, 0.14 if alarm else 0.06, backing=BLACK)
        return scene.plus(words, y=0.2) if text else scene

    def start_marks(self, arrived: bool) -> tuple[Prop, ...]:
        """A post shows the start from afar. It goes before anyone would walk into it."""
        disc = _at(_disc(), self.start)
        return (disc,) if arrived else (disc, post(self.start, BLUE))

    def far_post(self, colour: Colour) -> Prop:
        """Return what people face, and walk toward, until the target appears."""
        return _at(_post(colour, 0.5, 4.0), (0.0, self.tiled.front_m + _BEYOND_M / 2))


def post(place: Place, colour: Colour = ORANGE) -> Prop:
    return _at(_post(colour, 0.16, 1.9), place)


def seen_from(scene: Scene, place: Place, heading_rad: float) -> Scene:
    turn = rotation(1, -heading_rad)
    return replace(
        scene, head=tuple(pose((place[0], _EYE_M, -place[1]), turn)[:3].ravel().tolist())
    )


def with_gauge(scene: Scene, offset: float) -> Scene:
    """Show where the mouse is, in screen heights from the middle that means straight ahead."""
    x = _GAUGE_REACH * min(max(offset / FARTHEST_MOUSE, -1), 1)
    scene = scene.plus(rectangle(2 * _GAUGE_REACH + 0.03, 0.03, BLACK), y=_GAUGE_Y)
    scene = scene.plus(rectangle(0.004, 0.03, GREY), y=_GAUGE_Y)
    return scene.plus(rectangle(0.018, 0.018, WHITE), x, _GAUGE_Y)


def _at(shape: Furnishing, place: Place) -> Prop:
    return Prop(shape, (1, 0, 0, place[0], 0, 1, 0, 0, 0, 0, 1, -place[1]))


@cache
def _post(colour: Colour, width_m: float, height_m: float) -> Furnishing:
    return Furnishing((Solid((0, 0, 0), (width_m, height_m, width_m), colour, round=True),))


@cache
def _disc() -> Furnishing:
    return Furnishing((Solid((0, 0, 0), (0.6, 0.004, 0.6), BLUE, round=True),))


@cache
def _furnishing(hall: Hall, alarm: bool) -> Furnishing:
    solids = (*_outskirts(hall.tiled).solids, *_tiles(hall.tiled))
    if alarm:
        solids = tuple(
            replace(one, colour=(min(one.colour[0] + 70, 255), 25, 25)) for one in solids
        )
    return Furnishing(solids)


@cache
def _outskirts(tiled: Floor) -> Furnishing:
    radius_m, middle_m = max(tiled.size_m) / 2 + _BEYOND_M, -tiled.middle_m
    ground_m = (2.2 * radius_m, 0.02, 2.2 * radius_m)
    solids = [Solid((0, -0.04, middle_m), ground_m, (70, 76, 80), round=True)]
    for pillar in range(_PILLARS):
        angle = 2 * pi * (pillar + 0.5) / _PILLARS
        foot = (radius_m * sin(angle), -0.02, middle_m + radius_m * cos(angle))
        solids.append(Solid(foot, (0.7, 3.0 + 0.6 * (pillar % 2), 0.7), (128, 134, 142), angle))
    return Furnishing(tuple(solids))


def _tiles(tiled: Floor) -> Iterator[Solid]:
    width_m, depth_m = tiled.size_m
    columns, rows = ceil(width_m / _TILE_M), ceil(depth_m / _TILE_M)
    size_m = (width_m / columns, 0.02, depth_m / rows)
    for column in range(columns):
        for row in range(rows):
            shade = 150 + 22 * ((column + row) % 2) + 5 * ((3 * column + 7 * row) % 4)
            x, z = (column + 0.5 - columns / 2) * size_m[0], (row + 0.5 - rows / 2) * size_m[2]
            yield Solid((x, -0.02, z - tiled.middle_m), size_m, (shade, shade, shade - 6))
