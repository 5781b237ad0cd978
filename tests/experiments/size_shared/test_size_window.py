"""The size tasks in the real window. Pixels are held against rays traced here, one by one."""

import sys
import time
import tomllib
from pathlib import Path

import numpy as np
import pytest

from belieflab.records import load_trials
from tests.support.commands import each, succeeds
from tests.support.desktop import SIZE_PX, logged, xvfb

# Pixels, then the picture's width and height and the eye's distance. The first is 24 inches.
RIGS = [((1920, 1080), (0.53, 0.3, 0.57)), ((1280, 1024), (0.376, 0.301, 0.3))]
BACKDROP = (58, 64, 72)


def write_rig(size_px, lengths_m=()):
    names = ("width_px", "height_px", "width_m", "height_m", "eye_distance_m")
    lines = [
        f"{name} = {value}" for name, value in zip(names, (*size_px, *lengths_m), strict=False)
    ]
    Path("rig.toml").write_text(
        "\n".join(["[screen]", "check_refresh = false  # Xvfb", *lines]), "utf-8"
    )
    return ["--rig", "rig.toml"]


def run(task, *settings):
    return [
        "run",
        task,
        "--participant",
        "P1",
        "--skip-intro",
        *each("--set", ["practice_trials=0", *settings]),
    ]


def folder(task):
    return Path(f"data/sub-P1/{task}_run-1")


def box(mask):
    rows, columns = np.nonzero(mask)
    return np.array([columns.min(), columns.max(), rows.min(), rows.max()])


def traced_box(rig, centre_m, diameter_m):
    """Return the pixels whose ray from the eye meets a sphere. The centre is (right, up, ahead)."""
    (width, height), (width_m, height_m, eye_m) = rig
    x = ((np.arange(width) + 0.5) / width - 0.5) * width_m
    y = (0.5 - (np.arange(height)[:, None] + 0.5) / height) * height_m
    along = (x * centre_m[0] + y * centre_m[1] + eye_m * centre_m[2]) / np.sqrt(
        x**2 + y**2 + eye_m**2
    )
    return box(np.dot(centre_m, centre_m) - along**2 <= (diameter_m / 2) ** 2)


def on_line(side, distance_m):
    angle = np.radians(-10 if side == "left" else 10)
    return distance_m * np.sin(angle), 0, distance_m * np.cos(angle)


def half(mask, side):
    return mask & ((np.arange(mask.shape[1]) < mask.shape[1] / 2) == (side == "left"))


def balls_in_void(desktop):
    pixels = np.asarray(desktop.screenshot())[..., :3].astype(int)
    return (np.abs(pixels - BACKDROP).max(axis=2) > 6) & (
        np.abs(pixels[0, 0] - BACKDROP).max() <= 1
    )


def wait_for_picture(sitting, mask_of):
    sitting.wait_until(lambda: mask_of().any(), "balls")
    time.sleep(0.3)
    return mask_of()


@pytest.fixture(params=RIGS, ids=["wide", "square"])
def lab(request):
    if sys.platform != "linux":
        pytest.skip("key events are injected with Xvfb and xdotool, which need Linux")
    with xvfb(request.param[0]) as desktop:
        yield desktop, request.param


def test_d2afc_shows_each_ball_near_and_far_where_the_geometry_says(lab):
    desktop, rig = lab
    standards = ", ".join(
        f"{{distance_m={m}, sd_same_m=0.05, sd_different_m=0.05}}" for m in (0.9, 2.5)
    )
    command = run("d2afc", "trials_per_pair=2", f"standards=[{standards}]", "blank_s=0")
    masks = []
    with desktop.start(*command, *write_rig(*rig)) as sitting:
        sitting.turn_page()
        sitting.turn_page()  # Covering an eye is asked for even with --skip-intro.
        for number in range(1, 13):
            masks.append(wait_for_picture(sitting, lambda: balls_in_void(desktop)))
            desktop.tap("Left" if number % 3 else "Right")
            sitting.wait_until(
                lambda n=number: len(logged(folder("d2afc"), "trial")) == n, "answer"
            )
            time.sleep(0.3)
        assert sitting.finish()[0] == 0
    trials = load_trials("data")
    assert list(trials.choice) == ["left", "left", "right"] * 4
    for mask, (_, trial) in zip(masks, trials.iterrows(), strict=True):
        for side in ("left", "right"):
            size_m = {"tennis": 0.066, "baseball": 0.0745, "soccer": 0.22}[trial[f"{side}_object"]]
            expected = traced_box(rig, on_line(side, trial[f"{side}_distance_m"]), size_m)
            assert np.abs(box(half(mask, side)) - expected).max() <= 1
    succeeds("replay", "data", "--verify")


