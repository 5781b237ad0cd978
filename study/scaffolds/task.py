"""``belieflab new task``: a small working task in the study folder, to edit."""

from keyword import iskeyword
from pathlib import Path, PureWindowsPath

from belieflab.configs.errors import UserError
from belieflab.configs.plugins import use_study
from belieflab.configs.task_files import TASK_NAME, task_names
from belieflab.records import names
from belieflab.records.exporting.spelling import task_label
from belieflab.records.folder.survey import find_sessions

_LONGEST_NAME = 40
_RESERVED = ("task", "own-task", "common", "keys", "controller", "screen")
"""They name a task's own module, tables of the texts, or the general check of the rig."""


def new_task(study_root: Path, name: str) -> Path:
    """Write ``tasks/NAME.py`` and return its path. Nothing is overwritten."""
    name = name.replace("_", "-")
    if not (TASK_NAME.fullmatch(name) and name[0].isalpha()) or len(name) > _LONGEST_NAME:
        raise UserError(
            f"'{name:.60}' cannot name a task. Begin with a letter, and use up to {_LONGEST_NAME} "
            "small letters, digits and hyphens, as in ready-set-go."
        )
    if name in _RESERVED or iskeyword(name) or PureWindowsPath(name).is_reserved():
        raise UserError(f"The name '{name}' is reserved. Choose another.")
    use_study(study_root)
    path = study_root / "tasks" / f"{name.replace('-', '_')}.py"
    recorded = filter(None, map(names.run_of, find_sessions(study_root / "data")))
    for taken in (*task_names(), *(experiment for experiment, _ in recorded)):
        if task_label(taken) == task_label(name):  # An export's file names have no hyphens.
            raise UserError(f"There is a task '{taken}' already. Choose another name.")
    if path.with_suffix("").exists():
        raise UserError(f"The folder {path.with_suffix('')} is in the way. Choose another name.")
    template = Path(__file__).with_name("task_template.py").read_text(encoding="utf-8")
    template = template.removeprefix("# mypy: ignore-errors\n").replace("NAME", name)
    path.parent.mkdir(exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(template.replace("TemplateTask", f"{name.title().replace('-', '')}Task"))
    return path
