"""Holding a simulated session in the simulated lab, through the adapters that a real one uses."""

from collections.abc import Callable
from functools import partial

from belieflab.configs.rig import Rig
from belieflab.experiments.simulated_responder import SimulatedResponder, desk_in
from belieflab.hardware.simulated import gestures
from belieflab.hardware.simulated.lab import Lab, Script
from belieflab.observers.haptic import HapticObserver
from belieflab.session.experiment import Observer
from belieflab.session.runner import AnyExperiment
from belieflab.session.setup import Needs, bare_frame_loop
from belieflab.study.booking import Booking
from belieflab.study.calibration import TRACKED_PARTS
from belieflab.study.running import sit

_GESTURES: dict[str, Callable[[Lab], Script]] = {
    "table": gestures.marking_the_table,
    "alignment": gestures.touching_everywhere,
    "friction": gestures.sliding_gently,
}


def lab_for(experiment: AnyExperiment, observer: Observer) -> Lab:
    devices, seed = (
        experiment.protocol.devices(),
        int(experiment.random.stream("lab").uniform(0, 2**31)),
    )
    if isinstance(observer, HapticObserver):
        mass_kg = experiment.protocol.conditions[experiment.header.condition]
        return Lab(devices, seed, mass_kg, observer.friction)
    return Lab(devices, seed)


def calibrated_rig(lab: Lab) -> Rig:
    """Let a simulated experimenter calibrate. Nothing is copied from the truth."""
    rig = lab.rig()
    for name, part in TRACKED_PARTS.items() if "tracker" in lab.devices else ():
        with bare_frame_loop(rig, Needs(frozenset(lab.devices)), desk_in(lab)) as loop:
            lab.act(_GESTURES[name](lab))
            calibration = rig.calibration.model_copy(update={name: part.measure(loop)})
        rig = rig.model_copy(update={"calibration": calibration})
    return rig


def sit_in_lab(booking: Booking, experiment: AnyExperiment, observer: Observer) -> None:
    """Hold a sitting of a claimed session."""
    with lab_for(experiment, observer).running() as lab:
        rig = calibrated_rig(lab)
        lab.act(gestures.getting_ready(lab))
        sit(booking, rig, True, desk_in(lab), partial(SimulatedResponder, lab, observer))