def test_s2afc_shows_the_balls_on_the_table_and_a_pause_moves_no_chain(lab):
    desktop, rig = lab
    only_tennis = "objects={tennis={diameter_m=0.066, texture='tennis'}}"

    def felt():
        red, green, blue = np.moveaxis(np.asarray(desktop.screenshot())[..., :3].astype(int), 2, 0)
        mask = (green > red - 12) & (blue < 0.62 * green) & (green > 60)
        # The pencil and some books are yellow too, and lie further out.
        (width_m, _, eye_m), width = rig[1], mask.shape[1]
        mask[:, abs(np.arange(width) / width - 0.5) * width_m / eye_m > 0.195] = False
        return mask

    masks = []
    with desktop.start(
        *run("s2afc", "trials_per_chain=2", only_tennis), *write_rig(*rig), "--seed", 1
    ) as sitting:
        sitting.turn_page()
        wait_for_picture(sitting, felt)
        desktop.tap("p")
        sitting.turn_page()  # So PsychoPy's own drawing still works after the 3D scene.
        for number in range(2, 8):
            masks.append(wait_for_picture(sitting, felt))
            desktop.tap("Right")
            sitting.wait_until(
                lambda n=number: len(logged(folder("s2afc"), "trial")) == n, "answer"
            )
            time.sleep(0.3)
        assert sitting.finish()[0] == 0
    trials = load_trials("data")
    assert list(trials.valid) == [False] + [True] * 6
    assert trials.current_m[0] == trials.current_m[1]
    for mask, trial in zip(masks, trials[1:].itertuples(), strict=True):
        right_m = trial.proposal_m if trial.proposal_side == "right" else trial.current_m
        assert trial.chosen_m == right_m
        for side, sign, size_m in (
            ("left", -1, trial.proposal_m + trial.current_m - right_m),
            ("right", 1, right_m),
        ):
            centre_m = (sign * (0.1 + size_m / 2), size_m / 2 - 0.32, 1.75)
            assert np.abs(box(half(mask, side)) - traced_box(rig, centre_m, size_m)).max() <= 1
    succeeds("replay", "data", "--verify")


def test_moa_moves_under_the_keys_logs_the_path_and_resumes(desktop):
    rig = (SIZE_PX, (0.6, 0.3375, 0.45))
    command = [*run("moa", "trials_per_role=1", "start_m=[1, 1.2]", "viewing=binocular")]
    command += write_rig(*rig)
    with desktop.start(*command) as sitting:
        sitting.see("page")
        assert desktop.screenshot().getpixel((0, 0))[:3] == (0, 0, 0)  # Not the renderer's colour.
        sitting.turn_page()
        wait_for_picture(sitting, lambda: balls_in_void(desktop))
        desktop.hold(1.2, "Down")
        for _ in range(3):
            desktop.tap("Up")
        mask = wait_for_picture(sitting, lambda: balls_in_void(desktop))
        desktop.tap()
        sitting.wait_until(lambda: logged(folder("moa"), "trial"), "answer")
    with desktop.start(*command, "--resume") as sitting:
        sitting.turn_page()
        wait_for_picture(sitting, lambda: balls_in_void(desktop))
        desktop.hold(3.2, "Down")
        desktop.tap()
        sitting.wait_until(lambda: len(logged(folder("moa"), "trial")) == 2, "answer")
    first, second = load_trials("data").itertuples()
    moved = np.log(first.final_distance_m / first.start_distance_m)
    assert moved == pytest.approx(-(0.005 + 0.06 + 0.25) + 3 * 0.005, abs=0.02)
    expected = traced_box(
        rig, on_line(first.moved_side, first.final_distance_m), first.moved_size_m
    )
    assert np.abs(box(half(mask, first.moved_side)) - expected).max() <= 1
    assert min(distance_m for _, distance_m in first.path) == pytest.approx(
        first.final_distance_m / 1.015, rel=1e-3
    )
    assert (second.sitting, second.final_distance_m, second.at_limit, first.at_limit) == (
        2,
        0.45,
        True,
        False,
    )
    succeeds("replay", "data", "--verify")


def test_calibrating_saves_the_size_at_which_the_card_was_left(desktop):
    def card_px():
        blue = (np.asarray(desktop.screenshot())[..., :3] == (46, 110, 170)).all(axis=2)
        return np.ptp(np.nonzero(blue)[1]) + 2 if blue.any() else 0

    with desktop.start("calibrate", "screen", *write_rig(SIZE_PX)) as program:
        program.turn_page()
        program.wait_until(card_px, "card")
        before_px = card_px()
        desktop.hold(2, "Up")
        time.sleep(0.5)
        after_px = card_px()
        program.turn_page()
        desktop.hold(1.5, "Down")
        desktop.tap()
        status, output = program.finish()
    assert status == 0
    assert "cannot show the nearest, largest ball of moa whole" in output
    text = Path("rig.toml").read_text(encoding="utf-8")
    screen = tomllib.loads(text)["screen"]
    assert after_px > 1.1 * before_px
    assert 0.0856 / screen["width_m"] * SIZE_PX[0] == pytest.approx(after_px, abs=1.5)
    assert screen["height_m"] == pytest.approx(screen["width_m"] * 9 / 16, abs=2e-4)
    assert 0.52 < screen["eye_distance_m"] < 0.56
    assert "# Xvfb" in text
