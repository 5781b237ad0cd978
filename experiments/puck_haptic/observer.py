"""A simulated person who pushes a real puck (Neupärtl 2022, section 7.2.5).

Their action is an impulse, m √(2 μ g x0) at the middle distance under their belief m. The puck's
true mass turns it into a speed.
"""

from typing import Annotated

from pydantic import Field

from belieflab.configs.settings import Positive
from belieflab.experiments.puck_haptic.protocol import PuckHapticProtocol
from belieflab.experiments.puck_haptic.records import HapticStimulus, Push
from belieflab.experiments.puck_shared.shooter import (
    Shooter,
    ShooterTraits,
    draw_shooter_parameters,
)
from belieflab.physics.sliding import speed_to_reach
from belieflab.records.random_stream import RandomStream


class HapticTraits(ShooterTraits):
    sigma_belief: Annotated[float, Field(ge=0, le=2)] = 0.12
    friction: Annotated[Positive, Field(ge=0.05, le=0.4)] = 0.2
    push_m: Annotated[Positive, Field(ge=0.05, le=0.4)] | None = None


class HapticObserver(Shooter):
    mass_kg: float
    """The belief about the puck in their hand."""
    friction: float
    """The table's, which they know."""
    push_m: float
    """How far their hand goes with the puck."""

    def respond(self, phase: str, stimulus: HapticStimulus, random: RandomStream) -> Push:
        speed_m_s = speed_to_reach(self.middle_distance_m, self.friction, stimulus.gravity_m_s2)
        impulse_n_s = self.act(self.mass_kg * speed_m_s, stimulus.distance_m, random)
        return Push(
            release_speed_m_s=impulse_n_s / stimulus.mass_kg,
            friction=self.friction,
            rt_s=random.log_normal(0.8, 0.25),
        )


def draw_observer(
    traits: HapticTraits, protocol: PuckHapticProtocol, mass_kg: float, random: RandomStream
) -> HapticObserver:
    """Draw one person, who has lifted the puck and so knows roughly what it weighs."""
    return HapticObserver(
        mass_kg=traits.mass_kg or random.stream("heft").log_normal(mass_kg, traits.sigma_belief),
        friction=traits.friction,
        push_m=traits.push_m or random.stream("push").uniform(0.12, 0.3),
        **draw_shooter_parameters(traits, protocol.distance_m, 0.12, random),
    )
