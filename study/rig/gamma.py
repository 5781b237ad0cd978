"""From photometer readings or visual matches to a luminance curve that can be trusted."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from belieflab.configs.errors import UserError
from belieflab.configs.files import check_size
from belieflab.configs.loader import validate
from belieflab.configs.rig import Luminance
from belieflab.physics.luminance import WHITE_LEVEL, fit_matches, fit_readings
from belieflab.records import provenance
from belieflab.records.sheets.numbers import is_missing, number_styles, parse_number
from belieflab.records.sheets.reading import read_sheet
from belieflab.records.sheets.sheet import fold

READINGS_LIMIT_MB = 1
_LEVEL_NAMES = ("level", "grey", "gray", "grey level", "gray level")
_LUMINANCE_NAMES = ("luminance_cd_m2", "luminance", "cd_m2", "cd/m2", "cd/m²")
_FEWEST_LEVELS, _WIDEST_GAP = 8, 48
_MAX_READING_ERROR, _MAX_MATCH_ERROR = 0.04, 8
_BELIEVABLE_GAMMA = (0.8, 3.5)
_STEADY = "Switch off dynamic contrast, local dimming and night light, and let the screen warm up."


def from_readings(levels: Sequence[float], cd_m2: Sequence[float]) -> Luminance:
    """Fit the curve. Refuse readings that are too few to determine it, or too far off it."""
    distinct = np.unique(levels)
    if (
        len(distinct) < _FEWEST_LEVELS
        or (distinct[0], distinct[-1]) != (0, WHITE_LEVEL)
        or np.diff(distinct).max() > _WIDEST_GAP
    ):
        raise UserError(
            f"There are {len(distinct)} grey levels, from {distinct[0]:g} to {distinct[-1]:g}. A "
            f"curve needs {_FEWEST_LEVELS} or more, from 0 to {WHITE_LEVEL}, and at most "
            f"{_WIDEST_GAP} apart."
        )
    if not cd_m2[int(np.argmax(levels))] > 2 * cd_m2[int(np.argmin(levels))]:
        raise UserError(
            "White reads less than twice as bright as black. Check the photometer's aim."
        )
    curve, white_cd_m2, errors = fit_readings(levels, cd_m2)
    if abs(errors[worst := int(np.argmax(abs(errors)))]) > _MAX_READING_ERROR:
        listed = ", ".join(f"{x:g}: {y:g}" for x, y in sorted(zip(levels, cd_m2, strict=True))[:32])
        raise UserError(
            f"The reading {cd_m2[worst]:g} at level {levels[worst]:g} is {abs(errors[worst]):.0%} "
            f"off the curve through all readings, and the limit is {_MAX_READING_ERROR:.0%}. If it "
            f"was mistyped, give the right values with --readings ({listed}). Or else: {_STEADY}"
        )
    return _checked(curve._asdict() | {"white_cd_m2": white_cd_m2}, "photometer")


def from_matches(shares: Sequence[float], levels: Sequence[float]) -> Luminance:
    """Fit a gamma, and refuse matches that disagree about it."""
    curve, error = fit_matches(shares, levels)
    if error > _MAX_MATCH_ERROR:
        raise UserError(
            f"The matches disagree by up to {error:.0f} grey levels, and the limit is "
            f"{_MAX_MATCH_ERROR}. Try again from further away, straight in front of the screen, "
            "with its sharpening switched off."
        )
    return _checked({"gamma": curve.gamma}, "visual match")


def load_readings(path: Path) -> tuple[list[float], list[float]]:
    """Read a table of grey levels and luminances."""
    check_size(path, READINGS_LIMIT_MB)
    sheet = read_sheet(path, _LEVEL_NAMES + _LUMINANCE_NAMES)
    indices = []
    for names in (_LEVEL_NAMES, _LUMINANCE_NAMES):
        found = [i for i, cell in enumerate(sheet.header) if fold(cell) in map(fold, names)]
        if len(found) != 1:
            raise UserError(f"{path} needs one column called '{names[0]}', and has {len(found)}.")
        indices += found
    rows = {}
    for line, cells in sheet.data_rows(Counter()):
        own = [cells[index] for index in indices]
        if any(map(str.isdigit, own[0][:2] + own[1][:2])) and not is_missing(own[1]):
            rows[line] = own  # Else it is a note, a row of units, or a level that was not measured.
    if not rows:
        raise UserError(f"{path} has no readings.")
    level_style, luminance_style = number_styles(
        {"level": [own[0] for own in rows.values()], "cd_m2": [own[1] for own in rows.values()]},
        sheet.expects_point,
    ).values()
    levels, cd_m2 = [], []
    for line, own in rows.items():
        try:
            level, luminance = map(parse_number, own, (level_style, luminance_style))
            if level is None or luminance is None or luminance < 0:
                raise ValueError("a reading needs a level, and a luminance of 0 or more")
        except ValueError as error:
            raise UserError(f"{sheet.place(line)}: {error}.") from error
        levels.append(level)
        cd_m2.append(luminance)
    return levels, cd_m2


def _checked(values: dict[str, float], method: str) -> Luminance:
    if not _BELIEVABLE_GAMMA[0] <= values["gamma"] <= _BELIEVABLE_GAMMA[1]:
        raise UserError(f"A gamma of {values['gamma']:.2f} is unlike any screen's. {_STEADY}")
    rounded = {name: float(f"{value:z.5f}") for name, value in values.items()}
    return validate(Luminance, rounded | {"method": method, "date": provenance.now()}, "the result")
