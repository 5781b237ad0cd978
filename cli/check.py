"""``belieflab check``"""

from contextlib import suppress
from typing import Annotated

from typer import Argument

from belieflab.cli.console import say
from belieflab.cli.options import Config, Data, Language, Overrides, RigFile
from belieflab.configs.errors import UserError
from belieflab.configs.words import counted


def check(
    experiment: Annotated[
        str | None, Argument(help="Test what this needs. Default: the screen and the keys.")
    ] = None,
    rig: RigFile = None,
    data: Data = None,
    config: Config = None,
    overrides: Overrides = None,
    language: Language = None,
) -> None:
    """Test the folder, texts, screen, keys and devices, before anyone is in the chair."""
    from belieflab.configs.rig import load_rig
    from belieflab.records.folder.rig_checks import save_check
    from belieflab.session.setup import LocalDevices
    from belieflab.study.folder import Study
    from belieflab.study.rig.checking import check_rig

    study = Study.of(data)
    protocol = study.protocol(experiment, config, overrides or ()) if experiment else None
    chosen, findings = load_rig(study.file("rig.toml", rig)), []
    for finding in check_rig(chosen, protocol, study.data(data), LocalDevices(), language):
        findings.append(finding)
        say(f"{'ok' if finding.passed else 'FAILED':7}{finding.check}: {finding.text}")
    with suppress(OSError):  # A folder that cannot be written has been named above.
        path = save_check(study.data(data), experiment, chosen, findings)
        say(f"Saved in {path}. The sittings that follow log it.")
    if experiment is None:
        say("To test a headset, a tracker or a depth camera, name the experiment that uses it.")
    if failed := [finding.check for finding in findings if not finding.passed]:
        raise UserError(f"{counted(len(failed), 'check')} failed: {', '.join(failed)}.")
