"""Calibrating gamma from readings and matches, on screens whose curve is known."""

from pathlib import Path

import numpy as np
import pytest

from belieflab.configs.errors import UserError
from belieflab.configs.rig import load_rig
from belieflab.session.frontends.field_view import curve_of
from belieflab.study.rig.gamma import from_matches
from tests.support.commands import refusal, succeeds

LEVELS = np.array([*range(0, 255, 16), 255])
COMMAND = ["calibrate", "gamma", "--rig", "rig.toml", "--readings", "readings.csv"]


def cd_m2(levels):
    return 0.8 + 120 * (np.asarray(levels) / 255) ** 2.6


def write(levels, values, separator=",", mark=".", head="level{}luminance_cd_m2"):
    Path("rig.toml").write_text("[screen]\nrefresh_hz = 60.0  # mine\n\n[keys]\n", "utf-8")
    rows = [
        f"{x:g}{separator}{y:.2f}".replace(".", mark) for x, y in zip(levels, values, strict=True)
    ]
    Path("readings.csv").write_text("\n".join([head.format(separator), *rows, ""]), "utf-8")


@pytest.mark.parametrize("form", [(), (";", ",", "Screen B, May\n\nGrey{}Luminance")])
def test_noisy_readings_give_the_true_contrast(form):
    write(LEVELS, cd_m2(LEVELS) * np.random.default_rng(0).normal(1, 0.005, len(LEVELS)), *form)
    succeeds(*COMMAND)
    curve = curve_of(load_rig(Path("rig.toml")).screen)
    middle = curve.middle_level()
    for level in (middle - 90, middle - 8, middle + 8, 250):
        believed = curve.luminance(level) / curve.luminance(middle) - 1
        assert believed == pytest.approx(cd_m2(level) / cd_m2(middle) - 1, rel=0.01)
    assert "# mine" in Path("rig.toml").read_text("utf-8")


@pytest.mark.parametrize(
    ("levels", "values", "cause"),
    [
        (LEVELS, cd_m2(LEVELS) * np.where(LEVELS == 128, 10, 1), "at level 128"),
        (LEVELS, np.minimum(cd_m2(LEVELS), 80), "off the curve"),
        (LEVELS / 255, cd_m2(LEVELS), "from 0 to 255"),
        (LEVELS[::4], cd_m2(LEVELS[::4]), "needs 8 or more"),
        (LEVELS, cd_m2(LEVELS)[::-1], "photometer's aim"),
        (LEVELS, cd_m2(LEVELS) - 1, "line 2"),
        (LEVELS, 100 * (LEVELS / 255) ** 4.5, "unlike any screen's"),
        ([], [], "no readings"),
    ],
)
def test_readings_that_cannot_be_right_save_nothing(levels, values, cause):
    write(levels, values)
    assert cause in refusal(*COMMAND)
    assert load_rig(Path("rig.toml")).screen.luminance is None


def test_decimal_commas_between_commas_are_not_read_as_whole_numbers():
    write(LEVELS, cd_m2(LEVELS), ",", ",")
    assert "semicolons" in refusal(*COMMAND)


def test_matches_give_the_gamma_unless_they_disagree():
    shares = [0.5, 0.25, 0.75]
    assert from_matches(shares, [186, 136, 224]).gamma == pytest.approx(2.2, abs=0.01)
    with pytest.raises(UserError, match="disagree"):
        from_matches(shares, [150, 180, 190])
