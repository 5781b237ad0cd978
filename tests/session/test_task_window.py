"""A lab's own task in the real window, with real key and mouse events, and its pixels read back."""

import time
from math import radians, tan
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from belieflab.records.session import read_session
from belieflab.session.frontends.paint import paint_scene
from belieflab.session.replay import session_clips
from tests.support.commands import succeeds
from tests.support.desktop import SIZE_PX
from tests.support.own_tasks import RIG, folder_of, trials_of, write_task
from tests.support.sound_card import RATE_HZ, no_sound_card, sound_card

pytestmark = pytest.mark.slow

PX_PER_TAN = 1280 / 0.4 * 0.57
GALLERY = """
ALL = [
    Disc(1.5, (255, 0, 0), at=(15, 8)),
    Ring(1.5, "navy", thickness=0.3, at=(10, 7)),
    Rectangle(4, 1, (0, 255, 0), orientation_deg=30, at=(5, 7)),
    Line((-2, 5), (1, 9), "purple"),
    Polygon([(-1, -1), (1, -1), (0, 2)], "orange", at=(-5, 7)),
    Cross(),
    Text("Größe 12", 1.2, at=(-13, 7)),
    Picture("quarters.png", 4, at=(-13, -5)),
    Grating(4, frequency=0.75, contrast=0.4, orientation_deg=30, at=(-5, -4)),
    Grating(3, frequency=1, contrast=0.9, sd=1, at=(3, -5)),
    Dots(200, 3, at=(12, -4)),
]

class Gallery(Task):
    units, background = "deg", MEAN_GREY

    class Settings(Protocol):
        trials: int = 1

    class Columns(Trial):
        x_deg: float = column("Of the click.")
        y_deg: float = column("Of the click.")
        dragged_deg: float = column("How far up.")
        typed: float = column("The number.")

    def trial(self):
        yield WaitForKey(ALL, "f")
        board = PsychoPyStimulus("GratingStim", tex="sqrXsqr", size=4, pos=(-8, 0))
        click = yield WaitForClick([Disc(1, "blue"), board, Text("Go", at=(8, 0))], start=(0, -5))
        drag = yield WaitForDrag([Disc(1, "yellow"), Tone(1000, 0.2)])
        typed = yield WaitForNumber(Disc(1, "cyan"))
        up = drag.y - drag.start[1]
        return {"x_deg": click.x, "y_deg": click.y, "dragged_deg": up, "typed": typed.number}
"""


def pixel(x_deg, y_deg):
    """Return the column and the row at which an eye in front of the centre sees two angles."""
    x, y = (PX_PER_TAN * tan(radians(angle)) for angle in (x_deg, y_deg))
    return round(640 + x), round(360 - y)


@pytest.fixture
def task(monkeypatch):
    Path("tasks").mkdir()
    quarters = np.array([[(255, 0, 255), (0, 0, 0)], [(255, 255, 255), (0, 128, 128)]], np.uint8)
    Image.fromarray(quarters.repeat(50, 0).repeat(50, 1)).save("tasks/quarters.png")
    Path("rig.toml").write_text(
        RIG.format(rate_hz=60) + "check_refresh = false\n", encoding="utf-8"
    )
    return write_task(GALLERY, monkeypatch)


def start(desktop, env):
    options = ["--participant", "P1", "--rig", "rig.toml", "--skip-intro"]
    return desktop.start("run", "gallery", *options, env=env)


