"""The settings of locomotor interception. ``defaults.toml`` explains each."""

from collections.abc import Sequence
from math import hypot, isclose
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from belieflab.configs.errors import UserError
from belieflab.configs.loader import check_magnitudes, load_settings, validate
from belieflab.configs.settings import Count, NonNegative, Positive, Settings, as_list

MOST_STEPS = 300
MOST_GRID_STEPS = 200_000_000
"""Cells times trials times steps. The default grid has under 7 million."""

MotorReading = Literal["sqrt-dt", "printed"]
Sigma = Annotated[NonNegative, Field(le=5)]
Alpha = Annotated[Positive, Field(ge=1e-6, le=10)]
Coordinate = Annotated[float, Field(ge=-100, le=100, strict=True)]
Direction = Annotated[float, Field(ge=-360, le=360, strict=True)]
Speed = Annotated[NonNegative, Field(le=15)]
Gain = Annotated[NonNegative, Field(le=1000)]


def _rising(values: tuple[float, ...]) -> tuple[float, ...]:
    if not values:
        raise ValueError("the list is empty. Give at least one value")
    return tuple(sorted(set(values)))


LevelT = TypeVar("LevelT")
Levels = Annotated[tuple[LevelT, ...], BeforeValidator(as_list), AfterValidator(_rising)]
"""One value or several. They are sorted, and repeats are removed."""


class WalkSettings(Settings):
    walker_speed_m_s: Annotated[Speed, Field(gt=0)]
    walker_heading_deg: Direction
    target_x_m: Coordinate
    target_z_m: Coordinate
    target_speed_m_s: Speed
    target_direction_deg: Direction
    duration_s: Annotated[Positive, Field(le=60)]
    step_s: Annotated[Positive, Field(ge=0.001)]
    reach_m: Positive
    target_position_sd_m: Annotated[NonNegative, Field(le=10)]
    target_velocity_sd_m_s: Annotated[NonNegative, Field(le=10)]

    @property
    def steps(self) -> int:
        return self.steps_in(self.duration_s, "duration_s")

    def steps_in(self, time_s: float, name: str) -> int:
        """Count the steps in a time. Rounding would quietly simulate another time."""
        steps = round(time_s / self.step_s)
        if not isclose(steps * self.step_s, time_s, abs_tol=1e-9):
            raise UserError(
                f"{name} is {time_s:g} s, which is no whole number of steps of {self.step_s:g} s. "
                "Change it, or task.step_s."
            )
        return steps

    def delay_steps(self, delay_s: float, name: str = "noise.delay_s") -> int:
        if delay_s >= self.duration_s:
            raise UserError(
                f"{name} is {delay_s:g} s, but a trial lasts {self.duration_s:g} s. "
                "Give a shorter delay, in seconds."
            )
        return self.steps_in(delay_s, name)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not 5 <= self.steps <= MOST_STEPS:
            raise ValueError(
                f"a trial has {self.steps} steps. Choose duration_s and step_s for 5 to "
                f"{MOST_STEPS}"
            )
        if hypot(self.target_x_m, self.target_z_m) <= self.reach_m:
            raise ValueError("the target starts within reach_m of the walker. Move it further off")
        return self


class NoiseSettings(Settings):
    delay_s: NonNegative
    sigma_o: Sigma
    sigma_m: Sigma
    motor_reading: MotorReading


class Bearing(Settings):
    b: Gain
    k: Gain
    c_m: Annotated[NonNegative, Field(le=100)]


class Effort(Settings):
    alpha: Alpha


class FairContest(Settings):
    velocity_sd_m_s: Annotated[Positive, Field(le=10)]
    shortfall_m: Annotated[NonNegative, Field(le=10)]


class FitSettings(Settings):
    trials: Annotated[Count, Field(ge=10, le=20_000)]
    alphas: Annotated[Levels[Alpha], Field(max_length=50)]


class Examples(Settings):
    trials: Annotated[Count, Field(le=200)]
    delay_s: NonNegative
    sigma_o: Annotated[Levels[Sigma], Field(max_length=5)]
    sigma_m: Sigma


class GridSettings(Settings):
    trials: Annotated[Count, Field(ge=10, le=20_000)]
    delay_s: Annotated[Levels[NonNegative], Field(max_length=6)]
    sigma_o: Annotated[Levels[Sigma], Field(max_length=100)]
    sigma_m: Annotated[Levels[Sigma], Field(max_length=100)]


class LocomotionSettings(Settings):
    seed: Annotated[int, Field(ge=0, strict=True)]
    task: WalkSettings
    noise: NoiseSettings
    cba: Bearing
    ilqg: Effort
    fair: FairContest
    fits: FitSettings
    examples: Examples
    grid: GridSettings

    @model_validator(mode="after")
    def _check(self) -> Self:
        task, grid = self.task, self.grid
        task.delay_steps(self.noise.delay_s)
        task.delay_steps(self.examples.delay_s, "examples.delay_s")
        for delay_s in grid.delay_s:
            task.delay_steps(delay_s, "grid.delay_s")
        steps = len(grid.delay_s) * len(grid.sigma_o) * len(grid.sigma_m) * grid.trials * task.steps
        if steps > MOST_GRID_STEPS:
            raise ValueError(
                f"the grid has {steps:,} steps in all its trials, and the limit is "
                f"{MOST_GRID_STEPS:,}. Use fewer grid.trials or fewer cells"
            )
        return self

    def changed(self, **tables: Any) -> "LocomotionSettings":
        """Return a checked copy, as in ``changed(task={"target_z_m": 4.0}, seed=1)``."""
        values = self.model_dump()
        for name, given in tables.items():
            both = isinstance(given, dict) and isinstance(values.get(name), dict)
            values[name] = values[name] | given if both else given
        check_magnitudes(values, "the changed settings", LocomotionSettings)
        return validate(LocomotionSettings, values, "the changed settings")


def default_locomotion_text() -> str:
    return Path(__file__).with_name("defaults.toml").read_text(encoding="utf-8")


def load_locomotion_settings(
    path: str | Path | None = None, overrides: Sequence[str] = ()
) -> LocomotionSettings:
    """Read and check the settings of locomotor interception.

    Parameters
    ----------
    path
        A TOML file that overrides the defaults, which ``belieflab locomotion --defaults`` prints.
    overrides
        ``KEY=VALUE`` pairs as for ``--set``, which override both.

    Returns
    -------
    LocomotionSettings
        They are frozen. Their method ``changed`` returns a checked copy with other values.

    Examples
    --------
    >>> settings = load_locomotion_settings(overrides=["noise.delay_s=0.2"])
    >>> settings.noise.delay_s, settings.changed(task={"target_z_m": 4.0}).task.target_z_m
    (0.2, 4.0)
    """
    return load_settings(
        LocomotionSettings, "locomotion", path, overrides, default_locomotion_text()
    )
