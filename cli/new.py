"""``belieflab new``"""

from typing import Annotated, Literal

from typer import Argument

from belieflab.cli.console import say
from belieflab.configs.errors import UserError


def new(
    what: Annotated[
        Literal["task", "analysis"],
        Argument(metavar="task|analysis", help="Which of the two to write."),
    ],
    name: Annotated[
        str, Argument(metavar="NAME", help="Its name in commands, such as ready-set-go.")
    ],
) -> None:
    """Write a small working task or analysis into the study folder, to edit."""
    from belieflab.study.folder import Study
    from belieflab.study.scaffolds.analysis import new_analysis
    from belieflab.study.scaffolds.task import new_task

    if (root := Study.of(None).root) is None:
        raise UserError(
            f"A new {what} belongs in a study folder. Change into yours, or make one with "
            "'belieflab init DIR'."
        )
    path = new_task(root, name) if what == "task" else new_analysis(root, name)
    name = path.stem.replace("_", "-")
    say(f"Wrote {path}\n\nIt works as it is. Try it, and then edit it:")
    if what == "task":
        say(f"  belieflab run {name} --participant me --pilot")
        say(f"  belieflab simulate {name} --participants 4 --data simulated")
        say("  belieflab analyze simulated --out simulated-results")
    else:
        say(f"  belieflab analyze --only {name}")
