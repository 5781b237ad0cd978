"""PyMC and its companions, imported without notices that users can do nothing about."""

import logging
import warnings
from tempfile import TemporaryDirectory
from unittest.mock import patch

# We compile with numba, so the warnings about a missing C++ compiler do not apply.
logging.getLogger("pytensor.configdefaults").addFilter(lambda record: "g++" not in str(record.msg))

# On import, ArviZ notes in the user's cache folder that it has shown its notice of the day, and
# fails if that folder cannot be written, or if two workers write there at once.
with (
    warnings.catch_warnings(),
    TemporaryDirectory() as _folder,
    patch("platformdirs.user_cache_dir", lambda *_, **__: _folder),
):
    warnings.filterwarnings("ignore", category=FutureWarning, module="arviz")
    import arviz as az
    import nutpie
    import pyarrow  # type: ignore[import-untyped]
    import pymc as pm
    import pytensor
    import pytensor.tensor as pt
    from pymc.blocking import RaveledVars
    from pymc.step_methods.arraystep import ArrayStep

__all__ = ["ArrayStep", "RaveledVars", "az", "nutpie", "pm", "pt", "pyarrow", "pytensor"]
