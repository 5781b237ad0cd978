"""The results and exports of a data folder: where they lie, and what they hold of a person."""

import errno
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from html import unescape
from pathlib import Path

from filelock import FileLock, Timeout

from belieflab.analysis.cache import cached_files, folder_of, forget
from belieflab.analysis.report.output import CACHE, REPORT, results_folder
from belieflab.configs.errors import UserError
from belieflab.records import names
from belieflab.records.exporting.folder import export_folder
from belieflab.records.folder.survey import find_sessions
from belieflab.records.output import write_whole
from belieflab.records.output_folder import Manifest, OutputFolder, manifest_name, path_fingerprint
from belieflab.study.folder import Study

_LOCK = ".outputs.lock"
_READ_ONLY = (errno.EACCES, errno.EPERM, errno.EROFS)
_OUTPUT_FILE_NAMES = (CACHE, REPORT, manifest_name("analyze"), manifest_name("export"))


def whole_data_folder(path: Path) -> Path:
    """Return the data folder that a session's or a participant's folder lies in, or that it is."""
    sessions = find_sessions(path)
    return names.data_folder(sessions[0].resolve()) if sessions else path.resolve()


def part_name(path: Path) -> str:
    """Name the part of a data folder that a path is, such as sub-P01. The whole has no name."""
    folder, whole = (path.parent if path.is_file() else path).resolve(), whole_data_folder(path)
    return "_".join(folder.relative_to(whole).parts) if folder.is_relative_to(whole) else ""


@contextmanager
def using_outputs(data: Path, tell: Callable[[str], None]) -> Iterator[None]:
    """Wait until no other analysis, export or withdrawal of this data folder is at work."""
    path = whole_data_folder(data) / _LOCK
    with ExitStack() as held:
        with suppress(OSError):  # A read-only copy of the data can still be analysed.
            path.open("ab").close()
            try:
                held.enter_context(FileLock(path, timeout=0))
            except Timeout:
                tell(f"Waiting for another analysis, export or withdrawal of {path.parent}...")
                held.enter_context(FileLock(path))
        yield


def remember_output(data: Path, out: Path) -> None:
    """Record an output folder in the data folder, so that a withdrawal can find it."""
    known, entry = _remembered(data), (out.resolve(), data.resolve())
    if entry not in known:
        lines = "".join(f"{folder}\t{source or ''}\n" for folder, source in (*known, entry))
        try:
            write_whole(data / names.OUTPUTS, os.fsencode(lines))
        except OSError as error:
            if error.errno not in _READ_ONLY:  # A read-only copy of the data can be analysed.
                raise


def _remembered(data: Path) -> list[tuple[Path, Path | None]]:
    """Return each output folder, and where the data lay then, which format 1 did not note."""
    path = data / names.OUTPUTS
    lines = os.fsdecode(path.read_bytes()).splitlines() if path.is_file() else []
    entries = (line.partition("\t") for line in lines if line)
    return [(Path(out), Path(source) if source else None) for out, _, source in entries]


@dataclass
class PersonalOutputs:
    """What results, caches and exports hold of one person."""

    descriptions: list[str] = field(default_factory=list)
    """What ``delete`` deletes, a line each."""
    left: list[str] = field(default_factory=list)
    """What cannot safely be deleted, and is left for the user to check."""
    own_files: set[Path] = field(default_factory=set)
    """All that belieflab wrote in the folders that were found, whoever it is about."""
    _deletions: list[Callable[[], None]] = field(default_factory=list)

    def delete(self) -> None:
        """Delete it. If that is broken off, a new search finds the rest."""
        for deletion in self._deletions:
            deletion()


def outputs_about(data: Path, ids: Collection[str], also: Sequence[Path]) -> PersonalOutputs:
    """Find the outputs that hold a person who has had any of these IDs.

    It looks in the study folder, wherever this data folder's outputs were written, and in ``also``.
    """
    for place in also:
        if not place.is_dir():
            raise UserError(f"There is no folder {place}. Check the name after --also.")
    search, found = _Search(data.resolve(), also), PersonalOutputs()
    found.left += [f"{out}, which has been moved or deleted" for out in search.missing()]
    for place in search.folders():
        for read in (results_folder, export_folder):
            try:
                _add(found, read(place), ids, search)
            except (UserError, OSError) as error:
                found.left.append(f"{place}, which could not be checked ({error})")
    return found


