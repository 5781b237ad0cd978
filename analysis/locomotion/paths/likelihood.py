"""The log density of whole walks, with percepts, beliefs and commands integrated out.

These are the equations of ``observers.locomotion.walkers``, applied to a Gaussian over all that is
unseen. The path so far fixes what there was to see, which leaves the equations linear but for two
things. Noise that grows with its signal keeps only its variance. And iLQG's course is linearised
around the belief that we expect the walker to have.

Each kernel takes rows of parameters, and returns a value for each row and walk. It is conditional
on the strides' lengths and on the first stride's direction.
"""

from math import atan2, cos, exp, pi, sin, sqrt

import numpy as np

from belieflab.analysis.grid import Array
from belieflab.analysis.locomotion.paths.gaussian import (
    MEAN,
    Gaussian,
    Terms,
    add,
    clear,
    gaussian,
    inlined,
    kernel,
    observe,
    perceive,
    rotate,
)
from belieflab.analysis.locomotion.paths.steps import IN_WALK, SLOWEST_M_S, SPEED, USUAL_SPEED, X, Z
from belieflab.observers.locomotion.replanning import (
    LEAST_CLOSING_M_S,
    LEAST_DISTANCE_M,
    MOST_LEAD_SINE,
)
from belieflab.observers.locomotion.walkers import (
    BEARING,
    BEARING_RATE,
    BEARING_SD_RAD,
    C_M,
    CROSSING,
    DISTANCE,
    FIRST_PLACE_SD_M,
    FIRST_TURNING_S,
    FIRST_VELOCITY_SD_M_S,
    LEAST_JITTER_RAD,
    RATE_FLOOR_RAD_S,
    SEEN,
    STEP_S,
    TARGET_X,
    TARGET_Z,
    TOWARD_X,
    TOWARD_Z,
)

# The columns of a row of parameters: those of every walker, and then the agent's own.
_NOISES = ("sigma_o", "sigma_m", "sigma_steer", "jitter_rad")
SHARED = ("delay_s", *_NOISES, "sway_rad", "stride_hz", "sway_s")
BY_BEARING = (*SHARED, "b", "k", "pursuit", "smoothing_s", "memory_s")
BY_LEAD = (*SHARED, "b", "k", "lead_gain", "smoothing_s", "memory_s")
BY_BELIEF = (*SHARED, "expected_change_m_s", "alpha", "shortfall_m")
_DELAY, _SIGMA_O, _SIGMA_M, _SIGMA_STEER, _JITTER, _SWAY, _STRIDE, _SWAY_S, _OWN = range(9)

# The unseen quantities: what is in the walker's mind, then heading and turning rate, then any sway.
_PERCEPT = 0
_X, _Z, _VX, _VZ = _BELIEF = (0, 1, 2, 3)


@kernel
def by_bearing(rows: Array, directions: Array, steps: Array) -> Array:
    """Constant bearing, whose percept of ψ̇ (D + c) may be smoothed, and kept for a while."""
    result, sight = np.zeros((len(rows), len(steps))), np.empty(CROSSING + 1)
    # Each size has its own call, so that the compiler can unroll the loops over it.
    steady, swaying = gaussian(3), gaussian(5)
    for r in range(len(rows)):
        for w in range(len(steps)):
            if rows[r, _SWAY] > 0:
                result[r, w] = _by_bearing(swaying, sight, rows[r], directions[w], steps[w])
            else:
                result[r, w] = _by_bearing(steady, sight, rows[r], directions[w], steps[w])
    return result


@kernel
def by_lead(rows: Array, directions: Array, steps: Array) -> Array:
    """Heading in front of the target, by an angle that follows its seen speed."""
    result, sight = np.zeros((len(rows), len(steps))), np.empty(CROSSING + 1)
    for r in range(len(rows)):
        state = gaussian(5 if rows[r, _SWAY] > 0 else 3)
        for w in range(len(steps)):
            result[r, w] = _by_lead(state, sight, rows[r], directions[w], steps[w])
    return result


