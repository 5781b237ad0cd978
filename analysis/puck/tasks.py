"""The two ways to shoot a puck, and what counts as the action in each."""

from dataclasses import dataclass

from belieflab.analysis.puck.settings import PuckPriors
from belieflab.configs.analysis import Gamma


@dataclass(frozen=True)
class ShootingTask:
    experiment: str
    name: str
    action: str
    actions: str
    unit: str
    columns: tuple[str, str]
    """What a shot needs beside its distance and the friction."""

    @property
    def axis_label(self) -> str:
        return f"{self.action.capitalize()} ({self.unit})"

    def mass_prior(self, priors: PuckPriors) -> Gamma:
        return priors.haptic_mass_kg if self == HAPTIC else priors.mass_kg

    def file_name(self, name: str) -> str:
        return f"haptic_{name}" if self == HAPTIC else name


KEYBOARD = ShootingTask(
    "puck-keyboard", "keyboard", "press", "presses", "s", ("press_s", "force_n")
)
HAPTIC = ShootingTask(
    "puck-haptic", "haptic", "impulse", "impulses", "N s", ("mass_kg", "release_speed_m_s")
)
TASKS = {task.experiment: task for task in (KEYBOARD, HAPTIC)}

# Those of the default protocol, for tables that do not say.
KEYBOARD_PHYSICS = {"force_n": 3.0, "friction": 0.04}
KEYBOARD_PHASES = ("prior", "feedback", "no-feedback", "collisions")
