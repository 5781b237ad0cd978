import io
import sys

import numpy as np
import pytest
from PIL import Image

from belieflab.physics.optics import Eye, frustum, pose, rotation
from belieflab.session.frontends.contexts import headless_context
from belieflab.session.frontends.painter import Painter
from belieflab.session.frontends.renderer import Renderer
from belieflab.session.frontends.stereo import Stereo
from belieflab.session.scenes.scene import WHITE, Scene, rectangle
from belieflab.session.scenes.world import Ball, Furnishing, Solid, Surface, World

pytestmark = pytest.mark.skipif(sys.platform == "darwin", reason="macOS has no such OpenGL context")
SIZE = 300
AHEAD = Eye(np.eye(4), frustum(-0.3, 0.3, -0.3, 0.3))


@pytest.fixture
def render():
    context = headless_context()
    renderer, target = Renderer(context), context.simple_framebuffer((SIZE, SIZE))

    def picture(ball, eye=AHEAD, solids=()):
        renderer.draw(
            World((0, 0, 0), (ball,), Furnishing(solids) if solids else None), eye, target
        )
        return np.frombuffer(target.read(), np.uint8).reshape(SIZE, SIZE, 3)[::-1].astype(int)

    yield picture
    context.release()


def test_a_turned_eye_with_an_asymmetric_frustum_as_in_a_headset(render):
    turn = rotation(1, 0.4) @ rotation(0, -0.2) @ rotation(2, 0.3)
    eye = Eye(pose((0.3, 1.2, 0.1), turn), frustum(-1.0, 0.6, -0.7, 0.9))
    centre_m = np.array([-0.4, 1.1, -0.7])
    seen = render(Ball(tuple(centre_m), 0.3, Surface("plain")), eye)[..., 0] > 50
    x, y = np.meshgrid(
        *(a + (b - a) * (np.arange(SIZE) + 0.5) / SIZE for a, b in ((-1.0, 0.6), (0.9, -0.7)))
    )
    rays = np.stack([x, y, -np.ones_like(x)], axis=-1) @ turn.T
    miss_m = np.linalg.norm(np.cross(rays, centre_m - (0.3, 1.2, 0.1)), axis=-1) / np.linalg.norm(
        rays, axis=-1
    )
    assert seen.sum() > 2000
    assert np.abs(miss_m[seen != (miss_m < 0.15)] - 0.15).max(initial=0) < 0.004


def test_the_outline_is_antialiased_and_shading_gives_no_distance_away(render):
    near, far = (render(Ball((0, 0, -m), 0.2 * m, Surface("soccer"))) for m in (0.5, 5))
    assert np.abs(near - far).mean() < 0.2
    plain = render(Ball((0, 0, -1), 0.2, Surface("plain")))[..., 0]
    assert ((plain > 8) & (plain < 70)).sum() > 40


def test_furniture_hides_what_is_behind_it(render):
    wall = Solid((-0.5, -1, -1), (1, 2, 0.1), (255, 0, 0))
    picture = render(Ball((0, 0, -2), 0.4, Surface("plain")), solids=(wall,))
    assert picture[150, 140, 1] == 0
    assert picture[150, 160, 1] > 100


def test_a_texture_file_is_upright_and_not_mirrored(render):
    quarters = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 0]]], np.uint8)
    Image.fromarray(quarters).resize((256, 128), Image.NEAREST).save(file := io.BytesIO(), "PNG")
    picture = render(Ball((0, 0, -1), 0.5, Surface("own", file.getvalue())))
    assert np.array_equal(picture[np.ix_([110, 190], [110, 190])] > 60, quarters > 0)


def test_a_sign_stays_put_for_someone_who_walks_and_a_new_one_appears_straight_ahead():
    context, painter, world = headless_context(), Painter(), World((0, 0, 0), pages_follow=True)
    stereo = Stereo(context, (100, 100), world, painter, 0)

    def column_of(sign_width, heading_rad):
        eye = Eye(pose((0, 1.6, 0), rotation(1, heading_rad)), frustum(-1, 1, -1, 1))
        sign = Scene(world=world).plus(rectangle(sign_width, 0.1, WHITE))
        stereo.draw(sign, [eye, eye], wait=True)
        pixels = np.frombuffer(stereo.pictures[0].read(), np.uint8).reshape(100, 100, 3)
        return np.nonzero(pixels > 100)[1].mean() + 0.5

    assert column_of(0.1, 0.0) == pytest.approx(50, abs=1)
    assert column_of(0.1, 0.5) == pytest.approx(50 + 50 * np.tan(0.5), abs=1)
    assert column_of(0.2, 0.5) == pytest.approx(50, abs=1)
    painter.close()
    context.release()
