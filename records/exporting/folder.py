"""An export's folder."""

from collections.abc import Iterable
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.records.output_folder import File, Manifest, OutputFolder

DESCRIPTION, README = "dataset_description.json", "README"


def export_folder(out: Path) -> OutputFolder:
    return OutputFolder.read(out, "export", templates=(DESCRIPTION, README))


def write_export(out: Path, description: Manifest, files: Iterable[File]) -> list[str]:
    """Put files in the place of an earlier export's. Return those kept for the lab's edits."""
    folder = export_folder(out)
    if not folder.manifest_file.exists() and set(out.glob("*")) - set(folder.leftovers()):
        raise UserError(f"{out} is not empty, and is no export. Name a new folder with --out.")
    # Any edited table is in the way: it may hold someone who has been excluded since.
    folder.claim(folder.manifest.files | folder.manifest.earlier, description)
    return folder.replace(files, description)
