"""Calibrating a rig, and saving the result in its file."""

from collections.abc import Iterator
from pathlib import Path

import tomlkit

from belieflab.configs.errors import UserError
from belieflab.configs.files import read_text
from belieflab.configs.rig import Screen, load_rig
from belieflab.experiments.registry import EXPERIMENTS, experiment_of
from belieflab.experiments.screen_size import measure_screen
from belieflab.experiments.sitting import open_stage
from belieflab.experiments.stage import Stopped
from belieflab.records.output import write_whole
from belieflab.study.allocation import new_header
from belieflab.study.folder import Study


def tasks_refused(study: Study, screen: Screen) -> Iterator[str]:
    """Say now, and not with a participant waiting, which tasks a screen cannot show."""
    for name in EXPERIMENTS:
        try:
            protocol = study.protocol(name, None, ())
            header = new_header(protocol, "", 1, "pilot", 0, protocol.cells()[0])
            experiment_of(header).check_screen(screen)
        except UserError as error:
            yield str(error)


def calibrate_screen(path: Path) -> tuple[Screen, Screen]:
    """Measure the screen and save it, keeping the file's comments. Return it before and after."""
    rig = load_rig(path)
    try:
        greeting = "Have a bank card or a ruler at hand, and a tape measure."
        with open_stage(rig.without_refresh_check(), greeting) as checked:
            lengths = measure_screen(checked.stage, rig.screen)
    except Stopped as stop:
        raise UserError(f"Nothing was saved, because {stop}.") from stop
    document = tomlkit.parse(read_text(path))
    document.setdefault("screen", tomlkit.table()).update(lengths)
    write_whole(path, tomlkit.dumps(document).encode("utf-8"))
    return rig.screen, load_rig(path).screen
