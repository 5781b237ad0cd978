"""Choosing with the simulated controller, for ``simulate --devices``."""

from belieflab.experiments.size_shared.records import Choice
from belieflab.hardware.simulated import gestures
from belieflab.hardware.simulated.lab import Lab, Script
from belieflab.session.simulated_responder import SimulatedDeviceUser


class SimulatedChooser(SimulatedDeviceUser):
    def responding(self, lab: Lab, intended: Choice, rt_s: float) -> Script:
        return gestures.choosing(lab, str(intended.choice), rt_s)
