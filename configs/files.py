"""Reading the files that users write."""

from pathlib import Path

from bs4.dammit import UnicodeDammit

from belieflab.configs.errors import UserError

MEGABYTE = 1_000_000


def check_size(path: Path, limit_mb: int) -> None:
    """Refuse a file that is missing or too large, without reading it."""
    if not path.is_file():
        raise UserError(f"There is no file {path}. Check the name and the folder.")
    size_mb = path.stat().st_size / MEGABYTE
    if size_mb > limit_mb:
        raise UserError(f"{path} has {size_mb:.1f} MB, over the limit of {limit_mb} MB.")


def read_text(path: Path) -> str:
    """Read a text file as editors and spreadsheets save it."""
    content = path.read_bytes()
    if not content:
        return ""  # UnicodeDammit would log that it could not be decoded.
    return UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
