"""The errors of the release speed and of the palm gap, on simulated tracks and depth pictures."""

from contextlib import suppress
from dataclasses import astuple
from itertools import product

import numpy as np

from belieflab.hardware.simulated.hands import LENS, HandPose, as_measured, true_depth
from belieflab.physics.palms import palm_gap
from belieflab.physics.release import estimate_release
from tests.support import tracks

REPEATS = 1000
random = np.random.default_rng(0)


def speed_of(speeds: np.ndarray) -> float:
    with suppress(ValueError):
        return estimate_release(*tracks.sampled(speeds, random, random.uniform(200, 300))).speed_m_s
    return np.nan


def releases() -> None:
    cases = {f"{push} push": ((1, 4), 0.2, push) for push in tracks.PUSHES}
    cases |= {"slow, no band": ((0.5, 1), 2.0, None), "pushed into the band": ((1, 4), 0.0, None)}
    for name, (ends, free_m, push) in cases.items():
        speeds = random.uniform(*ends, REPEATS)
        errors = np.abs([speed_of(tracks.shot(random, v, free_m, push)[0]) / v - 1 for v in speeds])
        measured = errors[np.isfinite(errors)]
        text = (
            "median {:.2%}, 95% under {:.2%}".format(*np.quantile(measured, [0.5, 0.95]))
            if len(measured)
            else ""
        )
        print(f"{name}: {len(measured)} of {REPEATS} measured. {text}")
    moves = zip(random.uniform(0.1, 0.8, REPEATS), random.uniform(0.3, 1.5, REPEATS), strict=True)
    rest = tracks.rest(0.3)
    carried = [speed_of(np.concatenate([rest, tracks.carry_speeds(*move), rest])) for move in moves]
    print(f"carried: {np.isfinite(carried).sum()} of {REPEATS} measured.")


def palms(pairs: int = 160) -> None:
    cases = [("turn_rad", 0), *product(("turn_rad", "splay_rad", "tilt_rad"), (2.5, 5, 10, 15))]
    for (kind, angle_deg), fingers in product(cases, ("up", "forward")):
        errors_mm = []
        for _ in range(pairs // 2):
            gap_m, distance_m, size = random.uniform((0.05, 0.4, 0.9), (0.25, 0.7, 1.1))
            stagger_m, *centre_m, lean_rad = random.uniform(-1, 1, 4) * (0.06, 0.1, 0.05, 0.15)
            angle = {kind: random.choice([-1, 1]) * np.radians(angle_deg)}
            place = (gap_m, distance_m, stagger_m, tuple(centre_m), lean_rad)
            hands = HandPose(
                *place, fingers=fingers, pitch_rad=random.uniform(-0.3, 0.3), size=size, **angle
            )
            with suppress(ValueError):
                measured_m = palm_gap(as_measured(true_depth(hands), random), *astuple(LENS))
                errors_mm.append(1000 * (measured_m - gap_m))
        text = f"{kind[:-4]} {angle_deg}°, fingers {fingers}: "
        text += f"{len(errors_mm)} of {pairs // 2} measured"
        if errors_mm:
            sizes_mm = np.abs(errors_mm)
            text += (
                f", mean error {np.mean(errors_mm):+.1f} mm, worst {sizes_mm.max():.1f} mm, "
                f"{(sizes_mm > 3).sum()} over 3 mm"
            )
        print(text, flush=True)


if __name__ == "__main__":
    releases()
    palms()
