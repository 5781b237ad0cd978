"""Calibrating and pushing the simulated puck, for ``simulate --devices``."""

from dataclasses import dataclass

from belieflab.configs.devices import Device
from belieflab.experiments.puck_haptic.observer import HapticObserver
from belieflab.experiments.puck_haptic.records import Push
from belieflab.hardware.simulated import gestures
from belieflab.hardware.simulated.lab import Lab, Script
from belieflab.session.simulated_responder import SimulatedDeviceUser

_CALIBRATING = {
    "table": gestures.marking_the_table,
    "alignment": gestures.touching_everywhere,
    "friction": gestures.sliding_gently,
}


@dataclass(frozen=True)
class SimulatedPusher(SimulatedDeviceUser):
    observer: HapticObserver
    mass_kg: float
    """The puck's true mass."""

    def lab(self, devices: frozenset[Device], seed: int) -> Lab:
        return Lab(devices, seed, self.mass_kg, self.observer.friction)

    def calibrating(self, lab: Lab, part: str) -> Script:
        return _CALIBRATING[part](lab)

    def responding(self, lab: Lab, intended: Push, rt_s: float) -> Script:
        speed_m_s = intended.release_speed_m_s or 0.0
        return gestures.shooting(lab, speed_m_s, self.observer.push_m, rt_s)
