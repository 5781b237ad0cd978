"""The checks with which every sitting begins. Each returns what the log keeps of it."""

from collections.abc import Sequence
from math import inf
from typing import Any

from belieflab.configs.errors import UserError
from belieflab.configs.rig import Rig
from belieflab.hardware.keyboard import NO_KEY_TIMES, Press
from belieflab.hardware.tracker import Sample
from belieflab.session.frame_loop import FrameLoop, Interrupted
from belieflab.session.scenes.scene import Clip, Scene

KEY_TEST_S = 5.0
_WARM_UP_S, _RATE_TEST_S = 0.5, 1.0
_RATE_SLACK = 0.95


def wait_for_key(loop: FrameLoop, scene: Scene, patience_s: float = inf) -> Press | None:
    """Wait for one press, and refuse a keyboard that gives no presses or no releases."""
    window, key, heard = loop.window, loop.keys.respond, False
    window.key_seen = False
    since_s = all_well_s = loop.now()
    while (press := loop.released(key, since_s)) is None:
        try:
            now_s = loop.frame(scene)
        except Interrupted:
            return None  # It takes a whole press to end a pause.
        finally:
            loop.flips_s.clear()
        heard = heard or bool(loop.presses)
        if heard or not window.key_seen:
            all_well_s = now_s
        if now_s - all_well_s > KEY_TEST_S:
            raise UserError(f"A key was pressed but Psychtoolbox missed it, {NO_KEY_TIMES}")
        down_s = loop.keyboard.held_since_s(key)
        if down_s is not None and window.now() - down_s > KEY_TEST_S:
            raise UserError(
                f"The {key} key went down, and no release came in {KEY_TEST_S:g} s. Presses "
                "cannot be timed without releases. Check that the key is not stuck or held, "
                "or try another keyboard."
            )
        if now_s - since_s > patience_s:
            raise UserError(
                f"No press of {key.upper()} came in {patience_s:g} s. Tap it when asked."
            )
    return press


def measure_devices(loop: FrameLoop, scene: Scene) -> dict[str, Any]:
    """Show a scene for a moment, and refuse a tracker or a headset that does not keep up."""
    devices, found = loop.devices, dict[str, Any]()
    if devices.camera is not None:
        found["camera"] = {
            "name": devices.camera.name,
            "recording": bool(loop.rig.camera.recording),
        } | devices.camera.options
    if devices.headset is not None:
        found["headset"] = headset_rate(loop, scene, _RATE_TEST_S)
    if (tracker := devices.tracker) is not None:

        def listen() -> list[Sample]:
            tracker.take()
            loop.play(Clip.still(scene, _RATE_TEST_S / 2))
            return tracker.take()

        rate_hz = tracker_rate(loop.uninterrupted(listen), loop.rig)
        found["tracker"] = {"rate_hz": round(rate_hz, 1)} | tracker.about
    return found


def headset_rate(loop: FrameLoop, scene: Scene, duration_s: float) -> dict[str, Any]:
    headset = loop.devices.headset
    assert headset

    def watch() -> float:
        loop.play(Clip.still(scene, _WARM_UP_S))
        loop.flips_s.clear()
        loop.play(Clip.still(scene, duration_s))
        return (loop.dropped_frames or 0) / (duration_s * headset.refresh_hz)

    dropped, limit = min(loop.uninterrupted(watch), 1.0), loop.rig.headset.max_dropped_share
    if dropped > limit:
        raise UserError(
            f"The headset had to repeat {dropped:.0%} of its frames, and headset.max_dropped_share "
            f"allows {limit:.0%}. Move it, so that it is awake. Close other programs, let Python "
            "use the fast graphics card, or lower the resolution in SteamVR's video settings."
        )
    return {
        "model": headset.model,
        "controller": headset.controller_type,
        "refresh_hz": headset.refresh_hz,
        "eye_px": headset.size_px,
        "ipd_m": round(headset.ipd_m, 4),
        "dropped_share": dropped,
    }


def tracker_rate(samples: Sequence[Sample], rig: Rig) -> float:
    """Take the rate from the frames that came: QTM may stream fewer than it captures."""
    span_s = samples[-1].tracker_s - samples[0].tracker_s if samples else 0.0
    rate_hz = (len(samples) - 1) / span_s if span_s > 0 else 0.0
    if rate_hz < _RATE_SLACK * rig.tracker.min_rate_hz:
        raise UserError(
            f"The tracker (QTM) streams {rate_hz:.0f} frames a second, and a release needs "
            f"{rig.tracker.min_rate_hz:g}. Raise the capture and real-time rates in QTM."
        )
    return rate_hz
