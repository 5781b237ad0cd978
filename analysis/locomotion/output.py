"""The tables of ``belieflab locomotion``."""

import pandas as pd

from belieflab.analysis.locomotion.comparison import Comparison
from belieflab.analysis.locomotion.fair_contest import FAIR_COLUMNS
from belieflab.analysis.report.standalone import StandaloneOutput

_RATES = ("agent", "delay_s", "sigma_o", "sigma_m", "success_rate")
OUTPUT = StandaloneOutput(
    "locomotion",
    {
        "success.csv": _RATES,
        "success_other_reading.csv": (*_RATES, "motor_reading"),
        "recovery.csv": ("alpha", "b", "k", "alpha_recovered"),
        "fair_contest.csv": FAIR_COLUMNS,
    },
)


def tables_of(comparison: Comparison) -> list[pd.DataFrame]:
    other = comparison.other.rates.assign(motor_reading=comparison.other.motor_reading)
    return [comparison.success, other, comparison.recovery, comparison.fair]
