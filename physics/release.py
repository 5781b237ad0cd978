"""The release of a real puck, from its tracked positions.

Between the hand and the elastic band only friction acts, so the puck follows a straight line at a
constant deceleration. Its position is then a parabola in time. We find the longest such stretch
near a stroke's peak speed, rule out that a hand produced it, and estimate when the push ended.
"""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from numpy.typing import ArrayLike, NDArray

from belieflab.physics.optics import Matrix
from belieflab.physics.strokes import MAX_GAP_S, Stroke, find_strokes, possible_shots, velocities

MIN_SAMPLES = 6
MIN_SLIDE_M = 0.025
MIN_CUT_SLIDE_M = 0.11
"""The shortest slide that ends while still fast. A shorter one could be the peak of a push."""
LOST = "the tracker lost the puck at its release"
NOT_FREE = "the puck did not slide freely"
_DECELERATION_M_S2 = (0.08, 8.0)  # From polished ice to rubber.
_FRICTION_TOLERANCE = 0.3
_MIN_NOISE_M = 1.5e-4
_MAX_NOISE_M = 2e-3
_BONUS_PER_SAMPLE = 9.0  # A sample joins the slide if it lies within about three SDs of it.
_LONGEST_S = 1.0
_PUSH_S, _PUSH_M = (0.04, 0.12), 0.1  # How much of the push is fitted with the slide.
_RIDGE = 1e-12  # Keeps a fit solvable whose push has hardly any samples.
_RUN_OUT = 0.5
_SLOW_M_S = 0.45  # Below this speed, noise can hide that a stroke slows down smoothly.
_MAX_SIDEWAYS_SHARE = 0.004


class NoCleanSlide(ValueError):
    """The track has no free slide that can be measured. The message says why."""


@dataclass(frozen=True)
class Release:
    """The moment at which the hand let go, and the free slide after it."""

    time_s: float
    speed_m_s: float
    position_m: tuple[float, float]
    direction: tuple[float, float]
    deceleration_m_s2: float
    middle_m: float
    """The distance from the release to the slide's middle in time, where its speed is most precise.
    """
    middle_speed_m_s: float

    def speed_at(self, along_m: float, deceleration_m_s2: float) -> float:
        """Extrapolate the speed to a distance from the release. It is 0 once the puck stops."""
        lost = 2 * deceleration_m_s2 * (along_m - self.middle_m)
        return sqrt(max(self.middle_speed_m_s**2 - lost, 0.0))


def estimate_release(
    times_s: ArrayLike,
    positions_m: ArrayLike,
    forward: tuple[float, float] | None = None,
    deceleration_m_s2: float | None = None,
) -> Release:
    """Find the first free slide in a puck's track, and estimate when and how fast it was released.

    Parameters
    ----------
    times_s
        The samples' times, of shape (n,).
    positions_m
        The positions in the table's plane, of shape (n, 2), with NaN where the puck was lost.
    forward
        The direction of the target, if it is known. Strokes against it are then ignored.
    deceleration_m_s2
        The deceleration μ g, if it is known. A slide that clearly differs from it is rejected.

    Returns
    -------
    Release
        The time, speed, position and direction at the release, and the slide's deceleration.

    Raises
    ------
    ValueError
        If the track has no free slide that can be measured. The message says why.

    Examples
    --------
    A push from 0.2 s to 0.4 s brings the puck to 1.5 m/s, and friction then stops it:

    >>> times_s = np.arange(0, 1.5, 1 / 300)
    >>> speeds_m_s = np.interp(times_s, [0.2, 0.4, 1.15], [0, 1.5, 0])
    >>> positions_m = np.outer(np.cumsum(speeds_m_s) / 300, [0, 1])
    >>> release = estimate_release(times_s, positions_m)
    >>> round(release.time_s, 2), round(release.speed_m_s, 2)
    (0.4, 1.5)
    """
    times, positions = np.asarray(times_s, dtype=float), np.asarray(positions_m, dtype=float)
    if times.ndim != 1 or positions.shape != (len(times), 2):
        raise ValueError(f"Expected shapes (n,) and (n, 2): got {times.shape}, {positions.shape}.")
    seen = np.isfinite(positions).all(axis=1) & np.isfinite(times)
    times, positions = times[seen], positions[seen]
    if len(times) < 2 * MIN_SAMPLES:
        raise NoCleanSlide(LOST)
    if (np.diff(times) <= 0).any():
        raise NoCleanSlide("the tracker's clock did not run forward")
    if (noise_m := _noise(times, positions)) > _MAX_NOISE_M:
        raise NoCleanSlide(f"the positions are too noisy ({1000 * noise_m:.1f} mm)")
    strokes = find_strokes(times, positions)
    ahead = None if forward is None else np.array(forward)
    failures = []
    for stroke in possible_shots(strokes, times, positions, ahead):
        try:
            return _measure(times, positions, stroke, noise_m, deceleration_m_s2)
        except NoCleanSlide as failure:
            failures.append((stroke.peak_m_s, str(failure)))
    lost = np.diff(times).max() > MAX_GAP_S or not seen[-MIN_SAMPLES:].any()
    raise NoCleanSlide(max(failures)[1] if failures else LOST if lost else NOT_FREE)


