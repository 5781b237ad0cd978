"""The table in its hall. The origin is on the table, in the middle of the release line."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from math import atan2, ceil

from belieflab.configs.rig import Rig
from belieflab.experiments.puck_haptic.protocol import TargetRings
from belieflab.physics.optics import Matrix
from belieflab.session.scenes.scene import BLACK, Scene
from belieflab.session.scenes.world import Colour, Furnishing, Prop, Solid, World

LINE: Colour = (200, 40, 40)
PUCK: Colour = (24, 24, 28)
BULLSEYE: Colour = (240, 140, 40)
_RINGS: tuple[Colour, Colour] = ((46, 110, 170), (250, 250, 250))
_TOP: Colour = (196, 160, 116)
_PAINT_M = 0.0002
_MARGIN_M, _CEILING_M = 2.4, 3.0


@dataclass(frozen=True)
class TableScene:
    """The real things' sizes. The defaults are for sessions that had no real table."""

    width_m: float = 0.8
    length_m: float = 3.5
    height_m: float = 0.75
    near_edge_m: float = 0.5
    puck_diameter_m: float = 0.076
    puck_height_m: float = 0.025

    @staticmethod
    def of(rig: Rig | None) -> "TableScene":
        if rig is None or (table := rig.calibration.table) is None:
            return TableScene()
        assert rig.table.length_m
        assert rig.table.height_m
        sizes = (table.width_m, rig.table.length_m, rig.table.height_m, table.near_edge_m)
        return TableScene(*sizes, rig.puck.diameter_m, rig.puck.height_m)

    def world(self) -> World:
        return _empty(self)

    def scene(self, puck: Matrix | None = None, target: Prop | None = None) -> Scene:
        """Return the table with what can be seen on it."""
        props: tuple[Prop, ...] = () if target is None else (target,)
        if puck is not None:
            props += (Prop(_puck(self), tuple(puck[:3].ravel().tolist())),)
        return Scene(world=replace(self.world(), props=props))


def target_at(target: TargetRings, distance_m: float) -> Prop:
    return Prop(_rings(target), (1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, -distance_m))


@cache
def _empty(table_scene: TableScene) -> World:
    seat_m = (0.0, 0.7, table_scene.near_edge_m + 0.15)
    solids = (*_table(table_scene), *_hall(table_scene))
    return World(
        BLACK, (), Furnishing(solids), seat_m, atan2(0.7, 1.3), page_m=(0.0, 0.68, seat_m[2] - 1.5)
    )


@cache
def _puck(table_scene: TableScene) -> Furnishing:
    across, height = table_scene.puck_diameter_m, table_scene.puck_height_m
    lid = Solid((0, height, 0), (0.8 * across, _PAINT_M, 0.8 * across), (58, 58, 66), round=True)
    return Furnishing((Solid((0, 0, 0), (across, height, across), PUCK, round=True), lid))


@cache
def _rings(target: TargetRings) -> Furnishing:
    discs = []
    for layer, ring in enumerate(range(target.rings, 0, -1), 2):
        across, colour = 2 * ring * target.ring_width_m, BULLSEYE if ring == 1 else _RINGS[ring % 2]
        discs.append(Solid((0, 0, 0), (across, layer * _PAINT_M, across), colour, round=True))
    return Furnishing(tuple(discs))


def _table(table_scene: TableScene) -> Iterator[Solid]:
    middle = table_scene.near_edge_m - table_scene.length_m / 2
    yield Solid(
        (0, -0.04, middle), (table_scene.width_m, 0.04, table_scene.length_m), _TOP, wooden=True
    )
    yield Solid((0, 0, 0), (table_scene.width_m, _PAINT_M, 0.012), LINE)
    for x in (-1, 1):
        for z in (-1, 1):
            foot = (
                x * (table_scene.width_m / 2 - 0.06),
                -table_scene.height_m,
                middle + z * (table_scene.length_m / 2 - 0.1),
            )
            yield Solid(foot, (0.05, table_scene.height_m - 0.04, 0.05), (48, 50, 55))


def _hall(table_scene: TableScene) -> Iterator[Solid]:
    """A tiled floor and panelled walls, which give the table its scale and the head its rest."""
    floor, middle = -table_scene.height_m, table_scene.near_edge_m - table_scene.length_m / 2
    across, deep = (
        2 * ceil(size / 2 + _MARGIN_M) for size in (table_scene.width_m, table_scene.length_m)
    )
    for column in range(across):
        for row in range(deep):
            shade = 118 + 12 * ((column + row) % 2)
            tile = (column + 0.5 - across / 2, floor - 0.02, middle + row + 0.5 - deep / 2)
            yield Solid(tile, (1, 0.02, 1), (shade, shade + 2, shade + 6))
    yield Solid((0, floor + _CEILING_M, middle), (across, 0.1, deep), (244, 244, 240))
    for height, thickness, colour in (
        (_CEILING_M, 0.1, (222, 218, 206)),
        (1.0, 0.14, (150, 166, 160)),
    ):
        for side in (-1, 1):
            yield Solid((0, floor, middle + side * deep / 2), (across, height, thickness), colour)
            yield Solid((side * across / 2, floor, middle), (thickness, height, deep), colour)