@kernel
def by_belief(rows: Array, gains: Array, directions: Array, steps: Array) -> Array:
    """iLQG, with each row's ``steering_gains``."""
    result, sight = np.zeros((len(rows), len(steps))), np.empty(CROSSING + 1)
    steady, swaying, own = gaussian(6), gaussian(8), gaussian(4)
    for r in range(len(rows)):
        for w in range(len(steps)):
            row, seen, walk = rows[r], directions[w], steps[w]
            if row[_SWAY] > 0:
                result[r, w] = _by_belief(swaying, own, sight, row, gains[r], seen, walk)
            else:
                result[r, w] = _by_belief(steady, own, sight, row, gains[r], seen, walk)
    return result


@inlined
def _by_bearing(state: Gaussian, sight: Array, row: Array, directions: Array, walk: Array) -> float:
    b, k, pursuit = row[_OWN], row[_OWN + 1], row[_OWN + 2]
    renewed, forgotten = 1 - exp(-STEP_S / row[_OWN + 3]), 1 - exp(-STEP_S / row[_OWN + 4])
    weber, swing = row[_SIGMA_O] ** 2, _swing(row)
    heading, turning, total, started = 1, 2, 0.0, False
    _begin(state, heading, row)
    for now in range(len(walk)):
        if not walk[now, IN_WALK]:
            break
        moving = walk[now, SPEED] >= SLOWEST_M_S
        if moving:
            total += started * _stride(state, heading, row, directions[now])
            started = True

        _look(walk, now, row[_DELAY], sight)
        rate, distance, seen = sight[BEARING_RATE], sight[DISTANCE], sight[SEEN]
        signal = rate * (distance + C_M)
        rate_square = rate**2 + weber * (rate**2 + RATE_FLOOR_RAD_S**2)
        variance = rate_square * ((distance + C_M) ** 2 + weber * distance**2) - signal**2
        new, lost = seen * renewed, ((_PERCEPT, -seen * renewed - (1 - seen) * forgotten),)
        add(state, ((_PERCEPT, 1.0),), new * signal, lost, new**2 * variance, 0.0)

        if moving:
            command = ((turning, -b), (_PERCEPT, k), (heading, -pursuit * seen))
            _steer(state, heading, row, swing, pursuit * seen * sight[BEARING], command)
    return total


@inlined
def _by_lead(state: Gaussian, sight: Array, row: Array, directions: Array, walk: Array) -> float:
    b, k, lead_gain = row[_OWN], row[_OWN + 1], row[_OWN + 2]
    renewed, forgotten = 1 - exp(-STEP_S / row[_OWN + 3]), 1 - exp(-STEP_S / row[_OWN + 4])
    aim, heading, turning, total, started, swing = _PERCEPT, 1, 2, 0.0, False, _swing(row)
    _begin(state, heading, row)
    add(state, ((aim, 1.0),), 0.0, ((heading, 1.0),), 0.0, 0.0)
    for now in range(len(walk)):
        if not walk[now, IN_WALK]:
            break
        moving = walk[now, SPEED] >= SLOWEST_M_S
        if moving:
            total += started * _stride(state, heading, row, directions[now])
            started = True

        _look(walk, now, row[_DELAY], sight)
        lead = lead_gain * sight[CROSSING] / walk[now, USUAL_SPEED]
        new, faded = sight[SEEN] * renewed, (1 - sight[SEEN]) * forgotten
        lost, variance = ((aim, -new - faded), (heading, faded)), (new * row[_SIGMA_O] * lead) ** 2
        add(state, ((aim, 1.0),), new * (sight[BEARING] + lead), lost, variance, 0.0)

        if moving:
            _steer(state, heading, row, swing, 0.0, ((turning, -b), (aim, k), (heading, -k)))
    return total


