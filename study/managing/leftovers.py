"""Finding a lab's own files that name a participant. They are listed, and never touched."""

import os
import re
import zipfile
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from belieflab.configs.files import MEGABYTE, read_text
from belieflab.records import names

SEARCH_LIMIT_MB = 50
_NOT_DATA = (".toml", ".png", ".jpg", ".jpeg", ".wav", ".pyc")
_PACKED = (".gz", ".xz", ".7z", ".rar", ".rds", ".rdata", ".mat", ".pdf", ".parquet")


def files_that_name(
    mention: re.Pattern[str], roots: Sequence[Path], ours: Collection[Path]
) -> list[str]:
    """Describe what has the person in its name or its text, and what could not be searched."""
    found = {}
    for root in dict.fromkeys(root.resolve() for root in roots):
        for path in _files(root, ours):
            parts = path.relative_to(root).parts
            if mention.search("/".join(parts)):
                found[path] = f"{path}, which is named after them"
            elif path.suffix.lower() not in _NOT_DATA and (verdict := _search(path, mention)):
                found[path] = f"{path}, which {verdict}"
    return list(found.values())


def _files(root: Path, ours: Collection[Path]) -> Iterator[Path]:
    for folder, below, files in os.walk(root):
        for listed in (below, files):
            paths = (Path(folder, name) for name in sorted(listed))
            listed[:] = [p.name for p in paths if p not in ours and not names.is_hidden_file(p)]
        if "pyvenv.cfg" in files:  # An installed Python.
            below.clear()
        else:
            yield from (Path(folder, name) for name in files if Path(folder, name).is_file())


def _search(path: Path, mention: re.Pattern[str]) -> str | None:
    limit = SEARCH_LIMIT_MB * MEGABYTE
    try:
        if path.stat().st_size > limit or path.suffix.lower() in _PACKED:
            return "could not be searched"
        if not zipfile.is_zipfile(path):
            return "names them" if mention.search(read_text(path)) else None
        with zipfile.ZipFile(path) as archive:  # Workbooks and documents are such archives too.
            if sum(member.file_size for member in archive.infolist()) > limit:
                return "could not be searched"
            texts = (
                f"{name} {archive.read(name).decode('latin-1')}" for name in archive.namelist()
            )
            return "names them" if any(map(mention.search, texts)) else None
    except (OSError, zipfile.BadZipFile, RuntimeError):
        return "could not be searched"
