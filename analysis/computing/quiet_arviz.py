"""ArviZ without PyMC, which an analysis whose fits are all cached need not load."""

import warnings
from tempfile import TemporaryDirectory
from unittest.mock import patch

# On import, ArviZ notes in the user's cache folder that it has shown its notice of the day, and
# fails if that folder cannot be written, or if two workers write there at once.
with (
    warnings.catch_warnings(),
    TemporaryDirectory() as _folder,
    patch("platformdirs.user_cache_dir", lambda *_, **__: _folder),
):
    warnings.filterwarnings("ignore", category=FutureWarning, module="arviz")
    import arviz as az

__all__ = ["az"]
