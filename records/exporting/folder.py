"""An export's folder. A list of checksums tells our files from those that a lab adds or edits."""

import json
import shutil
from collections.abc import Iterable
from contextlib import suppress
from hashlib import file_digest
from pathlib import Path

from pydantic import Field

from belieflab.configs.errors import UserError
from belieflab.records import names
from belieflab.records.output import write_whole
from belieflab.records.schema import Record

MANIFEST = ".belieflab-export.json"
DESCRIPTION, README = "dataset_description.json", "README"
_STAGE = ".partial"


class _Manifest(Record):
    subjects: dict[str, str] = Field(default_factory=dict)
    files: dict[str, str] = Field(default_factory=dict)


def write_export(
    out: Path, subjects: dict[str, str], files: Iterable[tuple[str, bytes]]
) -> list[str]:
    """Put files in the place of an earlier export's, once all are made. Return those kept.

    The description and the README are for the lab to complete, and stay once it has.
    """
    old = _read(out)
    if not (out / MANIFEST).exists() and out.exists() and any(out.iterdir()):
        raise UserError(f"{out} is not empty, and is no export. Name a new folder with --out.")
    edited = [name for name in old.files if _digest(out / name) not in (None, old.files[name])]
    kept = [name for name in edited if name in (DESCRIPTION, README)]
    _refuse_to_overwrite([out / name for name in edited if name not in kept])
    stage = out / _STAGE
    _remove_tree(stage)
    stage.mkdir(parents=True)
    # From here on the folder may hold anyone's data, which a withdrawal must be able to see.
    _write(out, old.model_copy(update={"subjects": old.subjects | subjects}))
    try:
        digests = {}
        for name, content in files:
            (stage / name).parent.mkdir(parents=True, exist_ok=True)
            with (stage / name).open("xb") as file:
                file.write(content)
            digests[name] = str(_digest(stage / name))
        _refuse_to_overwrite([out / n for n in digests.keys() - old.files if (out / n).exists()])
        for name in filter(lambda name: (out / name).exists(), old.files):
            (out / name).open("ab").close()  # Finds a table that Excel holds, while all is there.
        _delete(out, [name for name in old.files if name not in kept])
        _write(out, _Manifest(subjects=subjects, files=digests | {n: old.files[n] for n in kept}))
        for name in digests.keys() - kept:
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (stage / name).replace(out / name)
    finally:
        _remove_tree(stage)
    return kept


def holds(out: Path, participant: str) -> bool:
    return bool(_subjects_of(_read(out), participant))


def delete_data(out: Path, participant: str) -> None:
    """Delete all exported data, since the tables join everyone's, and this person's folder."""
    old = _read(out)
    left = {name: old.files[name] for name in (DESCRIPTION, README) if name in old.files}
    _delete(out, old.files.keys() - left)
    for name in (_STAGE, *_subjects_of(old, participant)):
        _remove_tree(out / name)
    _write(out, _Manifest(files=left))


def _subjects_of(manifest: _Manifest, participant: str) -> list[str]:
    return [
        subject
        for name, subject in manifest.subjects.items()
        if names.same_person(name.removesuffix(" (pilot)"), participant)
    ]


def _read(out: Path) -> _Manifest:
    path = out / MANIFEST
    if not path.exists():
        return _Manifest()
    try:
        manifest = _Manifest.model_validate_json(path.read_bytes())
        root = out.resolve()
        if all(
            root in (root / n).resolve().parents
            for n in (*manifest.files, *manifest.subjects.values())
        ):
            return manifest
    except ValueError:
        pass
    raise UserError(f"{path} is damaged. Delete the export in {out}, and make it again.")


def _write(out: Path, manifest: _Manifest) -> None:
    write_whole(out / MANIFEST, json.dumps(manifest.model_dump(), indent=0).encode("ascii"))


def _digest(path: Path) -> str | None:
    if not path.exists():
        return None
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _refuse_to_overwrite(paths: list[Path]) -> None:
    if paths:
        raise UserError(
            f"{paths[0]} was changed or added since the last export, and would be overwritten. "
            "Move it away, or name another folder with --out."
        )


def _delete(out: Path, files: Iterable[str]) -> None:
    for name in files:
        (out / name).unlink(missing_ok=True)
        for folder in Path(name).parents[:-1]:
            with suppress(OSError):
                (out / folder).rmdir()


def _remove_tree(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)
