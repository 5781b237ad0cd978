"""How a simulated person sees speed. One seed and one ID give the same person in both tasks."""

from typing import Annotated

from pydantic import Field

from belieflab.configs.settings import NonNegative, Positive, Settings
from belieflab.observers.speed import USUAL_PERCEPTION, Perception
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import Record

DEMO_COHORT = ({"prior_flat_deg_s": 7}, {"prior_flat_deg_s": 45})
# How much people differ, as the SD of each parameter's logarithm.
_SPREAD = {
    "prior_exponent": 0.15,
    "prior_flat_deg_s": 0.4,
    "sigma": 0.15,
    "contrast_exponent": 0.25,
}
_Exponent = Annotated[float, Field(ge=-1, le=1)]


class PerceptionTraits(Settings):
    """What ``--observer`` can fix. What it leaves open is drawn for each person, or is usual."""

    prior_exponent: Annotated[NonNegative, Field(le=10)] | None = None
    prior_knee_deg_s: Annotated[Positive, Field(ge=0.03, le=10)] | None = None
    prior_flat_deg_s: Annotated[Positive, Field(le=1000)] | None = None
    sigma: Annotated[Positive, Field(ge=0.05, le=0.6)] | None = None
    contrast_exponent: _Exponent | None = None
    contrast_curvature: Annotated[float, Field(ge=-0.2, le=0.2)] | None = None
    speed_exponent: _Exponent | None = None
    lapse: Annotated[NonNegative, Field(le=1)] = 0.01

    def draw_perception(self, random: RandomStream) -> Perception:
        """Draw one person near the usual one."""
        drawn = {
            name: random.stream(name).log_normal(usual, _SPREAD.get(name, 0.0))
            for name, usual in USUAL_PERCEPTION._asdict().items()
        }
        return Perception(**drawn | self.model_dump(include=set(drawn), exclude_none=True))


class SpeedPerceiver(Record):
    prior_exponent: float
    prior_knee_deg_s: float
    prior_flat_deg_s: float
    sigma: float
    contrast_exponent: float
    contrast_curvature: float
    speed_exponent: float
    lapse: float

    @property
    def perception(self) -> Perception:
        return Perception(*(getattr(self, name) for name in Perception._fields))
