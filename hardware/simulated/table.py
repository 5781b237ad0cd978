"""A simulated table in pymunk: a puck with friction, an elastic band, and a hand."""

from collections.abc import Callable
from math import cos, pi, sin, sqrt

import pymunk
from pymunk import Vec2d

from belieflab.physics.friction import GRAVITY_M_S2
from belieflab.physics.optics import Matrix, pose, rotation

WIDTH_M, LENGTH_M, HEIGHT_M = 0.8, 3.5, 0.76
NEAR_EDGE_M, BAND_M = 0.55, 0.4
RADIUS_M = 0.038
_STEP_S = 1 / 1800
_BAND_N_M, _BAND_N_S_M = 700.0, 14.0


class SimulatedTable:
    """Positions are (right, ahead), from the middle of the release line."""

    def __init__(self, mass_kg: float, friction: float) -> None:
        self.friction = friction
        self.lifted_m = 0.0
        self._space = pymunk.Space()
        self._puck = pymunk.Body(mass_kg, pymunk.moment_for_circle(mass_kg, 0, RADIUS_M))
        self._puck.position = (0.0, -0.25)
        # Dry friction is modelled by joints with a maximum force and no position correction.
        sliding = pymunk.PivotJoint(self._space.static_body, self._puck, (0, 0), (0, 0))
        spinning = pymunk.GearJoint(self._space.static_body, self._puck, 0, 1)
        sliding.max_bias = spinning.max_bias = 0
        sliding.max_force = friction * mass_kg * GRAVITY_M_S2
        spinning.max_force = 0.1 * sliding.max_force * RADIUS_M
        self._space.add(self._puck, sliding, spinning)
        self._hand: Callable[[float], Vec2d] | None = None
        self._held_s = self._hold_for_s = 0.0
        self._spin_rad_s = 0.0

    @property
    def held(self) -> bool:
        return self._hand is not None

    @property
    def moving(self) -> bool:
        return (
            self.held
            or self._puck.velocity.length > 1e-6
            or abs(self._puck.angular_velocity) > 1e-6
        )

    @property
    def puck_pose(self) -> Matrix:
        """The middle of the puck's underside, with y up and -z ahead."""
        right_m, ahead_m = self._puck.position
        return pose((right_m, self.lifted_m, -ahead_m), rotation(1, self._puck.angle))

    def put(self, right_m: float, ahead_m: float, heading_rad: float = 0.0) -> None:
        self._hand, self._puck.position, self._puck.angle = None, (right_m, ahead_m), heading_rad
        self._puck.velocity, self._puck.angular_velocity = (0, 0), 0

    def carry_to(self, right_m: float, ahead_m: float, duration_s: float) -> None:
        """Move the puck along a minimum-jerk path, as a hand does."""
        way = Vec2d(right_m, ahead_m) - self._puck.position
        self._hold(lambda u: way * 30 * (u * (1 - u)) ** 2 / duration_s, duration_s, 0.0)

    def push(
        self, line_m_s: float, length_m: float, aside_rad: float = 0.0, spin_rad_s: float = 0.0
    ) -> None:
        """Push the puck over ``length_m``, so that it has ``line_m_s`` at the release line."""
        past_m = length_m + self._puck.position.y / cos(aside_rad)
        speed_m_s = sqrt(max(line_m_s**2 - 2 * self.friction * GRAVITY_M_S2 * past_m, 0.04))
        final = Vec2d(sin(aside_rad), cos(aside_rad)) * speed_m_s
        self._hold(lambda u: final * (1 - cos(pi * u)) / 2, 2 * length_m / speed_m_s, spin_rad_s)

    def advance(self, duration_s: float) -> None:
        steps = max(1, round(duration_s / _STEP_S))
        for _ in range(steps if self.moving else 0):
            self._step(duration_s / steps)

    def _hold(
        self, velocity: Callable[[float], Vec2d], duration_s: float, spin_rad_s: float
    ) -> None:
        self._hand, self._held_s, self._hold_for_s, self._spin_rad_s = (
            velocity,
            0.0,
            duration_s,
            spin_rad_s,
        )

    def _step(self, step_s: float) -> None:
        puck = self._puck
        if self._hand is not None:
            self._held_s += step_s
            share = min(self._held_s / self._hold_for_s, 1.0)
            puck.velocity, puck.angular_velocity = self._hand(share), self._spin_rad_s * share
            if share == 1.0:
                self._hand = None
        elif (stretch_m := puck.position.y - BAND_M) > 0:
            puck.force = (0, -max(_BAND_N_M * stretch_m + _BAND_N_S_M * puck.velocity.y, 0))
        self._space.step(step_s)
