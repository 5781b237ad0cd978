"""Calibrating a rig, and saving the result in its file."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit

from belieflab.configs.errors import UserError
from belieflab.configs.files import read_text
from belieflab.configs.rig import Rig, load_rig
from belieflab.records.output import write_whole
from belieflab.session.checks.calibration_part import CalibrationPart
from belieflab.session.checks.quick_checks import wait_for_key
from belieflab.session.checks.screen_gamma import match_greys, read_photometer
from belieflab.session.checks.screen_size import measure_screen
from belieflab.session.finding import experiment_names, installed_experiments
from belieflab.session.frame_loop import Stopped
from belieflab.session.setup import LocalDevices, Needs, bare_frame_loop, open_frame_loop
from belieflab.study.folder import Study
from belieflab.study.headers import trial_experiment
from belieflab.study.rig import gamma


def task_calibrations() -> dict[str, CalibrationPart]:
    """Return the parts that the installed tasks need calibrated."""
    tasks = installed_experiments().values()
    return {name: part for task in tasks for name, part in task.calibrations.items()}


def tasks_refused(study: Study, rig: Rig) -> Iterator[str]:
    """Yield the reason for each task that this screen cannot show, long before a session."""
    for name in experiment_names():
        try:
            if study.has(name) and not (protocol := study.protocol(name, None, ())).devices():
                trial_experiment(protocol).check_rig(rig)
        except UserError as error:
            yield str(error)


def calibrate_screen(path: Path) -> tuple[Rig, Rig]:
    """Measure the screen and save it. Return the rig before and after."""
    rig = load_rig(path)
    greeting = "Have a bank card or a ruler at hand, and a tape measure."
    with (
        _saving_nothing_on_failure(),
        open_frame_loop(rig.without_refresh_check(), Needs(), LocalDevices(), greeting) as checked,
    ):
        lengths = measure_screen(checked.loop, rig.screen)
    return rig, _save(path, "screen", lengths)


def calibrate_gamma(path: Path, photometer: bool, readings: Path | None) -> tuple[Rig, Rig]:
    """Measure the luminance curve and save it. Return the rig before and after."""
    rig = load_rig(path)
    greeting = (
        "Set the screen and the room's light as they will be for participants, and let the screen "
        "warm up for half an hour. Switch off night light and automatic brightness."
    )
    with _saving_nothing_on_failure():
        if readings is not None:
            found = gamma.from_readings(*gamma.load_readings(readings))
        else:
            with open_frame_loop(
                rig.without_refresh_check(), Needs(), LocalDevices(), greeting
            ) as checked:
                measured = (read_photometer if photometer else match_greys)(checked.loop)
            found = (gamma.from_readings if photometer else gamma.from_matches)(*measured)
    return rig, _save(path, "screen", {"luminance": found.model_dump(exclude_none=True)})


def calibrate_tracked(name: str, path: Path, local_devices: LocalDevices) -> tuple[Rig, Rig]:
    """Measure one of the tracked parts and save it. Return the rig before and after."""
    rig, part = load_rig(path), task_calibrations()[name]
    rig.check_calibrated(*part.after)
    with (
        _saving_nothing_on_failure(),
        bare_frame_loop(rig, Needs(part.devices), local_devices) as loop,
    ):
        wait_for_key(loop, loop.wording.ready_page(part.greeting, ""))
        measured = part.measure(loop)
        # Now, since SteamVR may crash the process as it shuts down.
        return rig, _save(path, "calibration", {name: measured.model_dump(mode="json")})


@contextmanager
def _saving_nothing_on_failure() -> Iterator[None]:
    try:
        yield
    except Stopped as stop:
        raise UserError(f"Nothing was saved, because {stop}.") from stop
    except UserError as error:
        raise UserError(f"{error} Nothing was saved.") from error


def _save(path: Path, table: str, values: Mapping[str, Any]) -> Rig:
    """Update a table of the rig file, keeping comments and other settings. Return the new rig."""
    document = tomlkit.parse(read_text(path))
    document.setdefault(table, tomlkit.table()).update(values)
    write_whole(path, tomlkit.dumps(document).encode("utf-8"))
    return load_rig(path)
