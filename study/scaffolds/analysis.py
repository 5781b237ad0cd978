"""``belieflab new analysis``: a small working analysis in the study folder, to edit."""

import re
from keyword import iskeyword
from pathlib import Path, PureWindowsPath

from belieflab.configs.analysis import SAMPLING, Configurable
from belieflab.configs.errors import UserError
from belieflab.configs.plugins import Plugins, use_study

_NAME = re.compile(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*")
_LONGEST_NAME = 40


def new_analysis(study_root: Path, name: str) -> Path:
    """Write ``analyses/NAME.py`` and return its path. Nothing is overwritten."""
    if not _NAME.fullmatch(name) or len(name) > _LONGEST_NAME:
        raise UserError(
            f"'{name}' cannot name an analysis. Begin with a letter, and use up to {_LONGEST_NAME} "
            "small letters, digits and hyphens, as in central-tendency."
        )
    name = name.replace("_", "-")
    use_study(study_root)
    taken = Plugins("analysis", "analyses", Configurable).names()
    path = study_root / "analyses" / f"{name.replace('-', '_')}.py"
    if name in taken or path.exists() or path.with_suffix("").exists():
        raise UserError(f"There is an analysis '{name}' already. Choose another name.")
    reserved = name in (SAMPLING, "analysis", "details") or hasattr(Configurable.Settings, name)
    if reserved or iskeyword(name) or PureWindowsPath(name).is_reserved():
        raise UserError(f"The name '{name}' is reserved. Choose another.")
    template = Path(__file__).with_name("analysis_template.py").read_text(encoding="utf-8")
    template = template.replace("# mypy: ignore-errors\n", "")
    class_name = f"{name.title().replace('-', '')}Analysis"
    path.parent.mkdir(exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(template.replace("TemplateAnalysis", class_name).replace("NAME", name))
    return path
