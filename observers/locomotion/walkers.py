"""The walkers of single walks: those that the task simulates, and that the analysis fits.

All kinds feel their own heading φ and turning rate φ̇ at once, and see the target a delay late
and with noise. They differ only in the command u:

    stride's direction = φ + sway + jitter
    φ' = φ + dt φ̇        φ̇' = φ̇ + dt u + √dt (σm u v + σ_steer v')        v, v' ~ Normal(0, 1)

    cba:    u = -b φ̇ + k ψ̇ (D + c), from the seen values; a hidden target gives no ψ̇
    lead:   u = -b φ̇ + k (aim - φ), with  aim = ψ + lead_gain × seen crossing speed / own speed
    ilqg:   u = -L₁ (φ - heading to the believed meeting place) - L₂ φ̇, as in `replanning`

Arrays hold many walks along their last axis. Angles run from +z (ahead) toward +x (right).
"""

from collections.abc import Callable
from math import exp, pi, sqrt
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from belieflab.configs.settings import NonNegative, Positive, Settings
from belieflab.observers.locomotion.replanning import gains_at, meeting_course, steering_gains
from belieflab.observers.locomotion.system import Array, dot, matvec, outer, transform_covariance

STEP_S = 0.1
C_M = 1.0
BEARING_SD_RAD = 0.05
"""Of one step's sight of the target's direction."""
RATE_FLOOR_RAD_S = 0.05
"""Weber's law fails under this bearing rate: a constant bearing is not seen without error."""
LEAST_JITTER_RAD = 0.004
"""Every stride has this much beside its own. Steps of 0.1 s cannot follow a smooth path to under
half a millimetre, and without a floor that misfit would rule the likelihood."""
FIRST_PLACE_SD_M, FIRST_VELOCITY_SD_M_S = 0.3, 0.6
"""iLQG's first belief is around the place where the target appears, and around no motion."""
FIRST_TURNING_S = 0.25
"""A walk begins with as much turning as the steering noise gives in this time."""

# What there is to see at one step. The toward-vector is the line of sight, of length 1.
SEEN, TARGET_X, TARGET_Z, TOWARD_X, TOWARD_Z, DISTANCE, BEARING, BEARING_RATE, CROSSING = range(9)

Sigma = Annotated[NonNegative, Field(le=3)]
Steering = Callable[[Array, float, Array, Array, Array], Array]
"""From the delayed sight, whether it has begun, and the place, heading and turning rate, to u."""


class Walker(Settings):
    """A walker's true parameters. Each agent ignores the others'."""

    agent: Literal["cba", "lead", "ilqg"]
    delay_s: Annotated[NonNegative, Field(le=1)]
    sigma_o: Annotated[Sigma, Field(ge=0.001)]
    sigma_m: Sigma
    sigma_steer: Sigma
    jitter_rad: Annotated[NonNegative, Field(le=0.5)]
    sway_rad: Annotated[NonNegative, Field(le=0.5)] = 0.0
    stride_hz: Annotated[Positive, Field(le=3)] = 0.9
    sway_s: Positive = 3.0
    """How long the head's sway keeps its phase and size."""
    b: Annotated[NonNegative, Field(lt=2 / STEP_S)] = 7.75
    k: Annotated[NonNegative, Field(le=100)] = 6.0
    smoothing_s: Annotated[NonNegative, Field(le=100)] = 0.0
    """A walker by sight may smooth what it sees, and keep it while the target is hidden."""
    memory_s: Annotated[NonNegative, Field(le=100)] = 0.0
    pursuit: Annotated[NonNegative, Field(le=100)] = 0.0
    lead_gain: Annotated[NonNegative, Field(le=100)] = 1.0
    alpha: Annotated[Positive, Field(ge=1e-8, le=100)] = 0.001
    shortfall_m: Annotated[NonNegative, Field(le=100)] = 0.2
    expected_change_m_s: Annotated[NonNegative, Field(le=100)] = 0.15
    """The SD by which iLQG expects the target's velocity to change in a second."""