@inlined
def _by_belief(
    state: Gaussian,
    own: Gaussian,
    sight: Array,
    row: Array,
    gains: Array,
    directions: Array,
    walk: Array,
) -> float:
    """``state`` is what we know of the walker. ``own`` is their nominal belief about the target."""
    heading, total, started, swing = 4, 0.0, False, _swing(row)
    _begin(state, heading, row)
    clear(own)
    state[MEAN, _X] = own[MEAN, _X] = walk[0, TARGET_X]
    state[MEAN, _Z] = own[MEAN, _Z] = walk[0, TARGET_Z]
    own[_X, _X] = own[_Z, _Z] = FIRST_PLACE_SD_M**2
    own[_VX, _VX] = own[_VZ, _VZ] = FIRST_VELOCITY_SD_M_S**2
    for now in range(len(walk)):
        if not walk[now, IN_WALK]:
            break
        moving = walk[now, SPEED] >= SLOWEST_M_S
        if moving:
            total += started * _stride(state, heading, row, directions[now])
            started = True

        begun = _look(walk, now, row[_DELAY], sight)
        if sight[SEEN] > 1e-9:
            _update_belief(state, own, sight, row[_SIGMA_O])

        if moving:
            stiffness, damping = _gains(own, walk[now], gains, row[_DELAY])
            offset, command = _command(
                state, heading, walk[now], row[_DELAY], begun * stiffness, damping
            )
            _steer(state, heading, row, swing, offset, command)

        _move_target(state)
        _move_target(own)
        own[_VX, _VX] += row[_OWN] ** 2 * STEP_S
        own[_VZ, _VZ] += row[_OWN] ** 2 * STEP_S
    return total


@inlined
def _move_target(state: Gaussian) -> None:
    add(state, ((_X, STEP_S),), 0.0, ((_VX, 1.0),), 0.0, 0.0)
    add(state, ((_Z, STEP_S),), 0.0, ((_VZ, 1.0),), 0.0, 0.0)


@inlined
def _update_belief(state: Gaussian, own: Gaussian, sight: Array, sigma_o: float) -> None:
    """Take in the bearing, the distance and the bearing's rate, each turned into metres."""
    x, z, target_x, target_z = sight[TOWARD_X], sight[TOWARD_Z], sight[TARGET_X], sight[TARGET_Z]
    scale_m = sight[DISTANCE] / sqrt(sight[SEEN])
    rate_sd = sigma_o * sqrt(sight[BEARING_RATE] ** 2 + RATE_FLOOR_RAD_S**2)
    for terms, signal, sd in (
        (((_X, z), (_Z, -x)), z * target_x - x * target_z, BEARING_SD_RAD),
        (((_X, x), (_Z, z)), x * target_x + z * target_z, sigma_o),
        (((_VX, z), (_VZ, -x)), sight[CROSSING], rate_sd),
    ):
        perceive(state, own, _BELIEF, terms, signal, sd * scale_m)


@inlined
def _geometry(belief: Gaussian, step: Array, delay_s: float) -> tuple[float, ...]:
    """Return the believed line of sight and distance, the lead's sine and cosine, and how fast the
    target recedes."""
    vx, vz = belief[MEAN, _VX], belief[MEAN, _VZ]
    x, z = belief[MEAN, _X] + delay_s * vx - step[X], belief[MEAN, _Z] + delay_s * vz - step[Z]
    distance = sqrt(x**2 + z**2)
    x, z = x / distance, z / distance
    sine = min(max((vx * z - vz * x) / step[USUAL_SPEED], -MOST_LEAD_SINE), MOST_LEAD_SINE)
    return x, z, max(distance, LEAST_DISTANCE_M), sine, sqrt(1 - sine**2), vx * x + vz * z


@inlined
def _gains(own: Gaussian, step: Array, gains: Array, delay_s: float) -> tuple[float, float]:
    """Return the gains for the nominal belief's time to go."""
    _, _, distance, _, lead_cosine, receding = _geometry(own, step, delay_s)
    to_go = distance / max(step[USUAL_SPEED] * lead_cosine - receding, LEAST_CLOSING_M_S) / STEP_S
    to_go = to_go if to_go < len(gains) - 1 else len(gains) - 1.000001
    whole, share = int(to_go), to_go - int(to_go)
    return (
        (1 - share) * gains[whole, 0] + share * gains[whole + 1, 0],
        (1 - share) * gains[whole, 1] + share * gains[whole + 1, 1],
    )


