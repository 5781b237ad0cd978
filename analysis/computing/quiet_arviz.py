"""ArviZ without PyMC, which an analysis whose fits are all cached need not load."""

import warnings
from tempfile import TemporaryDirectory

import platformdirs

# On import, ArviZ notes in the user's cache folder that it has shown its notice of the day, and
# fails if that folder cannot be written, or if two workers write there at once.
_user_cache_dir = platformdirs.user_cache_dir
with warnings.catch_warnings(), TemporaryDirectory() as _folder:
    warnings.filterwarnings("ignore", category=FutureWarning, module="arviz")
    platformdirs.user_cache_dir = lambda *_, **__: _folder
    try:
        import arviz as az
    finally:
        platformdirs.user_cache_dir = _user_cache_dir

__all__ = ["az"]
