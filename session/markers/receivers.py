"""Making sure that markers arrive: before a sitting, during it, and in ``belieflab check``."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from belieflab.configs.errors import UserError
from belieflab.configs.rig import Rig
from belieflab.hardware.markers.lsl_outlet import LslOutlet
from belieflab.records.schema import Marker
from belieflab.session.frame_loop import FrameLoop
from belieflab.session.markers.marker_sender import MarkerOutputs, open_marker_outputs
from belieflab.session.scenes.scene import Clip, Scene, page

PATIENCE_S = 60.0
TEST_CODES = (1, 2, 4, 8, 16, 32, 64, 128)
"""One for each line of a trigger box."""
WAIVE_KEY = "f9"
"""Not the response key, which the participant may be tapping."""
_TEST_EVERY_S = 0.25


def wait_for_recorder(loop: FrameLoop, outputs: MarkerOutputs) -> None:
    """Hold a sitting back until its LSL stream is recorded, or the experimenter waives that."""
    if (outlet := outputs.lsl) is None:
        return
    scene = _waiting_page(outlet, f"{WAIVE_KEY.upper()} begins without it.")

    def wait() -> None:
        since_s = loop.now()
        while not (outlet.has_receiver or loop.released(WAIVE_KEY, since_s)):
            loop.frame(scene)

    loop.uninterrupted(wait)


def sending_markers(
    loop: FrameLoop, outputs: MarkerOutputs, sitting: int, log: Callable[[Marker], None]
) -> AbstractContextManager[None]:
    """Send a sitting's markers, log them, and let the experimenter's view know how they fared."""

    def keep(marker: Marker) -> None:
        log(marker)
        loop.tell(marker)

    return loop.markers.sending(outputs, sitting, keep, loop.now)


def check_lsl(loop: FrameLoop) -> str:
    """Wait for a recorder, and send it test markers."""
    with open_marker_outputs(_only(loop, serial_port=""), loop.window.now) as outputs:
        outlet, since_s = outputs.lsl, loop.now()
        assert outlet
        scene = _waiting_page(outlet, "")
        while not outlet.has_receiver:
            if loop.frame(scene) - since_s > PATIENCE_S:
                raise UserError(
                    f"No program opened the stream '{outlet.name}' in {PATIENCE_S:g} s. Start "
                    "recording it when asked. If it is not listed there, put both PCs on one "
                    "network, and let Python through the firewall."
                )
        for code in TEST_CODES:
            outlet.send(f"test/{code}", code, _show_code(loop, code) + loop.zero_s)
        if not outlet.has_receiver:
            raise UserError(
                f"The program that had opened '{outlet.name}' went away during the test. Keep "
                "recording until the check is over, and use a wired network."
            )
        return f"A program has opened '{outlet.name}', and was sent {len(TEST_CODES)} test markers."


def check_trigger_box(loop: FrameLoop) -> str:
    """Pulse each line once. Only the recording can show that they arrive."""
    with open_marker_outputs(_only(loop, lsl=False), loop.window.now) as outputs:
        box = outputs.box
        assert box
        pulses = []
        for code in TEST_CODES:
            _show_code(loop, code)
            pulses.append((loop.window.now(), box.send(code)))
    written = [(asked_s, pulse.result() if pulse.done() else None) for asked_s, pulse in pulses]
    delays_s = [written_s - asked_s for asked_s, written_s in written if written_s is not None]
    if len(delays_s) < len(pulses):
        raise UserError(
            f"The trigger box on {box.name} took only {len(delays_s)} of {len(pulses)} codes. "
            "Check its cable, and use a USB port without a hub."
        )
    return (
        f"{box.name} took each code within {1000 * max(delays_s):.1f} ms. See that the recording "
        f"shows {', '.join(map(str, TEST_CODES))}: a missing one is a dead line."
    )


def _only(loop: FrameLoop, **switched_off: object) -> Rig:
    markers = loop.rig.markers.model_copy(update=switched_off)
    return loop.rig.model_copy(update={"markers": markers})


def _show_code(loop: FrameLoop, code: int) -> float:
    """Show a code for a moment, and return the time of the last frame."""
    loop.play(Clip.still(page("Checking the markers", f"Code {code}", ""), _TEST_EVERY_S))
    return loop.flips_s[-1]


def _waiting_page(outlet: LslOutlet, footer: str) -> Scene:
    body = f"For the experimenter: start recording the LSL stream '{outlet.name}'."
    return page("Waiting for the recorder", body, footer)
