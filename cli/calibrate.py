"""``belieflab calibrate``"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from belieflab.cli.console import say, warn
from belieflab.cli.options import RigFile
from belieflab.configs.errors import UserError, suggest


def calibrate(
    what: Annotated[
        str, Argument(help="screen (its size), gamma, or a part that a task adds, such as table.")
    ],
    rig: RigFile = None,
    photometer: Annotated[
        bool,
        Option(
            "--photometer",
            help="For gamma: type in a photometer's readings, in place of matching by eye.",
        ),
    ] = False,
    readings: Annotated[
        Path | None,
        Option(
            metavar="TABLE",
            help="For gamma: a table of readings, with columns level and luminance_cd_m2.",
        ),
    ] = None,
) -> None:
    """Measure a part of the rig, and save it in the rig file."""
    from belieflab.session.setup import LocalDevices
    from belieflab.study.folder import Study
    from belieflab.study.rig import calibration

    known = ["screen", "gamma", *calibration.task_calibrations()]
    if what not in known:
        raise UserError(f"'{what}' cannot be calibrated. {suggest(what, known)}")
    if (photometer and readings) or (what != "gamma" and (photometer or readings)):
        raise UserError("Give one of --photometer and --readings, and only to 'calibrate gamma'.")
    path = Study.of(None).file("rig.toml", rig)
    if path is None:
        raise UserError("There is no rig file to save to. Work in a study folder, or give --rig.")
    if what == "screen":
        rigs = calibration.calibrate_screen(path)
        before, after = (
            own.screen.model_dump(include={"width_m", "height_m", "eye_distance_m"}) for own in rigs
        )
    elif what == "gamma":
        rigs = calibration.calibrate_gamma(path, photometer, readings)
        before, after = (own.screen.model_dump()["luminance"] or {} for own in rigs)
    else:
        rigs = calibration.calibrate_tracked(what, path, LocalDevices())
        before, after = (own.calibration.model_dump()[what] or {} for own in rigs)
    for name, value in after.items():
        if isinstance(value, float):
            say(
                f"{'luminance' if what == 'gamma' else what}.{name} = {value:g}"
                + (f" (it was {before[name]:g})" if before.get(name) else "")
            )
    say(f"Saved in {path}")
    if what in ("screen", "gamma") and rigs[1].screen.eye_distance_m:
        for refusal in calibration.tasks_refused(Study.of(None), rigs[1]):
            warn(refusal)
