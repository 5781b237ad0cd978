"""The rink, from above. The puck starts below the target and slides up the screen."""

from PIL import ImageColor

from belieflab.configs.texts import Texts
from belieflab.experiments.puck_keyboard.protocol import Puck, PuckKeyboardProtocol
from belieflab.experiments.puck_keyboard.records import Collision, PuckStimulus
from belieflab.session.scenes.scene import (
    BLACK,
    Clip,
    DiscFigure,
    Drawing,
    Placed,
    PolygonFigure,
    Scene,
    TextFigure,
    rectangle,
)
from belieflab.session.scenes.world import Colour

ICE: Colour = (214, 220, 226)
_RING_COLOURS: tuple[Colour, ...] = ((46, 110, 170), (250, 250, 250))
_BULLSEYE: Colour = (240, 140, 40)
_RING_EDGE: Colour = (60, 70, 84)
_EDGE_WIDTH = 0.001
_PORTRAIT_RADIUS = 0.04


def draw_puck(puck: Puck, radius: float) -> Drawing:
    """Return a black disc with its design."""
    red, green, blue = ImageColor.getrgb(puck.colour)[:3]
    colour = (red, green, blue)
    shapes: list[DiscFigure | PolygonFigure] = [
        DiscFigure(radius, colour if puck.design == "plain" else BLACK)
    ]
    if puck.design == "dots":
        offset = 0.42 * radius
        corners = [(x * offset, y * offset) for x in (-1, 1) for y in (-1, 1)]
        shapes += [DiscFigure(0.21 * radius, colour, centre) for centre in [(0.0, 0.0), *corners]]
    elif puck.design == "diamond":
        across, up = 0.58 * radius, 0.82 * radius
        shapes.append(PolygonFigure(((0, up), (across, 0), (0, -up), (-across, 0)), colour))
    elif puck.design == "rings":
        for ring in range(5):
            outer = (0.92 - 0.18 * ring) * radius
            shapes += [DiscFigure(outer, colour), DiscFigure(outer - 0.08 * radius, BLACK)]
    return Drawing(tuple(shapes))


class Rink:
    """The scenes of one protocol."""

    def __init__(self, protocol: PuckKeyboardProtocol, texts: Texts) -> None:
        self._protocol, self._texts = protocol, texts
        self._height_m = protocol.scene.height_m
        radius = protocol.scene.puck_radius_m / self._height_m
        self._pucks = {name: draw_puck(puck, radius) for name, puck in protocol.pucks.items()}
        self._plain = Drawing((DiscFigure(radius, BLACK),))
        self._empty = Scene(ICE).plus(self._draw_target(), y=protocol.target_y_m / self._height_m)

    def shot(self, stimulus: PuckStimulus, slid_m: float = 0.0) -> Scene:
        """Return the target, and the puck at some way along its slide."""
        y_m = self._protocol.target_y_m - stimulus.distance_m + slid_m
        return self._empty.plus(self._puck(stimulus.puck), y=y_m / self._height_m)

    def with_score(self, scene: Scene, score: int) -> Scene:
        """Return a scene with the points beside the target."""
        layout = self._protocol.scene
        x = layout.rings * layout.ring_width_m / self._height_m + 0.2
        text = TextFigure(self._texts.counted("point", score), 0.045, _RING_EDGE)
        return scene.plus(text, min(x, 0.45), self._protocol.target_y_m / self._height_m)

    def distance_to_edge_m(self, stimulus: PuckStimulus) -> float:
        """Return how far the puck can slide before it has left the screen."""
        edge_m = self._height_m / 2 + self._protocol.scene.puck_radius_m
        return edge_m - self._protocol.target_y_m + stimulus.distance_m

    def collision(self, collision: Collision) -> Clip:
        """Return two pucks that meet in the middle of the screen."""
        timing, radius_m = self._protocol.collisions, self._protocol.scene.puck_radius_m
        c = collision
        sides = (
            (self._puck(c.left_puck), -radius_m, c.left_before_m_s, c.left_after_m_s),
            (self._puck(c.right_puck), radius_m, c.right_before_m_s, c.right_after_m_s),
        )

        def scene_at(time_s: float) -> Scene:
            since_s, scene = time_s - timing.approach_s, Scene(ICE)
            for puck, contact_m, before_m_s, after_m_s in sides:
                x_m = contact_m + since_s * (before_m_s if since_s < 0 else after_m_s)
                scene = scene.plus(puck, x=x_m / self._height_m)
            return scene

        moving = Clip(timing.approach_s + timing.depart_s, scene_at)
        return moving.then(Clip.still(Scene(ICE), timing.gap_s))

    def portraits(self, names: tuple[str, ...]) -> tuple[Placed, ...]:
        """Return pucks in a row under a page's text, each at rest on a patch of ice."""
        spacing = min(3.5 * _PORTRAIT_RADIUS, 1.05 / len(names))
        row = []
        for index, name in enumerate(names):
            puck = draw_puck(self._protocol.pucks[name], spacing / 3.5)
            patch = Drawing(rectangle(spacing, spacing, ICE).shapes + puck.shapes)
            row.append(Placed(patch, (index - (len(names) - 1) / 2) * 1.1 * spacing, -0.29))
        return tuple(row)

    def _puck(self, name: str | None) -> Drawing:
        """An imported table has its own names, such as FiveDots, which often hold one of ours."""
        if name in self._pucks:
            return self._pucks[name]
        alike = (puck for ours, puck in self._pucks.items() if ours in (name or "").lower())
        return next(alike, self._plain)

    def _draw_target(self) -> Drawing:
        layout = self._protocol.scene
        shapes: list[DiscFigure | PolygonFigure] = []
        for ring in range(layout.rings, 0, -1):
            radius = ring * layout.ring_width_m / self._height_m
            colour = _BULLSEYE if ring == 1 else _RING_COLOURS[ring % 2 == 0]
            shapes += [
                DiscFigure(radius, _RING_EDGE),
                DiscFigure(max(radius - _EDGE_WIDTH, radius / 2), colour),
            ]
        return Drawing(tuple(shapes))
