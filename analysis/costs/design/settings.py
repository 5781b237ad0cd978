"""The settings of the design maps. ``defaults.toml`` explains each."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from belieflab.configs.loader import load_settings
from belieflab.configs.settings import Count, Positive, Range, Settings, as_list

_MOST_COSTS, _MOST_TRIALS = 8, 1_000_000
Sigma = Annotated[Positive, Field(le=1.5)]
_SEVERAL = Field(min_length=1, max_length=_MOST_COSTS), BeforeValidator(as_list)


class DesignSettings(Settings):
    alpha: Annotated[tuple[Annotated[Positive, Field(ge=0.05, le=10)], ...], *_SEVERAL]
    beta: Annotated[tuple[Annotated[Positive, Field(le=1)], ...], *_SEVERAL]
    targets: Range
    noise_range: Range
    sigma_p: Sigma
    sigma_a: Sigma
    participants: Count
    trials: Count
    seed: Annotated[int, Field(ge=0)]

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if len({len(self.alpha), len(self.beta)} - {1}) > 1:
            raise ValueError("alpha and beta need as many values as each other, or a single one")
        if not self.noise_range[0] < self.noise_range[1] <= 1.5:
            raise ValueError("noise_range needs two different ends, of at most 1.5")
        if self.participants * self.trials * len(self.costs) > _MOST_TRIALS:
            raise ValueError(f"that is more than the limit of {_MOST_TRIALS:,} simulated trials")
        return self

    @property
    def costs(self) -> list[tuple[float, float]]:
        count = max(len(self.alpha), len(self.beta))
        alpha, beta = (own * (count // len(own)) for own in (self.alpha, self.beta))
        return list(dict.fromkeys(zip(alpha, beta, strict=True)))


def default_design_text() -> str:
    return Path(__file__).with_name("defaults.toml").read_text(encoding="utf-8")


def load_design_settings(
    path: str | Path | None = None, overrides: Sequence[str] = ()
) -> DesignSettings:
    """Read the settings: the defaults, then a file, then ``KEY=VALUE`` pairs."""
    return load_settings(DesignSettings, "design", path, overrides, default_design_text())
