"""An office with a table. Everything has its real size, which gives the balls their scale.

The origin is on the floor, under the participant's eye.
"""

from collections.abc import Iterator
from functools import cache
from itertools import cycle

from belieflab.session.scenes.world import Colour, Furnishing, Solid

TABLE_HEIGHT_M = 0.74
_WALL_Z, _SIDE_X, _BACK_Z, _CEILING_Y = -3.4, 2.4, 1.6, 2.6
_WHITE: Colour = (244, 244, 240)
_DARK: Colour = (48, 50, 55)
_STEEL: Colour = (170, 174, 180)
_OAK: Colour = (186, 146, 102)
_BOOKS: tuple[Colour, ...] = (
    *((150, 44, 44), (40, 78, 130), (222, 190, 92), (52, 112, 84)),
    *((226, 222, 210), (92, 62, 112), (200, 112, 52)),
)


@cache
def office() -> Furnishing:
    parts = (_table, desk_things, _chair, _shell, _door, _shelf, _window)
    return Furnishing(tuple(solid for part in parts for solid in part()))


def _table() -> Iterator[Solid]:
    yield Solid((0, TABLE_HEIGHT_M - 0.03, -1.08), (1.8, 0.03, 1.1), _OAK, wooden=True)
    for x in (-0.84, 0.84):
        for z in (-0.59, -1.57):
            yield Solid((x, 0, z), (0.05, TABLE_HEIGHT_M - 0.03, 0.05), _DARK)


def desk_things() -> Iterator[Solid]:
    """A keyboard in front of the balls, and a mug, books, paper and a pencil around them."""
    top = TABLE_HEIGHT_M
    yield Solid((0, top, -0.64), (0.44, 0.012, 0.13), _DARK)
    for row in range(5):
        for column in range(22):
            if column not in (15, 18) and not (row == 4 and 3 <= column <= 9):
                place = (-0.2 + 0.019 * column, top + 0.012, -0.68 + 0.019 * row)
                yield Solid(place, (0.015, 0.0008, 0.014), (128, 131, 138))
    yield Solid((-0.086, top + 0.012, -0.604), (0.129, 0.0008, 0.014), (128, 131, 138))
    yield Solid((-0.45, top, -0.7), (0.21, 0.001, 0.297), _WHITE, 0.12)
    for line in range(12):
        place = (-0.462 + 0.0022 * line, top + 0.001, -0.8 + 0.018 * line)
        yield Solid(place, (0.16, 0.0002, 0.002), _STEEL, 0.12)
    yield Solid((-0.3, top, -0.69), (0.007, 0.007, 0.17), (236, 184, 40), -0.2)
    yield Solid((0.55, top, -1.36), (0.082, 0.095, 0.082), (44, 96, 160), round=True)
    yield Solid((0.55, top + 0.095, -1.36), (0.072, 0.0005, 0.072), (60, 36, 22), round=True)
    for x, y, width, height in (
        (0.605, 0.018, 0.035, 0.01),
        (0.605, 0.07, 0.035, 0.01),
        (0.62, 0.018, 0.01, 0.062),
    ):
        yield Solid((x, top + y, -1.36), (width, height, 0.014), (44, 96, 160))
    for level, (colour, heading) in enumerate(zip(_BOOKS, (0.1, -0.08, 0.22), strict=False)):
        y = top + 0.03 * level
        yield Solid((-0.66, y + 0.003, -1.42), (0.232, 0.024, 0.162), _WHITE, heading)
        for cover in (0, 0.027):
            yield Solid((-0.66, y + cover, -1.42), (0.24, 0.003, 0.17), colour, heading)
    yield Solid((0.37, top, -0.68), (0.072, 0.008, 0.147), _DARK, -0.25)
    yield Solid((0.37, top + 0.008, -0.68), (0.064, 0.0005, 0.135), (70, 110, 150), -0.25)


