"""PyMC and its companions, imported without notices that users can do nothing about."""

import logging
import warnings

from belieflab.analysis.computing.quiet_arviz import az

# We compile with numba, so the warnings about a missing C++ compiler do not apply.
logging.getLogger("pytensor.configdefaults").addFilter(lambda record: "g++" not in str(record.msg))

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", category=FutureWarning, module="arviz")
    import nutpie
    import pymc as pm
    import pytensor
    import pytensor.tensor as pt

__all__ = ["az", "nutpie", "pm", "pt", "pytensor"]