def sight_of(
    place_m: Array, velocity_m_s: Array, target_m: Array, target_velocity_m_s: Array, seen: Array
) -> Array:
    """Return what there is to see, without noise. All but ``seen`` have x and z first."""
    offset_m = target_m - place_m
    distance_m = np.maximum(np.hypot(*offset_m), 1e-6)
    toward = offset_m / distance_m
    across = np.array([toward[1], -toward[0]])
    crossing_m_s = dot(across, target_velocity_m_s)
    rate = (crossing_m_s - dot(across, velocity_m_s)) / distance_m
    return np.array([seen, *target_m, *toward, distance_m, np.arctan2(*toward), rate, crossing_m_s])


def walk(
    walker: Walker,
    target_m: Array,
    seen: Array,
    speeds_m_s: Array,
    first_heading_rad: Array,
    random: np.random.Generator,
) -> Array:
    """Return the places of walks from the origin, as (steps + 1, 2, walks), like ``target_m``.

    ``seen`` and ``speeds_m_s`` are (steps, walks).
    """
    steps, count = seen.shape
    agents = {"cba": _by_bearing, "lead": _by_lead, "ilqg": _by_belief}
    steer = agents[walker.agent](walker, speeds_m_s, random)
    heading = first_heading_rad
    turning: Array = random.normal(0, walker.sigma_steer * sqrt(FIRST_TURNING_S), (count,))
    jitter_rad = np.hypot(walker.jitter_rad, LEAST_JITTER_RAD)
    wobbles = _sway(walker, steps, count, random) + random.normal(0, jitter_rad, seen.shape)
    target_velocity = np.diff(target_m, axis=0) / STEP_S
    places, sights = [np.zeros((2, count))], []
    for now in range(steps):
        direction = heading + wobbles[now]
        velocity = speeds_m_s[now] * np.array([np.sin(direction), np.cos(direction)])
        sights.append(
            sight_of(places[now], velocity, target_m[now], target_velocity[now], seen[now])
        )
        sight, begun = _delayed(sights, walker.delay_s)
        command = steer(sight, begun, places[now], heading, turning)
        noise = np.hypot(walker.sigma_m * command, walker.sigma_steer) * random.normal(size=count)
        heading = heading + STEP_S * turning
        turning = turning + STEP_S * command + sqrt(STEP_S) * noise
        places.append(places[now] + STEP_S * velocity)
    return np.array(places)


def _delayed(sights: list[Array], delay_s: float) -> tuple[Array, float]:
    """Return the sight of a delay ago, and how far the first sight has arrived, from 0 to 1."""
    then = len(sights) - 1 - delay_s / STEP_S
    earlier, share = int(max(then, 0)), max(then, 0) % 1
    sight = (1 - share) * sights[earlier] + share * sights[min(earlier + 1, len(sights) - 1)]
    begun = min(max(then + 1, 0), 1)
    sight[SEEN] *= begun
    return sight, begun


def _sway(walker: Walker, steps: int, count: int, random: np.random.Generator) -> Array:
    """Return a noisy oscillation at the rate of the strides."""
    pushes = random.normal(0, walker.sway_rad, (steps, count, 2)) @ np.array([1, 1j])
    kept = exp(-STEP_S / walker.sway_s)
    turn = kept * np.exp(2j * pi * walker.stride_hz * STEP_S)
    phasors = [pushes[0]]
    for push in pushes[1:]:
        phasors.append(turn * phasors[-1] + sqrt(1 - kept**2) * push)
    return np.real(phasors)


def _renewed_and_forgotten(walker: Walker) -> list[float]:
    """Return the shares of a percept that one step replaces, with the target seen and hidden."""
    return [1 - exp(-STEP_S / own) if own else 1.0 for own in (walker.smoothing_s, walker.memory_s)]


def _by_bearing(walker: Walker, speeds_m_s: Array, random: np.random.Generator) -> Steering:
    percept = np.zeros(speeds_m_s.shape[1])
    renewed, forgotten = _renewed_and_forgotten(walker)

    def steer(sight: Array, _: float, __: Array, heading: Array, turning: Array) -> Array:
        rate_sd = walker.sigma_o * np.hypot(sight[BEARING_RATE], RATE_FLOOR_RAD_S)
        rate = random.normal(sight[BEARING_RATE], rate_sd)
        distance_m = random.normal(sight[DISTANCE], walker.sigma_o * sight[DISTANCE])
        change = renewed * (rate * (distance_m + C_M) - percept)
        percept[:] += sight[SEEN] * change - (1 - sight[SEEN]) * forgotten * percept
        toward = walker.pursuit * sight[SEEN] * (sight[BEARING] - heading)
        return -walker.b * turning + walker.k * percept + toward

    return steer


