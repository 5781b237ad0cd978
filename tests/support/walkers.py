"""Simulated walkers who share no code with belieflab's models, and are in neither family.

They move in steps of 10 ms, their speed varies, and their noise is coloured or heavy-tailed.
"""

import numpy as np

STEP_S = 0.01
# What each kind should be taken for. A walker with None must not be explained by any model.
OUTSIDERS = {
    "continuous bearing": "online",
    "bearing that keeps its last sight": "online",
    "bearing with a threshold": "online",
    "bearing in glances": "online",
    "pursuer": "online",
    "fixed lead": "online",
    "lead by seen speed": "online",
    "lead that keeps its last aim": "online",
    "extrapolator": "model-based",
    "two turns": None,
}


def outsider_paths(kind, stimuli, seed, on_foot=False):
    """Return each trial's samples, at 100 Hz. The seed also draws the delay, gains and noise."""
    random, count = np.random.default_rng([seed, list(OUTSIDERS).index(kind)]), len(stimuli)
    times = np.arange(0, 5, STEP_S)
    target, visible = (
        np.array(own).T for own in zip(*(_target(s, times) for s in stimuli), strict=True)
    )
    lag, speed = random.integers(20, 32), random.normal(1.29, 0.06, count)
    damping, gain, noise, blur = random.lognormal(0, [0.15, 0.15, 0.4, 0.4])
    place, heading, turning, drift, signal = np.zeros(count, complex), *np.zeros((4, count))
    believed, velocity, places = target[0].copy(), np.zeros(count, complex), []
    glance = random.integers(30, size=count)
    stride, phase = random.normal(0.9, 0.04, count) * 2 * np.pi, random.uniform(0, 7, count)
    for now, time in enumerate(times):  # A place is z + ix, so that its angle is a direction.
        places.append(place)
        then = max(now - lag, 0)
        before = max(then - 1, 0)
        offset, seen = target[then] - places[then], visible[then] * (now > lag)
        drift += -drift * STEP_S / 0.3 + 0.04 * noise * random.standard_t(4, count)
        if "bearing" in kind:
            rate = np.angle(offset / (target[before] - places[before])) / STEP_S
            sight = rate * (abs(offset) + 1)
            if "threshold" in kind:  # It ignores the distance, and rates that are very slow.
                sight = 3.5 * (rate - rate.clip(-0.02, 0.02)).clip(-0.3, 0.3)
            if "glances" in kind:  # It looks every 0.3 s.
                sight = np.where(now % 30 == glance, sight, signal)
            signal = np.where(seen, sight, signal * ("keeps" in kind))
            brake, pull = 7, 5 * signal * random.normal(1, 0.6 * blur, count)
        elif kind == "pursuer":
            brake, pull = 5, 9 * seen * np.angle(offset * np.exp(-1j * heading))
        elif "lead" in kind:  # It heads in front of where it sees the target.
            crossing = ((target[then] - target[before]) * abs(offset) / offset).imag / STEP_S
            lead = 0.4 * np.sign(crossing) if "fixed" in kind else crossing / speed
            kept = signal if "keeps" in kind else heading
            signal = np.where(seen, np.angle(offset) + lead, kept)
            slip = seen * lead * random.normal(0, 0.6 * blur, count)
            brake, pull = 5, 8 * (signal + slip - heading)
        elif kind == "extrapolator":
            error = 0.03 * blur * (random.normal(size=count) + 1j * random.normal(size=count))
            surprise = seen * (target[then] + error * abs(offset) - believed)
            believed = believed + STEP_S * (velocity + 9 * surprise)
            velocity = velocity + STEP_S * 30 * surprise
            aim = believed + velocity * lag * STEP_S - place
            for _ in range(4):
                aim = believed + velocity * (lag * STEP_S + abs(aim) / speed) - place
            brake, pull = 4, 7 * np.angle(aim * np.exp(-1j * heading))
        else:  # Away from the target first, and then sharply toward it, whatever it does.
            wanted = np.sign(target[50].imag) * (0 if time < 0.3 else -0.3 if time < 1.1 else 0.9)
            brake, pull = 8, 25 * (wanted - heading)
        turning = turning + STEP_S * (gain * pull - damping * brake * turning + drift)
        heading = heading + STEP_S * turning
        # On foot the head swings sideways with each stride, and surges with each step.
        sway, surge = on_foot * np.sin([stride * time + phase, 2 * (stride * time + phase)])
        place = place + STEP_S * speed * (1 + 0.08 * surge) * np.exp(1j * (heading + 0.11 * sway))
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