def _measure(
    times: Matrix, positions: Matrix, stroke: Stroke, noise_m: float, expected: float | None
) -> Release:
    # Measuring time and position from the peak keeps the polynomial fits well conditioned.
    t, offsets = times - times[stroke.fastest], positions - positions[stroke.fastest]
    first, last = _longest_parabola(t, offsets @ stroke.direction, stroke, noise_m)
    _check_no_gap(t, t[first] - _PUSH_S[0], max(t[first], 0.0))
    if last - first + 1 < MIN_SAMPLES:
        raise NoCleanSlide(NOT_FREE)
    chord = offsets[last] - offsets[first]
    length_m = float(np.linalg.norm(chord))
    direction = chord / length_m
    s, across = offsets @ direction, offsets @ np.array([direction[1], -direction[0]])
    sideways_rms_m = _fit(t[first : last + 1], across[first : last + 1], 1)[1]
    if sideways_rms_m > 2 * noise_m + _MAX_SIDEWAYS_SHARE * length_m:
        raise NoCleanSlide(NOT_FREE)

    # Drop the last samples, which the elastic band may already have slowed slightly.
    end = last + 1 - (last - first) // 12
    push_s = np.clip(_PUSH_M / stroke.peak_m_s, *_PUSH_S)
    pushed = max(int(np.searchsorted(t, t[first] - push_s)), stroke.first)
    release_s, slide, deceleration_sd = _join_push(t[pushed:end], s[pushed:end], t[first], noise_m)
    _check_no_gap(t, t[first], release_s + _PUSH_S[0])
    position = np.polynomial.Polynomial(slide)
    speed_m_s, deceleration = position.deriv()(release_s), -2 * slide[2]
    runs_out = position.deriv()(t[last]) < _RUN_OUT * speed_m_s
    if (
        speed_m_s < 0.6 * stroke.peak_m_s
        or s[last] - position(release_s) < (MIN_SLIDE_M if runs_out else MIN_CUT_SLIDE_M)
        or not _is_friction(deceleration, deceleration_sd, expected)
        or not _ends_like_a_slide(t, s, (first, last), stroke, noise_m)
    ):
        raise NoCleanSlide(NOT_FREE)

    middle_s = (release_s + t[end - 1]) / 2
    x, y = positions[stroke.fastest] + direction * position(release_s)
    return Release(
        time_s=float(times[stroke.fastest] + release_s),
        speed_m_s=float(speed_m_s),
        position_m=(float(x), float(y)),
        direction=(float(direction[0]), float(direction[1])),
        deceleration_m_s2=float(deceleration),
        middle_m=float(position(middle_s) - position(release_s)),
        middle_speed_m_s=float(position.deriv()(middle_s)),
    )


def _check_no_gap(t: Matrix, from_s: float, to_s: float) -> None:
    first, last = np.searchsorted(t, [from_s, to_s])
    if (np.diff(t[max(first - 1, 0) : last + 2]) > MAX_GAP_S).any():
        raise NoCleanSlide(LOST)


