"""The one error that a user is meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(ValueError):
    """A problem that the user can correct. Its message gives the cause and the remedy.

    Parameters
    ----------
    message
        The cause, and then the remedy. It is shown without a traceback.

    Examples
    --------
    >>> str(UserError("The screen is too slow. Use one with 120 Hz."))
    'The screen is too slow. Use one with 120 Hz.'
    """


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence with the known name nearest to a wrong one, or with all of them."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    return f"Choose from: {', '.join(by_folded.values())}."
