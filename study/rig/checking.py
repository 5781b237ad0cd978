"""Testing a rig before anyone is in the chair. One failure does not hide the others."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from belieflab.configs.devices import Device
from belieflab.configs.errors import UserError
from belieflab.configs.protocol import Protocol
from belieflab.configs.rig import Rig
from belieflab.hardware.devices import open_devices
from belieflab.records.folder.rig_checks import RigFinding
from belieflab.records.writer import check_free_space
from belieflab.session.checks import full_checks
from belieflab.session.frame_loop import FrameLoop, Stopped
from belieflab.session.markers.receivers import check_lsl, check_trigger_box
from belieflab.session.pages.text_checks import check_texts
from belieflab.session.pages.wording import Wording
from belieflab.session.setup import LocalDevices, Needs, bare_frame_loop
from belieflab.study.folder import Study
from belieflab.study.headers import settings_of_all_levels, trial_experiment
from belieflab.study.language import texts_for

_Tests = Mapping[str, Callable[[FrameLoop], str]]
_DEVICE_TESTS: dict[Device, _Tests] = {
    "headset": {
        "headset": full_checks.headset,
        "standby": full_checks.standby,
        "controller": full_checks.controller,
    },
    "tracker": {"tracker": full_checks.tracker},
    "camera": {"depth camera": full_checks.camera},
}


def check_rig(
    rig: Rig,
    protocol: Protocol | None,
    data: Path,
    local_devices: LocalDevices,
    language: str | None = None,
) -> Iterator[RigFinding]:
    """Yield each finding as it is made. Without a protocol, the screen and the keys are tested."""
    levels = settings_of_all_levels(protocol) if protocol else []  # A visit may change the display.
    devices = frozenset(device for own in levels for device in own.devices())
    yield _finding("folder", lambda: _try_writing(data))
    existing = next(path for path in (data.resolve(), *data.resolve().parents) if path.exists())
    yield _finding("disk", lambda: f"{check_free_space(existing, devices):,} MB are free.")
    if protocol is not None:
        yield _finding("rig", lambda: _check_rig_for_task(rig, protocol))
        yield _finding("texts", lambda: _check_texts(rig, protocol, Study.of(data), language))
    working: list[Device] = []
    # All that are missing are named before the first slow test.
    for device in (device for device in _DEVICE_TESTS if device in devices):
        try:
            with open_devices({device}, rig, local_devices.clock):
                working.append(device)
        except UserError as error:
            yield RigFinding(check=next(iter(_DEVICE_TESTS[device])), passed=False, text=str(error))
    for device in working:
        needs = Needs(frozenset({device}))
        if device == "headset":  # Its frames are timed with the task's own room.
            worn = next(own for own in levels if device in own.devices())
            needs = replace(needs, surroundings=trial_experiment(worn).surroundings(rig))
        tests = {**_tests_of_task(levels, device), **_DEVICE_TESTS[device]}
        yield from _test_in_frame_loop(rig, needs, local_devices, tests)
    keys = {"key timing": full_checks.key_timing}
    if not levels or not all(own.devices() for own in levels):
        screen = {"scaling": full_checks.scaling, "refresh rate": full_checks.refresh_rate}
        yield from _test_in_frame_loop(rig, Needs(), local_devices, screen | keys)
    elif len(working) == len(devices - {"controller"}):
        yield from _test_in_frame_loop(rig.windowed(), Needs(), local_devices, keys)
    markers = {"trigger box": check_trigger_box} if rig.markers.serial_port else {}
    if markers := markers | ({"LSL markers": check_lsl} if rig.markers.lsl else {}):
        # A small window, since the recorder may have to be started on this PC.
        yield from _test_in_frame_loop(rig.windowed(), Needs(), local_devices, markers)


def _tests_of_task(levels: Sequence[Protocol], device: Device) -> _Tests:
    """Each of the task's own tests must pass at every level that uses the device."""
    each = [
        trial_experiment(own).device_checks(device) for own in levels if device in own.devices()
    ]

    def at_every_level(name: str, loop: FrameLoop) -> str:
        return " ".join(dict.fromkeys(tests[name](loop) for tests in each if name in tests))

    return {name: partial(at_every_level, name) for tests in each for name in tests}


def _test_in_frame_loop(
    rig: Rig, needs: Needs, local_devices: LocalDevices, tests: _Tests
) -> Iterator[RigFinding]:
    try:
        with bare_frame_loop(rig, needs, local_devices) as loop:
            loop.pauses_for_faults = False
            for name, test in tests.items():
                yield _finding(name, lambda: loop.uninterrupted(lambda: test(loop)))  # noqa: B023
    except UserError as error:
        yield RigFinding(check=", ".join(tests), passed=False, text=str(error))
    except Stopped as stop:
        raise UserError(f"The check is unfinished, because {stop}.") from stop


def _finding(name: str, test: Callable[[], str]) -> RigFinding:
    try:
        return RigFinding(check=name, passed=True, text=test())
    except UserError as error:
        return RigFinding(check=name, passed=False, text=str(error))


def _try_writing(data: Path) -> str:
    try:
        data.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=data, buffering=0) as file:
            file.write(b"belieflab")
    except OSError as error:
        raise UserError(
            f"Cannot write to {data}: {error.strerror}. Choose another with --data."
        ) from error
    return f"{data} can be written."


def _check_rig_for_task(rig: Rig, protocol: Protocol) -> str:
    for own in settings_of_all_levels(protocol):
        trial_experiment(own).check_rig(rig)
    dates = [
        f"{name} {own.date[:10]}"
        for name, own in rig.calibration
        if own and "tracker" in protocol.devices()
    ]
    if (curve := rig.screen.luminance) is not None and not protocol.devices():
        dates.append(f"gamma ({curve.method}) {curve.date[:10]}".strip())
    calibrated = f" Calibrated: {', '.join(dates)}." if dates else ""
    return f"It has what {protocol.experiment} needs.{calibrated}"


def _check_texts(rig: Rig, protocol: Protocol, study: Study, language: str | None) -> str:
    texts = texts_for(study.root, protocol.experiment, language)
    for own in settings_of_all_levels(protocol):
        check_texts(trial_experiment(own, texts).outline(), Wording(rig.keys, own.devices(), texts))
    return f"Those in '{texts.language}' can all be shown."
