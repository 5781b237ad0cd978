"""``belieflab rename``"""

from typing import TYPE_CHECKING, Annotated

from typer import Argument

from belieflab.cli.console import quoted, say, warn
from belieflab.cli.notes import Experiment, Run
from belieflab.cli.options import Data

if TYPE_CHECKING:
    from belieflab.study.managing.renaming import Renaming


def rename(
    old: Annotated[str, Argument(metavar="OLD", help="The ID that is wrong.")],
    new: Annotated[str, Argument(metavar="NEW", help="The right one.")],
    experiment: Experiment = None,
    run: Run = None,
    data: Data = None,
) -> None:
    """Correct the ID of a person, or of one session. The logs stay as they are."""
    from belieflab.records.notes.note import Scope
    from belieflab.study.folder import Study
    from belieflab.study.managing import renaming

    done = renaming.rename(Study.of(data).whole_data(data), Scope(old, experiment, run), new)
    for before, after in done.changed:
        say(f"{before.label} is now {after.label}.")
    for caution in (*_changed_exclusions(done), *done.conflicts):
        warn(caution)
    moved = [pair for pair in done.changed if pair[0].participant != pair[1].participant]
    if not moved:
        return
    old_id, new_id = (header.participant for header in moved[0])
    back = f"belieflab rename {quoted(new_id)} {quoted(old_id)}"
    if data:
        back += f" --data {quoted(data)}"
    if done.joined:
        say(f"{new_id} had sessions already, and all now count as one person's. To undo this:")
        for _, after in moved:
            say(f"  {back} --experiment {after.experiment} --run {after.run}")
    else:
        say(f"To undo this: {back}")
    say("Results and exports that exist stay as they are until you make them again.")


def _changed_exclusions(done: "Renaming") -> list[str]:
    """Warn of each session that the renaming has moved into or out of a person's exclusion."""
    moved = {before.key for before, _ in done.changed}
    cautions = []
    for before, after in (*done.changed, *((h, h) for h in done.joined if h.key not in moved)):
        was, now = done.notes_before.exclusion_of(before), done.notes_after.exclusion_of(after)
        if now and not was:
            cautions.append(f"{after.label} is now excluded, as {now.scope} is: {now.text}")
        elif was and not now:
            cautions.append(f"{after.label} now counts. The exclusion stays with {was.scope}.")
    return cautions
