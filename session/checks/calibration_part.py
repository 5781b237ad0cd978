"""A calibration that a task brings."""

from collections.abc import Callable
from dataclasses import dataclass

from belieflab.configs.devices import Device
from belieflab.configs.settings import Settings
from belieflab.session.frame_loop import FrameLoop


@dataclass(frozen=True)
class CalibrationPart:
    devices: frozenset[Device]
    after: tuple[str, ...]
    """The parts that must be calibrated first."""
    greeting: str
    measure: Callable[[FrameLoop], Settings]
