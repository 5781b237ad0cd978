"""Running a simulated session on simulated devices, through the same code as a real session."""

from collections.abc import Mapping
from functools import partial

from belieflab.configs.rig import Rig
from belieflab.hardware.simulated import gestures
from belieflab.hardware.simulated.lab import Lab
from belieflab.session.experiment import Observer
from belieflab.session.runner import AnyExperiment
from belieflab.session.setup import Needs, bare_frame_loop
from belieflab.session.simulated_responder import SimulatedResponder, simulated_local_devices
from belieflab.study.booking import Booking
from belieflab.study.running import sit


def lab_for(experiment: AnyExperiment, observer: Observer) -> Lab:
    seed = int(experiment.random.stream("lab").uniform(0, 2**31))
    return experiment.simulated_device_user(observer).lab(experiment.protocol.devices(), seed)


def calibrated_rig(lab: Lab, experiment: AnyExperiment, observer: Observer) -> Rig:
    """Return a rig that a simulated experimenter has calibrated, with realistic errors."""
    rig = lab.rig()
    for name, part in experiment.calibrations.items():
        with bare_frame_loop(
            rig, Needs(frozenset(lab.devices)), simulated_local_devices(lab)
        ) as loop:
            lab.act(experiment.simulated_device_user(observer).calibrating(lab, name))
            calibration = rig.calibration.model_copy(update={name: part.measure(loop)})
        rig = rig.model_copy(update={"calibration": calibration})
    return rig


def sit_in_lab(
    booking: Booking,
    experiment: AnyExperiment,
    observer: Observer,
    by_cell: Mapping[str, Observer] = {},
) -> None:
    """Run one sitting, on simulated devices, of a session whose folder is locked."""
    with lab_for(experiment, observer).running() as lab:
        rig = calibrated_rig(lab, experiment, observer)
        lab.act(gestures.getting_ready(lab))
        sit(
            booking,
            rig,
            True,
            simulated_local_devices(lab),
            partial(SimulatedResponder, lab, observer, by_cell=by_cell),
        )
