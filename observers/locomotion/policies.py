"""How each agent turns what it sees into a command."""

from itertools import count

from belieflab.observers.locomotion.ilqg import Plan
from belieflab.observers.locomotion.kalman import DelayedFilter
from belieflab.observers.locomotion.loop import Policy
from belieflab.observers.locomotion.system import Array, System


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
