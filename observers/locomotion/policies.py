"""How each agent turns what it sees into a command."""

from itertools import count

import numpy as np

from belieflab.observers.locomotion.ilqg import Plan
from belieflab.observers.locomotion.kalman import DelayedFilter
from belieflab.observers.locomotion.loop import Policy
from belieflab.observers.locomotion.replanning import gains_at, meeting_course, steering_gains
from belieflab.observers.locomotion.system import Array, System
from belieflab.observers.locomotion.world import (
    HEADING,
    TARGET_VX,
    TARGET_VZ,
    TURNING,
    Interception,
    X,
    Z,
)


def constant_bearing(b: float | Array, k: float | Array, c_m: float) -> Policy:
    """Damp the turn, and turn so that the bearing stops changing (Straub and Rothkopf, eq. 11)."""

    def act(observation: Array) -> Array:
        bearing_rate, distance_m, turning_rate = observation
        return -b * turning_rate + k * bearing_rate * (distance_m + c_m)

    return act


def model_based(system: System, plan: Plan, delay_steps: int, trials: int) -> Policy:
    """Apply a plan to the filter's estimate (eq. 6 and 7). Make a new policy for each run."""
    belief, steps = DelayedFilter(system, delay_steps, trials), count()

    def act(observation: Array) -> Array:
        belief.update(observation)
        command = plan.command(next(steps), belief.current_state())
        belief.predict(command)
        return command

    return act


def replanning(
    system: Interception, alpha: float, shortfall_m: float, delay_steps: int, trials: int
) -> Policy:
    """Plan anew at each step, toward the place where the filter expects to meet the target."""
    speed_m_s, step_s = system.task.walker_speed_m_s, system.task.step_s
    sigma_m = system.motor_noise(np.ones(1))[TURNING] / np.sqrt(step_s)
    (gains,) = steering_gains(alpha, shortfall_m, sigma_m, speed_m_s, step_s)
    belief = DelayedFilter(system, delay_steps, trials)

    def act(observation: Array) -> Array:
        belief.update(observation)
        state = belief.current_state()
        course, to_go_s = meeting_course(state[[X, Z]], state[[TARGET_VX, TARGET_VZ]], speed_m_s)
        stiffness, damping = gains_at(gains, to_go_s, step_s)
        error = (course - state[HEADING] + np.pi) % (2 * np.pi) - np.pi
        belief.predict(command := stiffness * error - damping * state[TURNING])
        return command

    return act
