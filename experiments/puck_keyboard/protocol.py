"""The protocol of keyboard puck sliding. ``protocol.toml`` explains each setting."""

from itertools import product
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from belieflab.configs.errors import suggest
from belieflab.configs.protocol import Cell, Protocol
from belieflab.configs.settings import (
    Count,
    Name,
    NonNegative,
    Positive,
    Range,
    Settings,
    Whole,
    check_phase_names,
)


class Physics(Settings):
    force_n: Positive
    friction: Positive
    gravity_m_s2: Positive


class RinkLayout(Settings):
    height_m: Positive
    puck_radius_m: Positive
    rings: Annotated[Count, Field(le=20)]
    ring_width_m: Positive


class ShotTiming(Settings):
    black_s: NonNegative
    score_s: NonNegative
    min_press_s: NonNegative
    max_press_s: Positive


class Collisions(Settings):
    speed_m_s: Range
    min_exit_speed_m_s: NonNegative
    approach_s: Positive
    depart_s: Positive
    gap_s: NonNegative


class Counterbalance(Settings):
    masses: bool
    order: bool


class Puck(Settings):
    design: Literal["plain", "dots", "diamond", "rings"]
    colour: Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]


class PuckPhase(Settings):
    name: Name
    pucks: Annotated[tuple[Name, ...], Field(min_length=1, max_length=20)]
    trials: Annotated[int, Field(ge=0, le=10_000, strict=True)]
    feedback: bool
    switch_every: Count = 4
    collide_with: Annotated[tuple[Name, ...], Field(max_length=20)] = ()
    collisions_each: Annotated[int, Field(ge=0, le=100, strict=True)] = 12
    instructions: Annotated[str, Field(max_length=700)] = ""


class PuckKeyboardProtocol(Protocol):
    replaced_whole = ("conditions",)
    label_settings = ("pucks", "collide_with", "design", "colour")

    experiment: Literal["puck-keyboard"]
    display: Literal["screen"]
    distance_m: Range
    break_every: Whole
    physics: Physics
    scene: RinkLayout
    timing: ShotTiming
    collisions: Collisions
    counterbalance: Counterbalance
    pucks: dict[Name, Puck]
    conditions: Annotated[dict[Name, dict[Name, Positive]], Field(min_length=1, max_length=50)]
    phases: Annotated[tuple[PuckPhase, ...], Field(min_length=1, max_length=50)]

    @property
    def target_y_m(self) -> float:
        """The target's height above the screen's centre: none, unless far pucks need the room."""
        lowest_m = -self.scene.height_m / 2 + 3 * self.scene.puck_radius_m
        return max(0.0, lowest_m + self.distance_m[1])

    @property
    def alternating_pucks(self) -> tuple[str, ...]:
        """The pucks that counterbalancing rotates: those of the first phase that has several."""
        return next((phase.pucks for phase in self.phases if len(phase.pucks) > 1), ())

    def remarks(self) -> list[str]:
        return [
            f"Phase '{phase.name}' ends before all its pucks have had a turn: see switch_every."
            for phase in self.phases
            if 0 < phase.trials <= phase.switch_every * (len(phase.pucks) - 1)
        ]

    def cells(self) -> list[Cell]:
        turns = range(max(1, len(self.alternating_pucks)))
        factors = [name for name, wanted in self.counterbalance if wanted]
        return [
            Cell(condition=condition, counterbalance=dict(zip(factors, rotation, strict=True)))
            for condition in self.conditions
            for rotation in product(turns, repeat=len(factors))
        ]

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        check_phase_names(phase.name for phase in self.phases)
        uses = {f"phases.{p.name}": (*p.pucks, *p.collide_with) for p in self.phases}
        uses |= {f"conditions.{name}": tuple(masses) for name, masses in self.conditions.items()}
        for place, pucks in uses.items():
            for puck in pucks:
                if puck not in self.pucks:
                    raise ValueError(
                        f"{place}: there is no puck '{puck}' under [pucks]. "
                        + suggest(puck, self.pucks)
                    )
                if pucks.count(puck) > 1:
                    raise ValueError(f"{place}: the puck '{puck}' is listed twice")
        return self

    @model_validator(mode="after")
    def _check_masses(self) -> Self:
        needs = {
            puck: f"moves in phase '{phase.name}'"
            for phase in self.phases
            if phase.feedback or phase.collide_with
            for puck in (*phase.pucks, *phase.collide_with)
        }
        if self.counterbalance.masses:
            needs = dict.fromkeys(self.alternating_pucks, "is counterbalanced") | needs
        for (condition, masses), (puck, why) in product(self.conditions.items(), needs.items()):
            if puck not in masses:
                raise ValueError(
                    f"conditions.{condition} gives no mass for the puck '{puck}', which {why}"
                )
        return self

    @model_validator(mode="after")
    def _check_fit(self) -> Self:
        if not any(phase.trials for phase in self.phases):
            raise ValueError("no phase has any trials")
        if self.timing.min_press_s >= self.timing.max_press_s:
            raise ValueError("timing.min_press_s must be less than timing.max_press_s")
        height_m = self.scene.height_m
        if self.target_y_m + self.scene.rings * self.scene.ring_width_m > height_m / 2:
            raise ValueError(
                f"the target and a puck {self.distance_m[1]:g} m from it do not fit into a scene "
                f"{height_m:g} m high. Raise scene.height_m or shorten distance_m"
            )
        return self
