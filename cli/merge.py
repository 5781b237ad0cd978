"""``belieflab merge``"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from belieflab.cli.console import progress, say, warn
from belieflab.cli.options import Data
from belieflab.configs.words import counted


def merge(
    sources: Annotated[
        list[Path], Argument(metavar="SOURCE...", help="Another PC's study or data folder.")
    ],
    data: Data = None,
) -> None:
    """Copy in the sessions and notes of other PCs. Repeats are harmless; conflicts are refused."""
    from belieflab.study.folder import Study
    from belieflab.study.merging import carry_out, plan_merge
    from belieflab.study.status import read_status

    study = Study.of(data)
    folder = study.whole_data(data)
    plan = plan_merge([study.data(source) for source in sources], folder)
    carry_out(plan, progress)
    for place, session in plan.copies.items():
        how = "Updated" if place in plan.continued else "Added"
        say(f"{how} {session.label}" + " (unfinished)" * (not session.finished))
    for note in plan.notes:
        say(f"Added a note about {note.about} ({note.action}): {note.text}")
    for name in plan.withdrawals:
        say(f"Recorded that {name} has withdrawn.")
    for line in plan.left_out:
        warn(f"Left out: {line}")
    found = read_status(study, folder)
    for line in found.changes + found.problems:
        warn(line)
    say(
        f"Copied {counted(len(plan.copies), 'session')} into {folder}; {plan.repeats} "
        f"{'was' if plan.repeats == 1 else 'were'} there already."
    )
