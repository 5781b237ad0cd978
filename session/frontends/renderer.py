"""The one 3D renderer: a world and an eye in, pixels out. It knows nothing of screens."""

from collections.abc import Iterable
from importlib.resources import files
from typing import Any

import moderngl
import numpy as np
from PIL import Image

from belieflab.physics.optics import Eye, Matrix, from_rows, rotation
from belieflab.session.frontends.meshes import triangles
from belieflab.session.frontends.textures import texture_of
from belieflab.session.scenes.world import Ball, Furnishing, Surface, World

_LIGHT = np.array([0.0, 0.62, 0.78])  # From above and behind the eye, so both sides are lit alike.
_TILT_RAD = 0.5  # Keeps a texture's poles off the top of the outline.
_SHADOWS = 2
# The last two keep the picture opaque, as a headset expects.
_OVER: Any = (moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA, moderngl.ZERO, moderngl.ONE)
_UNMOVED = np.eye(4)


class Renderer:
    def __init__(self, context: moderngl.Context) -> None:
        self._context = context
        self._ball_program = self._program("ball")
        self._solid_program = self._program("solid")
        self._panel_program = self._program("panel")
        for program in (self._ball_program, self._solid_program):
            program["light"].value = tuple(_LIGHT / np.linalg.norm(_LIGHT))
        self._panel = context.vertex_array(self._panel_program, [])
        self._card = context.vertex_array(self._ball_program, [])
        self._textures: dict[Surface, moderngl.Texture] = {}
        self._meshes: dict[Furnishing, moderngl.VertexArray] = {}

    def draw(self, world: World, eye: Eye, target: moderngl.Framebuffer) -> None:
        """Fill a framebuffer. For a furnished world it needs a depth buffer, and multisampling."""
        context, position_m = self._context, eye.eye_to_world[:3, 3]
        world_to_clip = _columns(eye.world_to_clip)
        target.use()
        red, green, blue = (channel / 255 for channel in world.background)
        target.clear(red, green, blue, 1.0)
        if world.furnishing is not None:
            context.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
            spheres = [(*ball.centre_m, ball.diameter_m / 2) for ball in world.balls]
            spheres += [(0.0, 0.0, 0.0, 0.0)] * _SHADOWS
            self._solid_program["world_to_clip"].write(world_to_clip)
            self._solid_program["balls"].value = spheres[:_SHADOWS]
            self._draw_solids(world.furnishing, _UNMOVED)
            for prop in world.props:
                self._draw_solids(prop.shape, from_rows(prop.pose))
        context.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
        context.blend_func = _OVER
        self._ball_program["world_to_clip"].write(world_to_clip)
        self._ball_program["eye"].value = tuple(position_m)
        # Far to near, so that a soft edge blends with what lies behind it.
        for ball in sorted(world.balls, key=lambda b: -np.linalg.norm(b.centre_m - position_m)):
            self._draw_ball(ball)

    def upload(self, image: Image.Image) -> moderngl.Texture:
        """Put an RGBA picture on the graphics card, for a panel."""
        texture = self._context.texture(image.size, 4, image.tobytes())
        texture.build_mipmaps()
        texture.repeat_x = texture.repeat_y = False
        return texture

    def draw_panels(self, panels: Iterable[tuple[moderngl.Texture, Matrix]], eye: Eye) -> None:
        """Lay pictures over the last world, each placed by a matrix from the unit square."""
        self._context.enable_only(moderngl.BLEND)
        for texture, place in panels:
            self._panel_program["panel_to_clip"].write(_columns(eye.world_to_clip @ place))
            texture.use(0)
            self._panel.render(moderngl.TRIANGLE_STRIP, vertices=4)

    def _draw_solids(self, solids: Furnishing, to_world: Matrix) -> None:
        self._solid_program["to_world"].write(_columns(to_world))
        self._mesh(solids).render()

    def _draw_ball(self, ball: Ball) -> None:
        turn = rotation(1, ball.heading_rad) @ rotation(2, _TILT_RAD) @ rotation(1, ball.spin_rad)
        self._ball_program["ball"].value = (*ball.centre_m, ball.diameter_m / 2)
        self._ball_program["world_to_surface"].write(_columns(turn.T))
        self._texture(ball.surface).use(0)
        self._card.render(moderngl.TRIANGLE_STRIP, vertices=4)

    def _texture(self, surface: Surface) -> moderngl.Texture:
        if surface not in self._textures:
            image = texture_of(surface)
            texture = self._context.texture(image.size, 3, image.tobytes())
            texture.build_mipmaps()
            texture.repeat_y = False
            self._textures[surface] = texture
        return self._textures[surface]

    def _mesh(self, furnishing: Furnishing) -> moderngl.VertexArray:
        if furnishing not in self._meshes:
            buffer = self._context.buffer(triangles(furnishing.solids).tobytes())
            layout = [(buffer, "3f 3f 4f", "position", "facing", "paint")]
            self._meshes[furnishing] = self._context.vertex_array(self._solid_program, layout)
        return self._meshes[furnishing]

    def _program(self, name: str) -> Any:
        source = files(__package__).joinpath(f"{name}.glsl").read_text(encoding="utf-8")
        head = f"#version 330\n#define SHADOWS {_SHADOWS}\n"
        return self._context.program(f"{head}#define VERTEX\n{source}", head + source)


def _columns(matrix: Matrix) -> bytes:
    return matrix.astype(np.float32).tobytes(order="F")