def check_geometry(image):
    pixels = np.asarray(image)[..., :3].astype(int)
    rows, columns = np.nonzero(abs(pixels - (255, 0, 0)).max(axis=2) < 90)
    edges = (columns.min(), rows.max() + 1, columns.max() + 1, rows.min())
    assert edges == pytest.approx((*pixel(13.5, 6.5), *pixel(16.5, 9.5)), abs=1.1)

    rows, columns = np.nonzero(abs(pixels - (0, 255, 0)).max(axis=2) < 90)
    across, down = np.linalg.eigh(np.cov(columns, rows))[1][:, 1]
    assert np.degrees(np.arctan(down / across)) == pytest.approx(30, abs=0.6)

    assert tuple(pixels[pixel(-14, -4)[::-1]]) == (255, 0, 255)
    assert tuple(pixels[pixel(-12, -6)[::-1]]) == (0, 128, 128)

    # The grating's luminance, against the cosine of its equation.
    (left, top), (right, bottom) = pixel(-7.5, -1.5), pixel(-2.5, -6.5)
    x = np.degrees(np.arctan((np.arange(left, right) + 0.5 - 640) / PX_PER_TAN)) + 5
    y = np.degrees(np.arctan((360 - np.arange(top, bottom) - 0.5) / PX_PER_TAN))[:, None] + 4
    wave = np.cos(2 * np.pi * 0.75 * (x * np.cos(radians(30)) - y * np.sin(radians(30))))
    luminance = (pixels[top:bottom, left:right, 0] / 255) ** 2.2
    amplitude, mean = np.polyfit(wave.ravel(), luminance.ravel(), 1)
    assert (mean, amplitude / mean) == pytest.approx((0.5, 0.4), abs=0.003)


def test_stimuli_keys_mouse_and_sound(desktop, task):
    def see(place, colour):
        sitting.wait_until(lambda: desktop.screenshot().getpixel(place)[:3] == colour, str(colour))
        time.sleep(0.3)

    with sound_card() as card, start(desktop, card.env) as sitting:
        sitting.turn_page()
        see(pixel(15, 8), (255, 0, 0))
        live = desktop.screenshot().convert("RGB")
        live.save("live.png")
        desktop.tap("f")
        see(pixel(0.5, 0), (0, 0, 255))
        desktop.screenshot().save("click.png")
        assert np.ptp(np.asarray(desktop.screenshot().crop((350, 330, 420, 390)))[..., 0]) > 200
        place = desktop.xdotool("getmouselocation").split()[:2]
        assert [int(part[2:]) for part in place] == pytest.approx(pixel(0, -5), abs=1)
        desktop.xdotool("mousemove", *pixel(12, -3), "sleep", 0.1, "click", 1)
        see(pixel(0.5, 0), (255, 255, 0))
        desktop.xdotool("mousedown", 1, "mousemove", *pixel(0, 6), "sleep", 0.2, "mouseup", 1)
        see(pixel(0.5, 0), (0, 255, 255))
        for key in ("4", "7", "BackSpace", "comma", "2", "5"):
            desktop.tap(key)
        time.sleep(0.2)
        desktop.screenshot().save("typed.png")
        desktop.tap("Return")
        status, output = sitting.finish()
    assert status == 0, output
    (trial,) = trials_of(task)
    assert (trial.x_deg, trial.y_deg, trial.dragged_deg) == pytest.approx((12, -3, 9), abs=0.04)
    assert trial.typed == 4.25

    sounding = np.flatnonzero(card.left)
    tone = card.left[sounding[0] : sounding[-1]]
    assert len(tone) / RATE_HZ == pytest.approx(0.2, abs=0.001)
    assert abs(np.fft.rfft(tone, RATE_HZ)).argmax() == 1000

    succeeds("replay", folder_of(task), "--verify")
    (clip,) = session_clips(read_session(folder_of(task)))
    replayed = paint_scene(clip.scene_at(0.0), SIZE_PX)
    replayed.save("replayed.png")
    check_geometry(live)
    check_geometry(replayed)
    difference = abs(np.asarray(live, int) - np.asarray(replayed, int))[40:].max(axis=2)
    dots_left, dots_top = pixel(8.5, -0.5)
    assert (difference > 120).sum() == 0
    difference[dots_top - 40 :, dots_left:] = 0
    assert (difference > 12).sum() < 500

    with (
        sound_card() as card,
        desktop.start("replay", folder_of(task), env=card.env) as replay,
    ):
        status, output = replay.finish()
    assert status == 0, output
    assert card.left.max() == pytest.approx(0.5, abs=0.01)


def test_a_computer_without_sound_is_refused_before_the_first_trial(desktop, task):
    with start(desktop, no_sound_card()) as sitting:
        status, output = sitting.finish()
    assert status == 1
    assert "no sound output could be opened" in output
    assert "PTB-" not in output
    assert not folder_of(task).exists()
