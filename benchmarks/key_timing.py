"""How far logged press times are from the presses that xdotool injects into the real window.

xdotool is sometimes late itself. So the X server's stamps of the same events, in whole
milliseconds, serve as a second truth: what really went in.

Give the number of presses as an argument; the default is 100.
"""

import random
import sys
import tempfile
from statistics import fmean, stdev

from Xlib import X, display

from belieflab.records import load_trials
from tests.support.commands import each, phase_sizes
from tests.support.desktop import xvfb


def stamped_hold_s(server: display.Display) -> float:
    """Return the time from the first to the last key event since the last call."""
    server.sync()
    events = [server.next_event() for _ in range(server.pending_events())]
    times_ms = [event.time for event in events if event.type in (X.KeyPress, X.KeyRelease)]
    return (times_ms[-1] - times_ms[0]) / 1000 if times_ms else 0.0


def main(presses: int) -> None:
    chance = random.Random(0)
    asked_s = [round(chance.uniform(0.05, 2.0), 3) for _ in range(presses)]
    stamped_s = []
    settings = each("--set", [*phase_sizes(prior=presses + 1), "timing.black_s=0.05"])
    with tempfile.TemporaryDirectory() as data, xvfb() as desktop:
        run = ["run", "puck-keyboard", "--participant", "x", "--pilot", "--skip-intro"]
        with desktop.start(*run, "--data", data, *settings) as sitting:
            sitting.turn_page()
            server = display.Display(desktop.display)
            window = server.create_resource_object("window", desktop.window_id())
            for part in (window, *window.query_tree().children):
                part.change_attributes(event_mask=X.KeyPressMask | X.KeyReleaseMask)
            for seconds in asked_s:
                sitting.see("rink")
                stamped_hold_s(server)
                desktop.hold(seconds)
                stamped_s.append(stamped_hold_s(server))
                sitting.turn_page()
        logged_s = load_trials(data)["press_s"]
    for name, truth_s in (("asked of xdotool", asked_s), ("stamped by the X server", stamped_s)):
        errors_ms = [1000 * (got - true) for got, true in zip(logged_s, truth_s, strict=True)]
        print(
            f"Logged minus {name}: mean {fmean(errors_ms):+.2f} ms, SD {stdev(errors_ms):.2f} ms, "
            f"worst {max(errors_ms, key=abs):+.2f} ms, "
            f"{sum(abs(error) <= 2 for error in errors_ms)} of {presses} within 2 ms"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
