"""Head-on elastic collisions without friction, simulated in pymunk."""

import pymunk

_RADIUS_M = 0.25
_GAP_M = 0.01
_STEPS_TO_CONTACT = 20


def collide(
    masses_kg: tuple[float, float], velocities_m_s: tuple[float, float]
) -> tuple[float, float]:
    """Return the velocities of a left and a right puck after they meet. Rightward is positive."""
    closing_m_s = velocities_m_s[0] - velocities_m_s[1]
    if closing_m_s <= 0:
        raise ValueError(f"Expected pucks that approach, but the velocities are {velocities_m_s}.")
    space = pymunk.Space()
    space.collision_slop = 1e-5  # The default, 0.1, would let pucks overlap by 10 cm.
    bodies = []
    for side, mass_kg, velocity_m_s in zip((-1, 1), masses_kg, velocities_m_s, strict=True):
        # The mass goes on the body, because a density on the shape would override it.
        body = pymunk.Body(mass_kg, pymunk.moment_for_circle(mass_kg, 0, _RADIUS_M))
        body.position = (side * (_RADIUS_M + _GAP_M / 2), 0)
        body.velocity = (velocity_m_s, 0)
        shape = pymunk.Circle(body, _RADIUS_M)
        shape.elasticity = 1.0  # The two shapes' values multiply, and the default is 0.
        space.add(body, shape)
        bodies.append(body)
    for _ in range(2 * _STEPS_TO_CONTACT):
        space.step(_GAP_M / closing_m_s / _STEPS_TO_CONTACT)
    return bodies[0].velocity.x, bodies[1].velocity.x
