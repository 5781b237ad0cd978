"""``belieflab init``"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from belieflab.cli.console import quoted, say, warn


def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="The new study's folder.")],
    task: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Write only this task's files. Can be repeated. Default: all."),
    ] = None,
) -> None:
    """Make a study folder with protocols, instructions, a rig and a random allocation list."""
    from belieflab.study.demo import demo_cohorts
    from belieflab.study.scaffolds.study_folder import init_study

    for path in init_study(folder, task or (), warn):
        say(f"Wrote {path}")
    example = next(iter(task or demo_cohorts(everything=False)), "TASK")
    say("\nPut your screen's size and refresh rate into rig.toml, and read the protocol.")
    say("What participants read is in texts/; choose their language in texts/language.toml.")
    say("If each person does several tasks, put their order into study.toml. Then:")
    if folder.resolve() != Path.cwd().resolve():
        say(f"  cd {quoted(folder)}")
    say(f"  belieflab run {example} --participant me --pilot")
    say(f"  belieflab run {example} --participant P01")
    say("  belieflab status")
    say("  belieflab analyze")
    say("For a task of your own: belieflab new task NAME")
