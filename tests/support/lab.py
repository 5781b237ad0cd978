"""Sessions in the simulated lab, with a hand of our own on the devices."""

from functools import cache, partial
from pathlib import Path

import tomlkit

from belieflab.hardware.simulated import gestures
from belieflab.hardware.simulated.lab import Lab
from belieflab.records import names
from belieflab.records.folder.locks import claim
from belieflab.records.random_stream import RandomStream
from belieflab.records.session import read_header
from belieflab.session.finding import experiment_of
from belieflab.session.person import Person
from belieflab.session.simulated_responder import SimulatedResponder, simulated_local_devices
from belieflab.study.booking import Booking
from belieflab.study.folder import Study
from belieflab.study.headers import new_header, trial_experiment
from belieflab.study.running import sit
from belieflab.study.simulated_lab import calibrated_rig

HAPTIC = frozenset({"headset", "tracker"})
PERFECT = {"sigma_x": 0.0, "sigma_action": 0.0, "sigma_belief": 0.0}


@cache
def calibrations():
    experiment = trial_experiment(Study(None).protocol("puck-haptic", None, ()))
    observer = experiment.draw_observer({}, RandomStream(0))
    with Lab(HAPTIC).running() as lab:
        return calibrated_rig(lab, experiment, observer).calibration


def rig_of(lab):
    if "tracker" not in lab.devices:
        return lab.rig()
    return lab.rig().model_copy(update={"calibration": calibrations()})


def write_rig(rig, path="rig.toml"):
    Path(path).write_text(tomlkit.dumps(rig.model_dump(mode="json", exclude_none=True)), "utf-8")
    return Path(path)


class ScriptedResponder(SimulatedResponder):
    """Takes the script for an attempt from ``plots``, by trial and attempt, where there is one.

    Only with a script under "check" are there instructions, and it answers their questions.
    """

    def __init__(self, plots, lab, *arguments):
        super().__init__(lab, *arguments)
        self.plots = plots

    def take_check(self, welcome):
        if script := self.plots.get("check"):
            self._lab.act(script)
            Person.take_check(self, welcome)

    def answer(self, planned, attempt):
        self.plot = self.plots.get((planned.trial, attempt))
        return super().answer(planned, attempt)

    def _gesture(self, intended):
        usual = super()._gesture(intended)
        return self.plot(usual) if self.plot else usual


def sitting(lab, task, settings=(), plots=None, rig=None, opening=None, **traits):
    """Begin or resume sim01's session, and return its folder."""
    folder = names.session_folder(Path("data"), "sim01", task, 1)
    protocol = Study(None).protocol(task, None, settings)
    new = not names.holds_records(folder)
    header = new_header(protocol, "sim01", 1, "simulated", 0, protocol.cells()[0])
    header = header if new else read_header(folder)
    observer = experiment_of(header).draw_observer(traits, RandomStream(0, "sim01", "observer"))
    rig = rig or rig_of(lab)
    lab.act(opening or gestures.getting_ready(lab))
    with claim(folder):
        person = partial(ScriptedResponder, plots or {}, lab, observer)
        sit(
            Booking(folder, header, new),
            rig,
            "check" in (plots or ()),
            simulated_local_devices(lab),
            person,
        )
    return folder


def quitting(lab):
    while True:
        lab.keys.add("escape")
        yield 0.05
        lab.keys.clear()
        yield 0.3


def in_real_time(devices, script="None", eye_px=(108, 120)):
    """Return Python that starts the lab beneath a real command, and points rig.toml at it."""
    return f"""
import atexit, contextlib
from belieflab.hardware.simulated import gestures
from belieflab.hardware.simulated.hands import HandPose
from belieflab.hardware.simulated.lab import Lab
from belieflab.hardware.window import clock
stack = contextlib.ExitStack()
atexit.register(stack.close)
lab = stack.enter_context(Lab({set(devices)!r}, eye_px={eye_px!r}, now=clock).running())
if "tracker" in lab.devices:
    text = open("rig.toml", encoding="utf-8").read()
    text = text.replace("port = 22223", f"port = {{lab.cameras.server.port}}")
    open("rig.toml", "w", encoding="utf-8").write(text)
{script}
"""
