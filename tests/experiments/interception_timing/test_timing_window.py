"""Interception timing in the real window. Pixels are read back through a screen modelled here."""

import time
import tomllib
from pathlib import Path

import numpy as np
import pytest

from belieflab.records import load_trials
from tests.support.commands import each, succeeds
from tests.support.desktop import SIZE_PX

WIDTH_M, EYE_M = 0.40, 0.57
PX_PER_TAN = SIZE_PX[0] / WIDTH_M * EYE_M
SESSION = Path("data/sub-P1/interception-timing_run-1")
RIG = f"""[screen]
check_refresh = false  # Xvfb
width_px = {SIZE_PX[0]}
height_px = {SIZE_PX[1]}
width_m = {WIDTH_M}
height_m = {WIDTH_M * SIZE_PX[1] / SIZE_PX[0]}
eye_distance_m = {EYE_M}
"""
SLOW_FRAMES = "import belieflab.session.setup as s; s.UNSYNCED_FRAME_S = 1 / 30\n"
# Keeps the middle rows of each frame as OpenGL holds them at the flip, and notes each vanishing.
# Xvfb has no refresh, so the window is told a rate, as a real screen's check would tell it.
FILMING = """
import atexit, time, numpy
from belieflab.hardware.window import Window
flip, film = Window.flip, dict(time_s=[], line=[], striped=[False], rows=[])
def filmed(self):
    from pyglet import gl
    band = numpy.empty((60, 1280, 4), numpy.uint8)
    gl.glReadPixels(0, 330, 1280, 60, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, band.ctypes.data)
    before = time.time()
    film["time_s"].append(flip(self))
    after = time.time()
    red, green = band[:, 640:, 0], band[:, 640:, 1]
    striped = bool(red[0, -1] > 100 and numpy.ptp(red[0]) and (red == green).all())
    if film["striped"][-1] and not striped:
        with open("vanished.txt", "a") as file:
            file.write(f"{before} {after}\\n")
    film["line"].append(band[30, :, :3].copy())
    film["striped"].append(striped)
    if striped:
        film["rows"].append(green.copy())
    return film["time_s"][-1]
Window.flip, Window.refresh_hz = filmed, 30
atexit.register(lambda: numpy.savez("film.npz", **film))
"""


def screen_cd_m2(level):
    """An sRGB screen in a dim room. The product is told only what a photometer reads from it."""
    x = np.asarray(level) / 255
    return 1.5 + 160 * np.where(x <= 0.04045, x / 12.92, ((x + 0.055) / 1.055) ** 2.4)


def at(pixels, x_deg, y_deg):
    x, y = (PX_PER_TAN * np.tan(np.radians(angle)) for angle in (x_deg, y_deg))
    return tuple(pixels[round(SIZE_PX[1] / 2 - y), round(SIZE_PX[0] / 2 + x)].tolist())


def picture(desktop):
    return np.asarray(desktop.screenshot())[..., :3]


def measure(rows, times_s, about_deg_s):
    """Return a filmed grating's speed and contrast, and its harmonics' amplitudes."""
    x_deg = np.degrees(np.arctan((np.arange(640) + 0.5) / PX_PER_TAN))
    core = abs(x_deg - 5.2) < 2.2
    profiles = screen_cd_m2(rows).mean(axis=1) / screen_cd_m2(rows[0, 0, -1]) - 1
    waves = np.exp(2j * np.pi * x_deg[core, None] * np.arange(1, 7) / 3)
    basis = np.column_stack([waves.real, waves.imag, np.ones(core.sum())])
    fitted = np.linalg.lstsq(basis, profiles[:, core].T, rcond=None)[0]
    harmonics = fitted[:6] + 1j * fitted[6:12]
    # The rough speed only tells how many whole periods passed during a long gap between frames.
    rough = -2 * np.pi * about_deg_s * times_s / 3
    place_deg = (np.unwrap(np.angle(harmonics[0]) - rough) + rough) * 3 / (2 * np.pi)
    assert abs(fitted[12]).max() < 0.002, "the grating's mean luminance is not the background's"
    contrast = np.median(abs(profiles[:, core]).max(axis=1))
    return -np.polyfit(times_s, place_deg, 1)[0], contrast, abs(harmonics).mean(axis=1)


