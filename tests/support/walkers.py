"""Simulated walkers who share no code with belieflab's models, and are in neither family.

They move in steps of 10 ms, their speed varies, and their noise is coloured or heavy-tailed.
"""

import numpy as np

STEP_S = 0.01
# What each kind should be taken for. A walker with None must not be explained by any model.
OUTSIDERS = {
    "continuous bearing": "online",
    "bearing that keeps its last sight": "online",
    "pursuer": "online",
    "extrapolator": "model-based",
    "two turns": None,
}


def outsider_paths(kind, stimuli, seed):
    """Return each trial's samples, at 100 Hz."""
    random, count = np.random.default_rng(seed), len(stimuli)
    times = np.arange(0, 5, STEP_S)
    target, visible = (
        np.array(own).T for own in zip(*(_target(s, times) for s in stimuli), strict=True)
    )
    lag, speed = random.integers(20, 32), random.normal(1.29, 0.06, count)
    place, heading, turning, drift, signal = np.zeros(count, complex), *np.zeros((4, count))
    believed, velocity, places = target[0].copy(), np.zeros(count, complex), []
    for now, time in enumerate(times):  # A place is z + ix, so that its angle is a direction.
        places.append(place)
        then = max(now - lag, 0)
        offset, seen = target[then] - places[then], visible[then] * (now > lag)
        drift += -drift * STEP_S / 0.3 + 0.04 * random.standard_t(4, count)
        if "bearing" in kind:
            rate = np.angle(offset / (target[max(then - 1, 0)] - places[max(then - 1, 0)])) / STEP_S
            signal = np.where(seen, rate * (abs(offset) + 1), signal * ("keeps" in kind))
            push = -7 * turning + 5 * signal * random.normal(1, 0.6, count)
        elif kind == "pursuer":
            push = -5 * turning + 9 * seen * np.angle(offset * np.exp(-1j * heading))
        elif kind == "extrapolator":
            blur = 0.03 * abs(offset) * (random.normal(size=count) + 1j * random.normal(size=count))
            surprise = seen * (target[then] + blur - believed)
            believed = believed + STEP_S * (velocity + 9 * surprise)
            velocity = velocity + STEP_S * 30 * surprise
            aim = believed + velocity * lag * STEP_S - place
            for _ in range(4):
                aim = believed + velocity * (lag * STEP_S + abs(aim) / speed) - place
            push = -4 * turning + 7 * np.angle(aim * np.exp(-1j * heading))
        else:  # Away from the target first, and then sharply toward it, whatever it does.
            wanted = np.sign(target[50].imag) * (0 if time < 0.3 else -0.3 if time < 1.1 else 0.9)
            push = -8 * turning + 25 * (wanted - heading)
        turning = turning + STEP_S * (push + drift)
        heading = heading + STEP_S * turning
        place = place + STEP_S * speed * np.exp(1j * heading)
    walked = np.array(places)
    return [
        np.column_stack([times, own.imag, own.real, goal.imag, goal.real, shown])
        for own, goal, shown in zip(walked.T, target.T, visible.T, strict=True)
    ]


def _target(stimulus, times):
    changed = times >= (stimulus.change_s or np.inf)
    speeds = np.where(changed, stimulus.later_speed_m_s or 0, stimulus.target_speed_m_s)
    gone = STEP_S * (speeds.cumsum() - speeds)
    hidden = (times >= (stimulus.hidden_from_s or 0)) & (times < (stimulus.hidden_until_s or 0))
    return stimulus.distance_m + gone * np.exp(1j * np.radians(stimulus.direction_deg)), ~hidden
