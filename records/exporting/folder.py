"""An export's folder."""

from collections.abc import Iterable
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.records.output_folder import File, Manifest, OutputFolder

DESCRIPTION, README = "dataset_description.json", "README"


def export_folder(out: Path) -> OutputFolder:
    return OutputFolder.read(out, "export", templates=(DESCRIPTION, README))


def write_export(out: Path, description: Manifest, files: Iterable[File]) -> list[str]:
    """Replace an earlier export's files. Return those kept because the lab has edited them."""
    folder = export_folder(out)
    if not folder.manifest_file.exists() and set(out.glob("*")) - set(folder.leftovers()):
        raise UserError(f"{out} is not empty, and is no export. Name a new folder with --out.")
    # Refuse if any table was edited. It cannot be replaced, and may hold someone now excluded.
    folder.claim(folder.manifest.files | folder.manifest.earlier, description)
    return folder.replace(files, description)
