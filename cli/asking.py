"""Whether a command can ask the user a question."""

import sys


def can_ask() -> bool:
    """Tell whether input comes from a terminal. If not, an error names the option to add."""
    return bool(sys.stdin and sys.stdin.isatty())
