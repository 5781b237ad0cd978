"""Questions to the user, where there is one."""

import sys


def can_ask() -> bool:
    """Tell whether someone sits at the terminal. A script gets a refusal that names an option."""
    return bool(sys.stdin and sys.stdin.isatty())