def _chair() -> Iterator[Solid]:
    x, z, wood = 0.98, -2.35, (128, 88, 56)
    yield Solid((x, 0.43, z), (0.42, 0.03, 0.42), wood, wooden=True)
    for side in (-0.19, 0.19):
        yield Solid((x + side, 0, z + 0.19), (0.035, 0.43, 0.035), wood)
        yield Solid((x + side, 0, z - 0.19), (0.035, 0.92, 0.035), wood)
    for y in (0.62, 0.8):
        yield Solid((x, y, z - 0.19), (0.38, 0.09, 0.02), wood, wooden=True)


def _shell() -> Iterator[Solid]:
    """Floor, walls and ceiling, closed all round for someone who can turn their head."""
    wall, depth, middle = (222, 218, 206), _BACK_Z - _WALL_Z, (_BACK_Z + _WALL_Z) / 2
    for plank in range(32):
        shade = 7 * (plank * 5 % 3)
        colour = (126 + shade, 118 + shade, 110 + shade)
        yield Solid((0.15 * plank - 2.325, -0.02, middle), (0.15, 0.02, depth), colour)
    yield Solid((0, _CEILING_Y, middle), (2 * _SIDE_X, 0.1, depth), _WHITE)
    for z, inward in ((_WALL_Z, 1), (_BACK_Z, -1)):
        yield Solid((0, 0, z - 0.05 * inward), (2 * _SIDE_X, _CEILING_Y, 0.1), wall)
        yield Solid((0, 0, z), (2 * _SIDE_X, 0.08, 0.03), _WHITE)
    for side in (-1, 1):
        yield Solid((side * (_SIDE_X + 0.05), 0, middle), (0.1, _CEILING_Y, depth), wall)
        yield Solid((side * _SIDE_X, 0, middle), (0.03, 0.08, depth), _WHITE)


def _door() -> Iterator[Solid]:
    x = -1.35
    yield Solid((x, 0, _WALL_Z), (1.0, 2.07, 0.05), _WHITE)
    yield Solid((x, 0.005, _WALL_Z), (0.86, 1.99, 0.08), (160, 122, 84))
    for y, height in ((0.15, 0.7), (1.15, 0.7)):
        yield Solid((x, y, _WALL_Z), (0.6, height, 0.09), (146, 109, 73))
    yield Solid((x + 0.36, 0.93, _WALL_Z), (0.04, 0.18, 0.1), _STEEL)
    yield Solid((x + 0.31, 1.04, _WALL_Z + 0.08), (0.13, 0.02, 0.02), _STEEL)
    yield Solid((x + 0.65, 1.02, _WALL_Z), (0.08, 0.08, 0.02), _WHITE)
    yield Solid((x + 0.65, 1.035, _WALL_Z), (0.05, 0.05, 0.03), (205, 205, 200))


def _shelf() -> Iterator[Solid]:
    x, z, colours = 1.7, _WALL_Z + 0.16, cycle(_BOOKS)
    for side in (-0.4, 0.4):
        yield Solid((x + side, 0, z), (0.02, 1.8, 0.3), _WHITE)
    for level in range(6):
        y = 0.05 + 0.346 * level
        yield Solid((x, y, z), (0.8, 0.02, 0.3), _WHITE)
        books = 11 + level * 5 % 7 if level < 5 else 0
        for book in range(books):
            size = (0.036, 0.2 + 0.02 * ((book * 3 + level) % 5), 0.2)
            yield Solid((x - 0.365 + 0.04 * book, y + 0.02, z), size, next(colours))


def _window() -> Iterator[Solid]:
    x = 0.3
    yield Solid((x, 0.92, _WALL_Z), (1.2, 1.25, 0.05), _WHITE)
    yield Solid((x, 0.89, _WALL_Z), (1.3, 0.03, 0.24), _WHITE)
    for side in (-0.285, 0.285):
        yield Solid((x + side, 0.98, _WALL_Z), (0.51, 1.13, 0.06), (186, 216, 240))
    for rib in range(18):
        yield Solid(
            (x - 0.425 + 0.05 * rib, 0.2, _WALL_Z + 0.08), (0.035, 0.6, 0.08), _WHITE, round=True
        )