def _add(
    found: PersonalOutputs, folder: OutputFolder, ids: Collection[str], search: "_Search"
) -> None:
    out, cache, own = folder.path, folder.path / CACHE, folder.own_files()
    is_export = folder.command == "export"
    found.own_files |= {out / name for name in own} | set(cached_files(cache))
    found.own_files |= set(filter(Path.is_file, (folder.manifest_file, *folder.leftovers())))

    fitted = [] if is_export else [name for name in ids if folder_of(cache, name).is_dir()]
    theirs = [
        home
        for subject, home in folder.manifest.subjects.items()
        if any(names.same_person(subject.removesuffix(" (pilot)"), name) for name in ids)
    ]
    holds = bool(theirs) or (not folder.manifest.subjects_known and _names_any(out, own, ids))
    if (holds or fitted) and (doubt := search.reason_to_leave(out, folder.manifest)):
        found.left.append(f"the {'export' if is_export else 'results'} in {out}, {doubt}")
        return
    if fitted:
        found.descriptions.append(f"their cached fits, and the group's, in {cache}")
        found._deletions += [partial(forget, cache, name) for name in fitted]
    if holds:
        what = "exported data" if is_export else "report, tables, figures and posteriors"
        found.descriptions.append(f"the {what} in {out}")
        found._deletions.append(folder.delete_data)
    if holds or fitted:
        found._deletions.append(partial(_remove_if_empty, cache, out))  # Its name may be an ID.
    # Nobody knows any more whom an edited file of an earlier run is about.
    edited = {
        out / name
        for name in folder.edited_files()
        if name not in folder.templates and (holds or name in folder.manifest.earlier)
    }
    found.left += [f"{path}, which has been edited" for path in sorted(edited)]
    added = {path for home in theirs for path in (out / home).rglob("*") if path.is_file()}
    added -= found.own_files | edited
    found.left += [f"{path}, which belieflab did not write" for path in sorted(added)]


def _remove_if_empty(*folders: Path) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


def _names_any(out: Path, files: Collection[str], ids: Collection[str]) -> bool:
    """Judge results that have no manifest by their text."""
    if REPORT not in files:
        return True  # Only a report lists everyone.
    page = (out / REPORT).read_text(encoding="utf-8", errors="replace")
    text = unescape(re.sub(r"<[^>]*>", " ", page))
    return bool(names.mention_of(ids).search(text))


class _Search:
    """Finds output folders, and tells whether they belong to this data folder or to a copy."""

    def __init__(self, data: Path, also: Sequence[Path]) -> None:
        self.data, self.root = data, Study.around(data).root
        self.remembered = _remembered(data)
        self.named = {place for root in also for place in _outputs_under(root)}
        if self.root:
            self.inside = _outputs_under(self.root)
        else:
            beside = {data.parent / out.name for out, _ in self.remembered}
            self.inside = {data.parent, *beside, *_outputs_under(data.parent / "results")}
            self.inside = set(filter(Path.is_dir, self.inside))

    def folders(self) -> list[Path]:
        remembered = {out.resolve() for out, _ in self.remembered if out.is_dir()}
        return sorted(self.inside | self.named | remembered)

    def missing(self) -> list[Path]:
        """List the folders that are gone, but for those that moved along with the study."""
        here = {place.name for place in self.inside}
        gone = (
            out
            for out, source in self.remembered
            if not out.is_dir() and (source == self.data or out.name not in here)
        )
        return list(dict.fromkeys(gone))

    def reason_to_leave(self, out: Path, manifest: Manifest) -> str | None:
        """Return why nothing may be deleted in an output folder, or None if it is this study's."""
        unmoved = manifest.folder_mark == path_fingerprint(out)
        if unmoved and manifest.data_mark == path_fingerprint(self.data):
            return None
        if not manifest.folder_mark and (out, self.data) in self.remembered:
            return None
        copies = {
            path_fingerprint(source) for _, source in self.remembered if source and source.is_dir()
        }
        if self._in_another_study(out) or (unmoved and manifest.data_mark in copies):
            return "written for another study or another copy of this one: withdraw there too"
        if out in self.named or (out in self.inside and not unmoved):
            return None
        if not manifest.folder_mark and self._wrote_in_format_1():
            return None
        return f"perhaps written for another copy of this study: if not, add --also {out}"

    def _in_another_study(self, out: Path) -> bool:
        return Study.around(out).root not in (None, self.root)

    def _wrote_in_format_1(self) -> bool:
        """Tell whether the outputs that format 1 listed lie in this study, not in another copy."""
        listed = [out for out, source in self.remembered if source is None]
        return not self.inside.isdisjoint(listed) and not any(map(self._in_another_study, listed))


def _outputs_under(root: Path) -> set[Path]:
    return {
        Path(folder).resolve()
        for folder, folders, files in os.walk(root)
        if any(sign in files or sign in folders for sign in _OUTPUT_FILE_NAMES)
    }