def _by_lead(walker: Walker, speeds_m_s: Array, random: np.random.Generator) -> Steering:
    """The aim is a direction. While the target is hidden, it fades into the heading."""
    aim, speed_m_s = np.full(speeds_m_s.shape[1], np.nan), speeds_m_s.mean(axis=0)
    renewed, forgotten = _renewed_and_forgotten(walker)

    def steer(sight: Array, _: float, __: Array, heading: Array, turning: Array) -> Array:
        if np.isnan(aim).all():
            aim[:] = heading
        lead = walker.lead_gain * sight[CROSSING] / speed_m_s
        change = renewed * (sight[BEARING] + random.normal(lead, walker.sigma_o * abs(lead)) - aim)
        aim[:] += sight[SEEN] * change + (1 - sight[SEEN]) * forgotten * (heading - aim)
        return -walker.b * turning + walker.k * (aim - heading)

    return steer


def _by_belief(walker: Walker, speeds_m_s: Array, random: np.random.Generator) -> Steering:
    """The belief is about the target's place and velocity a delay ago, from a Kalman filter.

    As in iLQG, the gains are the nominal ones: for the belief that sight without noise gives.
    """
    count, speed_m_s = speeds_m_s.shape[1], speeds_m_s.mean(axis=0)
    costs = (walker.alpha, walker.shortfall_m, walker.sigma_m)
    (gains,) = steering_gains(*costs, float(speed_m_s.mean()), STEP_S)
    moving = (np.eye(4) + STEP_S * np.eye(4, k=2))[..., None]
    changing = np.diag([0, 0, 1, 1])[..., None] * walker.expected_change_m_s**2 * STEP_S
    first = np.diag(np.repeat([FIRST_PLACE_SD_M, FIRST_VELOCITY_SD_M_S], 2) ** 2)
    belief, spread = np.full((4, count), np.nan), np.repeat(first[..., None], count, axis=-1)

    nominal = belief.copy()

    def steer(sight: Array, begun: float, place_m: Array, heading: Array, turning: Array) -> Array:
        target_m, toward = sight[[TARGET_X, TARGET_Z]], sight[[TOWARD_X, TOWARD_Z]]
        across, none = np.array([toward[1], -toward[0]]), np.zeros((2, count))
        if np.isnan(belief).all():
            belief[:] = nominal[:] = [*target_m, *none]
        rate_sd = walker.sigma_o * np.hypot(sight[BEARING_RATE], RATE_FLOOR_RAD_S)
        # The bearing, the distance and the bearing's rate, each turned into metres.
        for row, signal, sd in (
            (np.vstack([across, none]), dot(across, target_m), BEARING_SD_RAD),
            (np.vstack([toward, none]), dot(toward, target_m), walker.sigma_o),
            (np.vstack([none, across]), sight[CROSSING], rate_sd),
        ):
            variance = (sd * sight[DISTANCE]) ** 2 / np.maximum(sight[SEEN], 1e-30)
            shared = matvec(spread, row)
            gain = shared / (dot(row, shared) + variance)
            belief[:] += gain * (random.normal(signal, np.sqrt(variance)) - dot(row, belief))
            nominal[:] += gain * (signal - dot(row, nominal))
            spread[:] -= outer(gain, shared)
        (course, _), (_, to_go_s) = (
            meeting_course(own[:2] + walker.delay_s * own[2:] - place_m, own[2:], speed_m_s)
            for own in (belief, nominal)
        )
        stiffness, damping = gains_at(gains, to_go_s, STEP_S)
        belief[:], nominal[:] = matvec(moving, belief), matvec(moving, nominal)
        spread[:] = transform_covariance(moving, spread) + changing
        return begun * stiffness * (course - heading) - damping * turning

    return steer
