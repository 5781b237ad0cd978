"""``belieflab init``"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from belieflab.cli.console import quoted, say


def init(folder: Annotated[Path, Argument(metavar="DIR", help="The new study's folder.")]) -> None:
    """Make a study folder with protocols, instructions, a rig and a random allocation list."""
    from belieflab.study.folder import init_study

    for path in init_study(folder):
        say(f"Wrote {path}")
    say("\nPut your screen's size and refresh rate into rig.toml, and read the protocol.")
    say("What participants read is in texts/; choose their language in texts/language.toml.")
    say("If each person does several tasks, put their order into study.toml. Then:")
    say(f"  cd {quoted(folder)}")
    say("  belieflab run puck-keyboard --participant me --pilot")
    say("  belieflab run puck-keyboard --participant P01")
    say("  belieflab status")
    say("  belieflab analyze")
