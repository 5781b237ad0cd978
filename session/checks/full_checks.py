"""The longer tests of ``belieflab check``. Each says what it measured, or raises the remedy."""

import numpy as np

from belieflab.configs.errors import UserError
from belieflab.hardware import screen_checks
from belieflab.hardware.headset import STAY_AWAKE
from belieflab.physics.optics import from_rows
from belieflab.physics.table import OFF_TABLE_M, PuckFrame
from belieflab.session.checks.quick_checks import headset_rate, tracker_rate, wait_for_key
from belieflab.session.frame_loop import FrameLoop
from belieflab.session.scenes.scene import Clip, page
from belieflab.session.setup import check_refresh

PATIENCE_S = 20.0
_TAPS = 3
_MAX_KEY_LAG_S = 0.25
_WATCH_S = 2.0
_MIN_AWAKE_S = 300.0
_MAX_NOISE_M, _MAX_LOST_SHARE = 5e-4, 0.05
_MIN_CAMERA_SHARE, _MIN_DEPTH_SHARE = 0.5, 0.3


def scaling(loop: FrameLoop) -> str:
    screen_checks.check_size(loop.window.size_px, loop.rig.screen)
    return "The window has the rig's {} x {} pixels.".format(*loop.window.size_px)


def refresh_rate(loop: FrameLoop) -> str:
    found = check_refresh(loop)
    rate = "It is unsteady" if found["refresh_hz"] is None else f"{found['refresh_hz']:.1f} Hz"
    return f"{rate}, but the rig waives this check." if found["refresh_waived"] else f"{rate}."


def key_timing(loop: FrameLoop) -> str:
    """A key's own time stamps must be on the frames' clock, and shortly before we hear of them."""
    lags_s: list[float] = []
    while len(lags_s) < _TAPS:
        request = f"Tap {loop.wording.key_label(loop.keys.respond)}: {len(lags_s) + 1} of {_TAPS}."
        press = wait_for_key(loop, page("Checking the keys", request, ""), PATIENCE_S)
        if press is not None and press.up_s is not None:
            lags_s.append(loop.now() - press.up_s)
    if not 0 <= (lag_s := float(np.median(lags_s))) <= _MAX_KEY_LAG_S:
        raise UserError(
            f"Key releases were stamped {1000 * lag_s:.0f} ms before they arrived. Use a wired "
            "keyboard on this PC, and no remote desktop."
        )
    return f"Presses and releases arrive {1000 * lag_s:.0f} ms after their own time stamps."


def headset(loop: FrameLoop) -> str:
    found = headset_rate(loop, page("Checking the headset", "", ""), _WATCH_S)
    return (
        f"{found['model']} at {found['refresh_hz']:g} Hz, with {found['dropped_share']:.0%} of "
        f"frames dropped. The eyes are set {1000 * found['ipd_m']:.0f} mm apart."
    )


def standby(loop: FrameLoop) -> str:
    """The headset lies still during a check, an alignment and a rest."""
    assert loop.devices.headset
    if (after_s := loop.devices.headset.pause_after_s()) is None:
        return "Frames go on while the headset lies still."
    text = f"SteamVR stops the frames once the headset has lain still for {after_s:g} s."
    if after_s < _MIN_AWAKE_S:
        raise UserError(f"{text} {STAY_AWAKE}")
    return text


def controller(loop: FrameLoop) -> str:
    device, name = loop.devices.headset, "the trigger"
    assert device
    scene, since_s = page("Checking the controller", f"Press {name}.", ""), loop.now()
    while not any(press.key == "respond" for press in device.presses):
        if loop.frame(scene) - since_s > PATIENCE_S:
            cause = device.controller_fault() or "Press it when asked."
            raise UserError(f"No press of {name} came in {PATIENCE_S:g} s. {cause}")
    if (fault := device.controller_fault()) is not None:
        raise UserError(str(fault))
    return f"The trigger answers. The controller's type is {device.controller_type}."


def tracker(loop: FrameLoop) -> str:
    device, table = loop.devices.tracker, loop.rig.calibration.table
    assert device
    device.take()
    loop.play(
        Clip.still(page("Checking the tracker", "Leave the puck on the table.", ""), _WATCH_S)
    )
    samples = device.take()
    rate_hz = tracker_rate(samples, loop.rig)
    poses = np.array([from_rows(sample.pose) for sample in samples if sample.pose])
    if (lost := 1 - len(poses) / len(samples)) > _MAX_LOST_SHARE:
        raise UserError(
            f"The puck was lost in {lost:.0%} of frames. Lay it on the table, clean its markers, "
            "and aim more cameras at the release line."
        )
    if (noise_m := float(poses[:, :3, 3].std(axis=0).max())) > _MAX_NOISE_M:
        raise UserError(
            f"The resting puck jitters by {1000 * noise_m:.1f} mm, and the limit is "
            f"{1000 * _MAX_NOISE_M:g} mm. Calibrate QTM again, and mask reflections."
        )
    if (
        table is not None
        and abs(off_m := PuckFrame(table).on_table(poses[0])[1, 3]) > OFF_TABLE_M / 2
    ):
        raise UserError(
            f"The puck is {1000 * off_m:+.0f} mm off the calibrated table. If it lies on the "
            "table, run 'belieflab calibrate table'."
        )
    return f"{rate_hz:.0f} Hz, with {1000 * noise_m:.2f} mm of noise and {lost:.0%} of frames lost."


def camera(loop: FrameLoop) -> str:
    device, rate_hz = loop.devices.camera, loop.rig.camera.rate_hz
    assert device
    scene, since_s, shares = page("Checking the depth camera", "", ""), loop.now(), []
    while loop.frame(scene) - since_s < _WATCH_S:
        if (frame := device.read()) is not None:
            shares.append(float((frame.depth_m > 0).mean()))
    if len(shares) < _MIN_CAMERA_SHARE * rate_hz * _WATCH_S:
        raise UserError(
            f"{len(shares) / _WATCH_S:.0f} frames a second came, not {rate_hz}. Use a USB 3 port "
            "and the camera's own cable, with no hub."
        )
    if (share := float(np.mean(shares))) < _MIN_DEPTH_SHARE:
        raise UserError(f"Only {share:.0%} of the picture has depth. Uncover the camera's lenses.")
    return f"{device.name} at {len(shares) / _WATCH_S:.0f} Hz; {share:.0%} of pixels have depth."