def test_a_calibrated_session_shows_true_speeds_and_contrasts_and_times_the_press(desktop):
    Path("rig.toml").write_text(RIG, "utf-8")
    levels = [*range(0, 255, 16), 255]
    readings = [f"{level},{screen_cd_m2(level):.3g}" for level in levels]
    Path("readings.csv").write_text("\n".join(["level,luminance_cd_m2", *readings]), "utf-8")
    succeeds("calibrate", "gamma", "--readings", "readings.csv", "--rig", "rig.toml")
    settings = [
        *("phases.training-1.repeats=0", "phases.training-2.repeats=0", "phases.main.repeats=1"),
        *("phases.main.contrasts=[0.1,0.8]", "phases.main.feedback_contrasts=[0.8]"),
        *("speeds_deg_s=[3,10]", "timing.adaptation_s=0.1", "timing.fixation_s=0.1"),
        *("timing.feedback_s=0.15", "timing.blank_s=0"),
    ]
    run = ["run", "interception-timing", "--participant", "P1", "--rig", "rig.toml", "--seed", 1]
    command = [*run, "--skip-intro", *each("--set", settings)]
    vanished, taps = Path("vanished.txt"), []
    vanished.touch()
    with desktop.start(*command, before=SLOW_FRAMES + FILMING) as sitting:
        sitting.turn_page()
        for n in range(1, 5):
            sitting.wait_until(lambda n=n: vanished.read_text("ascii").count("\n") == n, "an end")
            waiting, before = picture(desktop), time.time()
            desktop.tap()
            taps.append((before, time.time()))
        assert sitting.finish()[0] == 0

    assert at(waiting, 0, -3) == (255, 255, 255)
    assert max(at(waiting, *place)[0] for place in ((-5.2, 0), (-1.2, 0), (-5.2, 4))) < 60
    trials, film = load_trials(SESSION), np.load("film.npz")
    times_s, lines, index = film["time_s"], film["line"], np.flatnonzero(film["striped"][1:])
    starts = np.flatnonzero(np.diff(index) > 1) + 1
    films = zip(np.split(index, starts), np.split(film["rows"], starts), strict=True)
    stamps = zip(np.loadtxt(vanished), taps, strict=True)
    for trial, (own, rows), (gone, tap) in zip(trials.itertuples(), films, stamps, strict=True):
        # A frame is drawn for one refresh after the last, so a busy PC's late flips do not count.
        due_s = times_s[own[:-1]] + 1 / 30
        speed_deg_s, contrast, amplitudes = measure(rows[1:], due_s, trial.speed_deg_s)
        print(f"{speed_deg_s / trial.speed_deg_s - 1:.3%}, {contrast / trial.contrast - 1:.2%}")
        assert speed_deg_s == pytest.approx(trial.speed_deg_s, rel=0.01)
        assert contrast == pytest.approx(trial.contrast, rel=0.02)
        assert amplitudes * np.arange(1, 7) == pytest.approx(amplitudes[0], rel=0.02)
        assert trial.shown_s == pytest.approx(times_s[own[-1] + 1] - times_s[own[0]], abs=1e-6)
        assert trial.shown_s > 0.95
        assert tap[0] - gone[1] - 0.002 < trial.response_s < tap[1] - gone[0] + 0.002
        later = lines[own[-1] + 1 : next(iter(index[index > own[-1]]), None)]
        x_px = round(640 + PX_PER_TAN * np.tan(np.radians(-5.2 - trial.error_deg)))
        colour = (0, 135, 40) if trial.hit else (220, 0, 0)
        assert (later[:, min(max(x_px, 0), 1279)] == colour).all(axis=1).any() == trial.feedback
        assert np.ptp(later, axis=2).any() == trial.feedback
    assert len(trials) == 4
    succeeds("replay", SESSION, "--verify")


def test_gamma_by_eye_and_by_photometer_in_the_window(desktop):
    Path("rig.toml").write_text(RIG, "utf-8")

    def saved():
        return tomllib.loads(Path("rig.toml").read_text("utf-8"))["screen"]["luminance"]

    # Two matches that start two steps below a gamma of 2.4, and then a short series of readings.
    first = """
import belieflab.session.checks.screen_gamma as g, belieflab.study.rig.calibration as c, pathlib
g.MATCHES, g.PHOTOMETER_LEVELS = ((2, 189.5), (1, 142)), (255, 0, 36, 72, 108, 144, 180, 216)
c.calibrate_gamma(pathlib.Path("rig.toml"), False, None)
"""
    command = ["calibrate", "gamma", "--photometer", "--rig", "rig.toml"]
    with desktop.start(*command, before=SLOW_FRAMES + first) as program:

        def disc_is(level):
            wanted = {(level,) * 3, (128,) * 3}
            program.wait_until(
                lambda: set(map(tuple, picture(desktop)[[360, 0], 640])) == wanted, f"grey {level}"
            )

        program.turn_page()
        program.turn_page()
        for share, start in ((0.5, 190), (0.25, 142)):
            disc_is(start)
            stripes = picture(desktop)[120:600, 400:520]
            assert (set(stripes.ravel()), stripes.mean()) == ({0, 255}, 255 * share)
            desktop.xdotool("key", "--delay", 20, "Up", "Up")
            disc_is(round(255 * share ** (1 / 2.4)))
            desktop.tap()
        program.wait_until(lambda: "luminance" in Path("rig.toml").read_text("utf-8"), "a result")
        assert saved()["method"] == "visual match"
        assert saved()["gamma"] == pytest.approx(2.4, abs=0.02)

        program.turn_page()
        for level in (255, 0, 36, 72, 108, 144, 180, 216):
            disc_is(level)
            time.sleep(0.05)
            keys = [key.replace(".", "comma") for key in f"{screen_cd_m2(level):.3g}"]
            desktop.xdotool("key", "--delay", 4, "9", "BackSpace", *keys, "Return")
        status, output = program.finish()
    assert status == 0, output
    assert "(it was 2." in output
    assert saved()["white_cd_m2"] == pytest.approx(161.5, rel=0.01)
    assert saved()["black"] == pytest.approx(1.5 / 161.5, rel=0.2)
    assert "# Xvfb" in Path("rig.toml").read_text("utf-8")