def _is_friction(deceleration: float, sd: float, expected: float | None) -> bool:
    """Tell whether friction explains a deceleration. The limits widen with the estimate's SD."""
    low, high = _DECELERATION_M_S2
    if expected is not None:
        low, high = (1 - _FRICTION_TOLERANCE) * expected, (1 + _FRICTION_TOLERANCE) * expected
    return low - 4 * sd <= deceleration <= high + 4 * sd


def _noise(times: Matrix, positions: Matrix) -> float:
    """Estimate the SD of the tracker's noise from third differences, which are 0 for a parabola."""
    steps = np.lib.stride_tricks.sliding_window_view(np.diff(times), 3)
    even = steps.max(axis=1) < 1.2 * steps.min(axis=1)
    if not even.any():
        return 2 * _MIN_NOISE_M
    third = np.abs(np.diff(positions, 3, axis=0)[even])
    return max(float(np.median(third, axis=0).max()) / (0.6745 * sqrt(20)), _MIN_NOISE_M)


def _longest_parabola(t: Matrix, s: Matrix, stroke: Stroke, noise_m: float) -> tuple[int, int]:
    """Return the first and the last index of the stretch that is best described by a parabola.

    A stretch scores a bonus for each sample, minus its squared error in units of the noise.
    """
    low = max(stroke.first, int(np.searchsorted(t, -_LONGEST_S)))
    high = min(stroke.last + 1, int(np.searchsorted(t, _LONGEST_S)))

    def reach(indices: NDArray[np.intp]) -> int:
        """Return the index at which the best stretch from ``indices[0]`` ends."""
        if len(indices) <= 3:
            return int(indices[-1])
        basis = np.vander(t[indices] - t[indices[0]], 3)
        values = s[indices] - s[indices[0]]
        normal = np.cumsum(basis[:, :, None] * basis[:, None, :], axis=0)[3:]
        moments = np.cumsum(basis * values[:, None], axis=0)[3:, :, None]
        squared_error = np.cumsum(values**2)[3:] - (moments * np.linalg.solve(normal, moments)).sum(
            (1, 2)
        )
        gain = _BONUS_PER_SAMPLE * np.arange(len(squared_error)) - squared_error / noise_m**2
        return int(indices[3 + gain.argmax()])

    def grown(first: int) -> tuple[int, int]:
        """Extend a stretch forward and backward in turn, starting from one sample."""
        for _ in range(2):
            last = reach(np.arange(first, high))
            first = reach(np.arange(last, low - 1, -1))
        return first, last

    def pushed(first: int, last: int) -> bool:
        """Tell whether a stretch speeds up. A push with constant force is a parabola too."""
        middle = (first + last) // 2
        early, late = (
            np.ptp(s[ends]) / (np.ptp(t[ends]) or 1) for ends in ([first, middle], [middle, last])
        )
        return bool(late - early > 0.05 * stroke.peak_m_s)

    # Noise can put the peak on a fast slide's last sample, or well before a gentle push ends.
    shifts = (-4, 0, 3, (high - stroke.fastest) // 2)
    seeds = {max(low, min(stroke.fastest + shift, high - 1)) for shift in shifts}
    near = [
        ends
        for ends in map(grown, sorted(seeds))
        if ends[1] >= stroke.fastest and not pushed(*ends)
    ]
    return max(near, key=lambda ends: ends[1] - ends[0], default=(stroke.fastest,) * 2)


def _join_push(t: Matrix, s: Matrix, about_s: float, noise_m: float) -> tuple[float, Matrix, float]:
    """Fit the end of the push together with the slide.

    Return the time of release, the slide's polynomial coefficients, and the SD of its deceleration.

    Before the release, the position departs from the slide's parabola with the square of the time
    if the hand let go at once, or with the cube if its force faded. The results are averaged over
    these forms and over the possible times of release, weighted by their likelihood.
    """
    if (t < about_s).sum() < 2:
        raise NoCleanSlide(NOT_FREE)
    latest_s = min(about_s + _PUSH_S[1], t[-MIN_SAMPLES + 1])
    moments_s = np.linspace(max(about_s - 0.02, t[1] + 1e-3), max(latest_s, about_s), 81)
    early = np.maximum(moments_s[:, None] - t, 0) / _PUSH_S[0]
    parabola = np.broadcast_to(np.vander(t, 3, increasing=True), (len(moments_s), len(t), 3))
    scores, slides, sds = [], [], []
    for powers in ((2,), (3,), (2, 3), (2, 4)):
        basis = np.concatenate([parabola, early[..., None] ** np.array(powers)], axis=2)
        across = basis.swapaxes(1, 2)
        covariance = np.linalg.inv(across @ basis + _RIDGE * np.eye(basis.shape[2]))
        weights = (covariance @ (across @ s)[..., None])[..., 0]
        squared_error = (((basis @ weights[..., None])[..., 0] - s) ** 2).sum(axis=1) / noise_m**2
        pushes = weights[:, 3] > 0  # A hand that brakes before it lets go has not pushed.
        scores.append(np.where(pushes, -squared_error / 2 - 2 * len(powers), -np.inf))
        slides.append(weights[:, :3])
        sds.append(2 * noise_m * np.sqrt(covariance[:, 2, 2]))
    score = np.concatenate(scores)
    if not np.isfinite(score.max()):
        raise NoCleanSlide(NOT_FREE)
    share = np.exp(score - score.max())
    share /= share.sum()
    release_s = share @ np.tile(moments_s, len(scores))
    return float(release_s), share @ np.vstack(slides), float(share @ np.concatenate(sds))


def _ends_like_a_slide(
    t: Matrix, s: Matrix, ends: tuple[int, int], stroke: Stroke, noise_m: float
) -> bool:
    """Tell a free slide from a part of a hand movement that happens to resemble a parabola.

    A slide slows to a stop, or is braked abruptly by the band. A hand movement goes on smoothly, so
    that one polynomial of a higher degree also fits the samples around the stretch.
    """
    first, last = ends
    own = slice(first, last + 1)
    slide = _fit(t[own], s[own], 2)[0]
    start_m_s, end_m_s = slide.deriv()(t[[first, last]])
    duration_s = t[last] - t[first]
    whole = slice(stroke.first, stroke.last + 1)
    closing = [stroke.last - 4, stroke.last - 2]
    fades = start_m_s < _SLOW_M_S or np.ptp(s[closing]) / np.ptp(t[closing]) < 0.6 * start_m_s
    if fades and _fit(t[whole], s[whole], 5)[1] < 1.25 * max(noise_m, _fit(t[own], s[own], 2)[1]):
        return False
    if end_m_s < _RUN_OUT * start_m_s or duration_s > _LONGEST_S / 2:
        return True
    after = slice(last, stroke.last + 1)
    slack_m = 4 * noise_m + 0.02 * (s[stroke.last] - s[first])
    track_ends = (
        len(t) - stroke.last < MIN_SAMPLES or t[stroke.last + 1] - t[stroke.last] > MAX_GAP_S
    )
    if track_ends and np.abs(s[after] - slide(t[after])).max() < slack_m:
        return True
    wider = (t > t[first] - duration_s / 2) & (t < t[last] + duration_s / 2)
    if _fit(t[wider], s[wider], 4)[1] < 1.5 * noise_m:
        return False
    speeds = velocities(t, s[:, None])[last:, 0]
    halved = last + int(np.argmax((speeds < end_m_s / 2) | (t[last:] == t[-1])))
    braking = (end_m_s - speeds[halved - last]) / max(t[halved] - t[last], 1e-3)
    return bool(braking > 2 * (start_m_s - end_m_s) / duration_s)


def _fit(t: Matrix, values: Matrix, degree: int) -> tuple[np.polynomial.Polynomial, float]:
    """Return a fitted polynomial and its root mean square error."""
    curve = np.polynomial.Polynomial.fit(t, values, degree)
    return curve, float(np.sqrt(np.mean((curve(t) - values) ** 2)))
