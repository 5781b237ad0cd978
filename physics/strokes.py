"""Cutting a puck's track into strokes, and telling which of them could be a shot."""

from dataclasses import dataclass

import numpy as np

from belieflab.physics.optics import Matrix

MOVING_M_S = 0.08
MAX_GAP_S = 0.03
"""A longer time between two samples is a gap, across which no velocity is computed."""
_SMOOTHING_S = 0.012
_MIN_TRAVEL_M = 0.03
_TURNING_S = 0.15


@dataclass(frozen=True)
class Stroke:
    """A movement in one direction. ``first``, ``fastest`` and ``last`` index the track."""

    first: int
    fastest: int
    last: int
    direction: Matrix
    peak_m_s: float


def velocities(times_s: Matrix, positions_m: Matrix) -> Matrix:
    """Return each sample's velocity, from its neighbours on the same side of any gap."""
    steps_s = np.diff(times_s)
    reach, index = max(1, round(_SMOOTHING_S / np.median(steps_s))), np.arange(len(times_s))
    piece = np.concatenate([[0], np.cumsum(steps_s > MAX_GAP_S)])
    before = np.maximum(index - reach, np.searchsorted(piece, piece))
    after = np.minimum(index + reach, np.searchsorted(piece, piece, side="right") - 1)
    span_s = np.maximum(times_s[after] - times_s[before], reach * np.median(steps_s))
    return (positions_m[after] - positions_m[before]) / span_s[:, None]


def find_strokes(times_s: Matrix, positions_m: Matrix) -> list[Stroke]:
    """Split a track into strokes, which are returned in the order of time.

    The fastest sample starts a stroke, which extends both ways while the puck keeps its direction.
    This is repeated with the remaining samples. Direction is needed because a puck that hits the
    band at an angle turns without stopping.
    """
    velocity = velocities(times_s, positions_m)
    speed = np.linalg.norm(velocity, axis=1)
    moving = np.flatnonzero(speed > MOVING_M_S)
    pieces, strokes = np.split(moving, np.flatnonzero(np.diff(moving) > 1) + 1), []
    while pieces:
        if len(piece := pieces.pop()) < 3:
            continue
        fastest = piece[speed[piece].argmax()]
        direction = velocity[fastest] / speed[fastest]
        turned = piece[velocity[piece] @ direction < np.maximum(speed[piece] / 2, MOVING_M_S)]
        first = turned[turned < fastest].max(initial=piece[0] - 1) + 1
        last = turned[turned > fastest].min(initial=piece[-1] + 1) - 1
        pieces += [piece[piece < first], piece[piece > last]]
        if last - first > 1 and _distance(positions_m, first, last) >= _MIN_TRAVEL_M:
            strokes.append(Stroke(first, fastest, last, direction, speed[fastest]))
    return sorted(strokes, key=lambda stroke: stroke.first)


def possible_shots(
    strokes: list[Stroke], times_s: Matrix, positions_m: Matrix, forward: Matrix | None
) -> list[Stroke]:
    """Return the strokes that may be shots, leaving out rebounds and the fetching of the puck.

    If ``forward`` is known, these are the strokes in that direction. Otherwise a stroke is dropped
    if it opposes an earlier and faster one: a rebound is slower than the shot, whereas a push is
    faster than its wind-up. Everything after a rebound is dropped too.
    """
    shots: list[Stroke] = []
    for index, stroke in enumerate(strokes):
        opposed = [s for s in strokes[:index] if s.direction @ stroke.direction < 0]
        faster = [s for s in opposed if s.peak_m_s >= 0.95 * stroke.peak_m_s]
        if forward is not None:
            if stroke.direction @ forward > 0:
                shots.append(stroke)
        elif _turned_unseen(stroke, times_s, positions_m):
            break
        elif not faster:
            shots.append(stroke)
        elif times_s[stroke.first] - times_s[faster[-1].last] < _TURNING_S:
            break
    return shots


def _turned_unseen(stroke: Stroke, times_s: Matrix, positions_m: Matrix) -> bool:
    """Tell whether the puck went the other way in a gap just before a stroke, at any speed."""
    earlier = max(int(np.searchsorted(times_s, times_s[stroke.first] - _TURNING_S)) - 1, 0)
    back_m = (positions_m[earlier] - positions_m[stroke.first]) @ stroke.direction
    return bool(back_m > 0.02 and np.diff(times_s[earlier : stroke.first + 1]).max() > MAX_GAP_S)


def _distance(positions_m: Matrix, first: int, last: int) -> float:
    return float(np.linalg.norm(positions_m[last] - positions_m[first]))
