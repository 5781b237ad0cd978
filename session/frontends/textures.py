"""The balls' surfaces, computed on the sphere and laid out by longitude and latitude."""

import io
from functools import cache
from itertools import combinations, product

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from belieflab.session.scenes.world import Colour, Surface

Field = NDArray[np.float32]
_WIDTH, _HEIGHT = 1536, 768
_TEXEL_RAD = np.pi / _HEIGHT
_SEAM_POINTS = 2160
_STITCHES = 108


def texture_of(surface: Surface) -> Image.Image:
    if surface.picture is not None:
        picture = ImageOps.exif_transpose(Image.open(io.BytesIO(surface.picture))).convert("RGBA")
        return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert(
            "RGB"
        )
    makers = {"tennis": _tennis, "baseball": _baseball, "soccer": _soccer}
    if surface.name not in makers:
        return Image.new("RGB", (2, 1), (205, 205, 205))
    colours = makers[surface.name]().reshape(_HEIGHT, _WIDTH, 3)
    return Image.fromarray(np.clip(colours, 0, 255).astype(np.uint8))


def _tennis() -> Field:
    """Yellow felt, with a pale rubber seam sunk into it."""
    off_seam, _ = _seam_coordinates()
    felt = _plain((208, 228, 58)) * (1 + 0.05 * _grain(1) + 0.035 * _grain(4))[:, None]
    felt *= (1 - 0.2 * np.exp(-(((off_seam - 0.05) / 0.03) ** 2)))[:, None]
    return _paint(felt, (240, 240, 228), off_seam - 0.042)


def _baseball() -> Field:
    """White leather, with a V of red thread at each of 108 double stitches."""
    off_seam, along = _seam_coordinates()
    leather = _plain((243, 238, 226)) * (1 + 0.012 * _grain(3))[:, None]
    leather = _paint(leather, (150, 135, 120), off_seam - 0.004)
    spacing_rad = 0.1
    between = np.abs((along * _STITCHES + 0.8 * off_seam / spacing_rad) % 1 - 0.5) * spacing_rad
    leather = _paint(leather, (90, 60, 50), np.hypot(between, off_seam - 0.1) - 0.017)
    return _paint(leather, (196, 24, 32), np.maximum(between - 0.023, off_seam - 0.098))


def _soccer() -> Field:
    """A truncated icosahedron blown up to a sphere: 12 black pentagons and 20 white hexagons."""
    golden = (1 + 5**0.5) / 2
    signs = list(product((-1, 1), repeat=2))
    corners = np.array([np.roll((0, a, b * golden), turn) for a, b in signs for turn in range(3)])
    corners /= np.linalg.norm(corners[0])
    sums = np.array([sum(three) for three in combinations(corners, 3)])
    lengths = np.linalg.norm(sums, axis=1)
    hexagons = sums[lengths > lengths.max() - 1e-6] / lengths.max()
    # A ray leaves through the face that it reaches first. Pentagons lie 2.65% further out.
    reach = _directions() @ np.vstack([corners / 1.0265, hexagons]).T.astype(np.float32)
    second, first = np.partition(reach, -2, axis=1)[:, -2:].T
    off_seam = (first - second) / 0.66
    panels = np.where(
        (reach.argmax(axis=1) < 12)[:, None], _plain((24, 24, 26)), _plain((246, 246, 244))
    )
    panels *= (1 - 0.14 * np.exp(-off_seam / 0.03))[:, None]
    return _paint(panels, (70, 70, 72), off_seam - 0.006)


@cache
def _directions() -> Field:
    """Return each texel's unit vector. The picture's middle faces +z, and its top is +y."""
    longitude = ((np.arange(_WIDTH) + 0.5) / _WIDTH - 0.5) * 2 * np.pi
    latitude = (0.5 - (np.arange(_HEIGHT)[:, None] + 0.5) / _HEIGHT) * np.pi
    ring = np.cos(latitude)
    axes = np.broadcast_arrays(ring * np.sin(longitude), np.sin(latitude), ring * np.cos(longitude))
    return np.stack(axes, axis=-1).reshape(-1, 3).astype(np.float32)


@cache
def _seam_coordinates() -> tuple[Field, Field]:
    """Return each texel's distance from the seam of two dumbbells, and its place along it."""
    from scipy.spatial import KDTree

    def curve(t: NDArray[np.float64]) -> NDArray[np.float64]:
        a, b = 0.72, 0.28  # With a + b = 1 the curve lies on the unit sphere.
        x, y = a * np.cos(t) + b * np.cos(3 * t), a * np.sin(t) - b * np.sin(3 * t)
        return np.stack([x, y, 2 * np.sqrt(a * b) * np.sin(2 * t)], axis=1)

    t = np.linspace(0, 2 * np.pi, _SEAM_POINTS + 1)
    arc = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(curve(t), axis=0), axis=1))])
    evenly = curve(np.interp(np.arange(_SEAM_POINTS) / _SEAM_POINTS, arc / arc[-1], t))
    distance, nearest = KDTree(evenly).query(_directions(), distance_upper_bound=0.15)
    return np.minimum(distance, 1).astype(np.float32), (nearest / _SEAM_POINTS).astype(np.float32)


def _grain(texels: int) -> Field:
    """Return noise with grains of about this size, the same all over the sphere."""
    lattice = np.random.default_rng(texels).standard_normal((64, 64, 64), dtype=np.float32)
    cells = np.floor(_directions() / (1.5 * texels * _TEXEL_RAD)).astype(int) % 64
    return lattice[cells[:, 0], cells[:, 1], cells[:, 2]]


def _plain(colour: Colour) -> Field:
    return np.array([colour], dtype=np.float32)


def _paint(ground: Field, colour: Colour, outside_rad: Field) -> Field:
    """Lay a colour where a signed distance is negative, with a soft edge."""
    cover = np.clip(0.5 - outside_rad / (1.5 * _TEXEL_RAD), 0, 1)[:, None]
    return (ground + (_plain(colour) - ground) * cover).astype(np.float32)