@inlined
def _command(
    state: Gaussian, heading: int, step: Array, delay_s: float, stiffness: float, damping: float
) -> tuple[float, Terms]:
    """Return iLQG's command as an offset and terms: ``meeting_course``, and its derivatives."""
    believed_x, believed_z = state[MEAN, _X], state[MEAN, _Z]
    vx, vz, speed = state[MEAN, _VX], state[MEAN, _VZ], step[USUAL_SPEED]
    x, z, distance, lead_sine, lead_cosine, receding = _geometry(state, step, delay_s)
    course = atan2(x * lead_cosine + z * lead_sine, z * lead_cosine - x * lead_sine)

    # How the command changes with the believed place and velocity across the line of sight.
    by_lead = (abs(lead_sine) < MOST_LEAD_SINE) / (speed * lead_cosine)
    by_place = stiffness * (1 - receding * by_lead) / distance
    by_velocity = stiffness * by_lead + delay_s * by_place
    expected = by_place * (z * believed_x - x * believed_z) + by_velocity * (z * vx - x * vz)
    return stiffness * course - expected, (
        (_X, by_place * z),
        (_Z, -by_place * x),
        (_VX, by_velocity * z),
        (_VZ, -by_velocity * x),
        (heading, -stiffness),
        (heading + 1, -damping),
    )


@inlined
def _begin(state: Gaussian, heading: int, row: Array) -> None:
    clear(state)
    state[heading, heading] = 100.0  # Anything, until the first stride shows it.
    state[heading + 1, heading + 1] = row[_SIGMA_STEER] ** 2 * FIRST_TURNING_S
    for sway in range(heading + 2, state.shape[1]):
        state[sway, sway] = row[_SWAY] ** 2


@inlined
def _stride(state: Gaussian, heading: int, row: Array, direction: float) -> float:
    """Return the log density of a stride's direction, which is heading + sway + jitter."""
    sway = (heading + 2, 1.0) if state.shape[1] > heading + 2 else (heading, 0.0)
    return observe(
        state, ((heading, 1.0), sway), direction, row[_JITTER] ** 2 + LEAST_JITTER_RAD**2
    )


@inlined
def _look(walk: Array, now: int, delay_s: float, sight: Array) -> float:
    """Fill in the sight of a delay ago. Return how far the first one has arrived, from 0 to 1."""
    then = now - delay_s / STEP_S
    earlier = int(max(then, 0.0))
    share, later = max(then, 0.0) - earlier, min(earlier + 1, now)
    for channel in range(CROSSING + 1):
        sight[channel] = (1 - share) * walk[earlier, channel] + share * walk[later, channel]
    begun = min(max(then + 1, 0.0), 1.0)
    sight[SEEN] *= begun
    return begun


@inlined
def _swing(row: Array) -> tuple[float, float]:
    angle, kept = 2 * pi * row[_STRIDE] * STEP_S, exp(-STEP_S / row[_SWAY_S])
    return kept * cos(angle), kept * sin(angle)


@inlined
def _steer(
    state: Gaussian,
    heading: int,
    row: Array,
    swing: tuple[float, float],
    offset: float,
    command: Terms,
) -> None:
    """Move the body on by one step, under the command u = offset + the sum of its terms."""
    turning = heading + 1
    # The heading gets the old turning rate: the new one, less the change that is added here.
    change = ((turning, STEP_S), (heading, -(STEP_S**2)))
    add(
        state, change, offset, command, row[_SIGMA_STEER] ** 2 / STEP_S, row[_SIGMA_M] ** 2 / STEP_S
    )
    add(state, ((heading, STEP_S),), 0.0, ((turning, 1.0),), 0.0, 0.0)
    if state.shape[1] > heading + 2:
        rotate(state, heading + 2, heading + 3, swing[0], swing[1])
        for sway in (heading + 2, heading + 3):
            state[sway, sway] += (1 - swing[0] ** 2 - swing[1] ** 2) * row[_SWAY] ** 2
