"""A folder of results or exported data, in which a manifest tells our files from the user's.

The manifest lists the checksum of each file that a command wrote. Only a file that still has its
checksum is ever replaced or deleted. The manifest is written before the files that it lists are put
in place, so the same command finishes a job that was broken off at any point.
"""

import json
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import file_digest, sha256
from pathlib import Path, PureWindowsPath

from pydantic import Field

from belieflab.configs.errors import UserError
from belieflab.records.output import delete_file, partial_file, write_whole
from belieflab.records.schema import Record

File = tuple[str, bytes]
"""A path within the folder, and the content."""


class Manifest(Record):
    files: dict[str, str] = Field(default_factory=dict)
    """The checksum of each file of the last run."""
    earlier: dict[str, str] = Field(default_factory=dict)
    """The same for earlier runs' files, which are being replaced or which the user has edited."""
    subjects: dict[str, str] = Field(default_factory=dict)
    """The ID of everyone whom the files may be about, and the folder that is theirs alone."""
    subjects_known: bool = True
    """False for results that were found without a manifest."""
    partial_data: bool = False
    """Whether only one participant's or session's folder was read."""
    data_mark: str = ""
    """The fingerprint of the path of the data folder that was read."""
    folder_mark: str = ""
    """The fingerprint of this folder's path. It no longer matches after a move or a copy."""


def describe(data: Path, out: Path, subjects: dict[str, str]) -> Manifest:
    """Start the manifest of files that are about these people of a data folder."""
    return Manifest(
        subjects=subjects, data_mark=path_fingerprint(data), folder_mark=path_fingerprint(out)
    )


def manifest_name(command: str) -> str:
    return f".belieflab-{command}.json"


def path_fingerprint(folder: Path) -> str:
    """Return a hash of a folder's path, which identifies the folder without revealing the path."""
    return sha256(os.fsencode(os.path.normcase(folder.resolve()))).hexdigest()[:10]


def checksum(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


@dataclass
class OutputFolder:
    """What one command has written into a folder."""

    path: Path
    command: str
    manifest: Manifest = field(default_factory=Manifest)
    templates: Collection[str] = ()
    """Files for the user to complete, which hold nobody's data. They stay once they are edited."""

    @staticmethod
    def read(path: Path, command: str, templates: Collection[str] = ()) -> "OutputFolder":
        folder = OutputFolder(path, command, templates=templates)
        if folder.manifest_file.exists():
            folder.manifest = _read_manifest(folder.manifest_file)
        return folder

    @property
    def manifest_file(self) -> Path:
        return self.path / manifest_name(self.command)

    def own_files(self) -> dict[str, str]:
        """Return the files that are as we wrote them, with their checksums."""
        known = (self.manifest.files, self.manifest.earlier)
        found = {name: checksum(self.path / name) for name in known[0] | known[1]}
        return {
            name: digest
            for name, digest in found.items()
            if digest and any(listed.get(name) == digest for listed in known)
        }

    def edited_files(self) -> dict[str, str]:
        """Return the files that the user has changed, with the checksums that they had."""
        listed, own = self.manifest.earlier | self.manifest.files, self.own_files()
        return {n: old for n, old in listed.items() if n not in own and (self.path / n).exists()}

    def leftovers(self) -> list[Path]:
        """Return the folders and files that a run which was killed may have left."""
        paths = [self._temporary_folder, partial_file(self.manifest_file)]
        if self.command == "export":  # The temporary folder of format 1's exports.
            paths.append(self.path / ".partial")
        return [found for p in paths if p.exists() for found in (p, *sorted(p.rglob("*")))]

    def check_free(self, names: Iterable[str]) -> None:
        """Refuse if a file of the user's has one of these names, or one of ours is in use."""
        own = self.own_files()
        for name in names:
            if name not in own and name not in self.templates and os.path.lexists(self.path / name):
                raise UserError(
                    f"{self.path / name} was not written by 'belieflab {self.command}', or was "
                    "changed since, and would be overwritten. Name another folder with --out, or "
                    "move that file."
                )
        for name in own:
            if os.access(self.path / name, os.W_OK):
                (self.path / name).open("ab").close()  # Fails while Excel holds it.

    def claim(self, names: Iterable[str], description: Manifest | None = None) -> None:
        """Check, before a long computation, that these files can be written.

        The participants in ``description`` are added to the manifest at once, so that a withdrawal
        finds the cached fits of a run that never finishes.
        """
        self.check_free(names)
        self.path.mkdir(parents=True, exist_ok=True)
        self._clear_leftovers()
        coming = description or Manifest()
        self._record(
            subjects=self.manifest.subjects | coming.subjects,
            data_mark=coming.data_mark,
            folder_mark=coming.folder_mark,
        )

    def replace(self, files: Iterable[File], description: Manifest | None = None) -> list[str]:
        """Replace the last run's files once all new ones are made. Return the templates kept.

        The last file, which is the report, is deleted first and written last. So it never stands
        beside another run's tables. ``description`` says whom the new files are about.
        """
        try:
            new = {name: self._write_temporary(name, content) for name, content in files}
            self.check_free(new)
            own, edited = self.own_files(), self.edited_files()
            kept = [n for n in self.templates if n not in own and (self.path / n).exists()]
            new = {name: digest for name, digest in new.items() if name not in kept}
            self._record(files=new, earlier=own | edited)
            self._delete(reversed(own))
            for name in new:
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                (self._temporary_folder / name).replace(self.path / name)
        finally:
            self._clear_leftovers()
        self.manifest = description or Manifest()
        self._record(files=new, earlier=edited)
        return kept

    def delete_data(self) -> None:
        """Delete all our files but the templates."""
        own, edited = self.own_files(), self.edited_files()
        templates = {name: digest for name, digest in own.items() if name in self.templates}
        self._delete(name for name in reversed(own) if name not in templates)
        self._clear_leftovers()
        # An edited file's name may hold an ID. From now on that file is the user's own.
        templates |= {name: digest for name, digest in edited.items() if name in self.templates}
        if self.templates:
            self._record(files=templates, earlier={}, subjects={})
        else:
            delete_file(self.manifest_file)

    @property
    def _temporary_folder(self) -> Path:
        return self.path / f".belieflab-{self.command}.partial"

    def _write_temporary(self, name: str, content: bytes) -> str:
        (self._temporary_folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (self._temporary_folder / name).open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        return sha256(content).hexdigest()

    def _record(self, **changes: object) -> None:
        self.manifest = self.manifest.model_copy(update=changes)
        text = json.dumps(self.manifest.model_dump(exclude_defaults=True), indent=0)
        write_whole(self.manifest_file, text.encode("ascii"))

    def _delete(self, names: Iterable[str]) -> None:
        for name in names:
            delete_file(self.path / name)
            for folder in Path(name).parents[:-1]:
                with suppress(OSError):
                    (self.path / folder).rmdir()

    def _clear_leftovers(self) -> None:
        for path in reversed(self.leftovers()):
            if path.is_dir():
                path.rmdir()
            else:
                delete_file(path)


def _read_manifest(path: Path) -> Manifest:
    with suppress(ValueError):
        manifest = Manifest.model_validate_json(path.read_bytes())
        names = (*manifest.files, *manifest.earlier, *manifest.subjects.values())
        if not any(name.anchor or ".." in name.parts for name in map(PureWindowsPath, names)):
            return manifest
    raise UserError(
        f"{path} is damaged, so belieflab cannot tell its own files there from yours. Delete it "
        "and the files that belieflab wrote beside it, or name another folder."
    )
