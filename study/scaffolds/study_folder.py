"""Writing the files that a study folder lacks."""

import secrets
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import tomlkit

from belieflab.configs.analysis import commented_defaults
from belieflab.configs.errors import UserError
from belieflab.configs.files import read_text
from belieflab.configs.loader import default_text, read_toml
from belieflab.configs.plugins import use_study
from belieflab.configs.protocol import Protocol
from belieflab.configs.texts import SHIPPED, texts_file
from belieflab.records.output import write_whole
from belieflab.session.finding import experiment_names, experiment_type
from belieflab.study import language
from belieflab.study.allocation_list import LIST, write_first_lists
from belieflab.study.folder import MARKER, Study
from belieflab.study.settings import TEMPLATE


def init_study(
    root: Path, tasks: Sequence[str] = (), warn: Callable[[str], None] = print
) -> list[Path]:
    """Write what is missing for some tasks, or else for all. Return the files; none is replaced."""
    use_study(root if root.is_dir() else None)
    protocols = _protocol_texts(tasks, warn)
    texts = {MARKER: TEMPLATE.format(seed=secrets.randbelow(2**31))}
    texts |= {"rig.toml": default_text("rig"), "analysis.toml": commented_defaults()}
    texts |= {f"protocols/{name}.toml": text for name, text in protocols.items()}
    texts |= language.first_files(protocols)
    missing = {root / name: text for name, text in texts.items() if not (root / name).exists()}
    (root / "data").mkdir(parents=True, exist_ok=True)
    for path, text in missing.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
    written, study = [*missing, *(_add_texts(root, protocols) if tasks else ())], Study(root)
    if not (root / LIST).exists():
        write_first_lists(root / LIST, _loaded(study, protocols, warn), study.settings().seed)
        written.append(root / LIST)
    if not written:
        raise UserError(f"{root} is a study folder already, and nothing in it is missing.")
    return written


def _protocol_texts(asked: Sequence[str], warn: Callable[[str], None]) -> dict[str, str]:
    """Return each task's default protocol. A broken task is an error only if it was asked for."""
    texts = {}
    for name in asked or experiment_names():
        try:
            texts[name] = _with_counterbalancing(experiment_type(name).default_protocol_text())
        except UserError as error:
            if asked:
                raise
            warn(str(error))
    return texts


def _loaded(study: Study, tasks: Collection[str], warn: Callable[[str], None]) -> list[Protocol]:
    """Return the protocols that load. The others get an allocation list when they first run."""
    protocols = []
    for name in tasks:
        try:
            protocols.append(study.protocol(name, None, ()))
        except UserError as error:
            warn(str(error))
    return protocols


def _add_texts(root: Path, tasks: Collection[str]) -> list[Path]:
    """Append the tables of tasks that a study takes up later."""
    changed = []
    for code in SHIPPED:
        path = root / language.FOLDER / f"{code}.toml"
        headings = read_toml(path)
        if more := texts_file(code, [name for name in tasks if name not in headings], common=False):
            write_whole(path, f"{read_text(path)}\n\n{more}".encode())
            changed.append(path)
    return changed


def _with_counterbalancing(text: str) -> str:
    """Switch all counterbalancing on. The packaged defaults follow published studies without it."""
    document = tomlkit.parse(text)
    for name, value in list((table := document.get("counterbalance", {})).items()):
        if value is False:
            table[name] = True
    return tomlkit.dumps(document)
