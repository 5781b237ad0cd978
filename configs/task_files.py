"""The names of the tasks, and the settings files in their folders. No task is imported for this."""

import re
from pathlib import Path

from belieflab.configs.plugins import Plugins

PROTOCOL_FILE = "protocol.toml"
TASK_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")

_OFFERED = Plugins("task", "tasks", object)


def task_names() -> list[str]:
    return _OFFERED.names()


def task_files(file_name: str, installed_only: bool = False) -> dict[str, Path]:
    """Return the file of this name for each task that has one in its folder."""
    offers = _OFFERED.installed() if installed_only else _OFFERED.offers()
    paths = {name: own[0].path / file_name for name, own in offers.items() if own[0].path}
    return {name: path for name, path in sorted(paths.items()) if path.is_file()}
