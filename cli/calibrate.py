"""``belieflab calibrate``"""

from typing import Annotated

from typer import Argument

from belieflab.cli.console import say, warn
from belieflab.cli.options import RigFile
from belieflab.configs.errors import UserError, suggest


def calibrate(what: Annotated[str, Argument(help="screen")], rig: RigFile = None) -> None:
    """Measure a part of the rig, and save it in the rig file."""
    from belieflab.study.calibration import calibrate_screen, tasks_refused
    from belieflab.study.folder import Study

    if what != "screen":
        raise UserError(f"'{what}' cannot be calibrated. {suggest(what, ['screen'])}")
    path = Study.of(None).file("rig.toml", rig)
    if path is None:
        raise UserError("There is no rig file to save to. Work in a study folder, or give --rig.")
    before, after = calibrate_screen(path)
    for name in ("width_m", "height_m", "eye_distance_m"):
        old = f" (it was {getattr(before, name):g})" if getattr(before, name) else ""
        say(f"screen.{name} = {getattr(after, name):g}{old}")
    say(f"Saved in {path}")
    for refusal in tasks_refused(Study.of(None), after):
        warn(refusal)
