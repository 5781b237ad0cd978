"""Posing for the simulated depth camera, for ``simulate --devices``."""

from belieflab.experiments.hand_span.records import Span
from belieflab.hardware.simulated import gestures
from belieflab.hardware.simulated.lab import Lab, Script
from belieflab.session.simulated_responder import SimulatedDeviceUser


class SimulatedPoser(SimulatedDeviceUser):
    def responding(self, lab: Lab, intended: Span, rt_s: float) -> Script:
        return gestures.posing(lab, intended.span_m or 0.0, rt_s)
