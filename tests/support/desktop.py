"""A private X display, and a pair of hands on it: real key events into real windows."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
from PIL import ImageGrab

SIZE_PX = (1280, 720)
WINE = os.environ.get("BELIEFLAB_WINE")
"""scripts/test-windows sets this, and then the programs on a desktop are Windows's."""
PATIENCE_S = 300 if WINE else 90


@contextmanager
def xvfb(size_px=SIZE_PX):
    """Start a display of our own, so that no key ever reaches someone's desktop."""
    reader, writer = os.pipe()
    screen = f"{size_px[0]}x{size_px[1]}x24"
    command = ["Xvfb", "-displayfd", str(writer), "-screen", "0", screen, "-nolisten", "tcp"]
    server = subprocess.Popen([*command, "-noreset"], pass_fds=[writer], stderr=subprocess.DEVNULL)
    os.close(writer)
    try:
        with os.fdopen(reader) as pipe:
            yield Desktop(f":{int(pipe.readline())}")
    finally:
        server.terminate()
        server.wait()


class Desktop:
    def __init__(self, display):
        self.display = display
        self.env = os.environ | {"DISPLAY": display}
        self.env.pop("WAYLAND_DISPLAY", None)
        self.python = [WINE, "python"] if WINE else [sys.executable]

    def xdotool(self, *words):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(
            command, env=self.env, check=True, capture_output=True, text=True
        ).stdout

    def hold(self, seconds, key="space"):
        self.xdotool("keydown", "--delay", 0, key, "sleep", seconds, "keyup", "--delay", 0, key)

    def tap(self, key="space"):
        self.hold(0.03, key)

    def screenshot(self):
        return ImageGrab.grab(xdisplay=self.display)

    def looks(self):
        """Name what is on the screen: the rink, a page of text, the small prompt, or black."""
        pixels = np.asarray(self.screenshot())[::2, ::2, :3]
        lit = pixels.max(axis=2) > 90
        if lit.mean() > 0.3:
            return "rink"
        rows = np.nonzero(lit.any(axis=1))[0]
        if not len(rows):
            return "black"
        return "page" if np.ptp(rows) > 0.2 * len(lit) else "prompt"

    def close_window(self):
        """Send what a window manager sends when its close button is clicked."""
        from Xlib import display, protocol

        server = display.Display(self.display)
        window = server.create_resource_object("window", self.window_id())
        data = (32, [server.intern_atom("WM_DELETE_WINDOW"), 0, 0, 0, 0])
        kind = server.intern_atom("WM_PROTOCOLS")
        window.send_event(protocol.event.ClientMessage(window=window, client_type=kind, data=data))
        server.sync()
        server.close()

    @contextmanager
    def other_window_in_focus(self):
        from Xlib import X, display

        ours, server = self.window_id(), display.Display(self.display)
        self.xdotool("windowfocus", "--sync", ours)
        other = server.screen().root.create_window(0, 0, 1, 1, 0, X.CopyFromParent)
        other.map()
        other.set_input_focus(X.RevertToParent, X.CurrentTime)
        server.sync()
        yield
        self.xdotool("windowfocus", "--sync", ours)
        server.close()

    def window_id(self):
        return int(self.xdotool("search", "--name", "^belieflab$").split()[0])

    @contextmanager
    def start(self, *arguments, cwd=None, before="", env=None):
        """Run a belieflab command here. ``before`` is Python that runs first, to plant a fault."""
        program = f"{before}\nfrom belieflab.cli.app import main\nmain()"
        process = subprocess.Popen(
            [*self.python, "-c", program, *map(str, arguments)],
            cwd=cwd,
            env=self.env | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        try:
            yield Program(self, process)
        finally:
            process.kill()
            process.wait()
            process.stdout.close()
            self.xdotool("keyup", "space")


class Program:
    def __init__(self, desktop, process):
        self.desktop = desktop
        self.process = process
        self._look_every_s = 0.3  # Screenshots are dear, and a program is slow to start.

    def wait_until(self, condition, what):
        deadline = time.monotonic() + PATIENCE_S
        while True:
            ended = self.process.poll() is not None
            if condition():
                self._look_every_s = 0.02
                return
            assert not ended, f"It ended before {what}:\n{self.process.stdout.read()}"
            assert time.monotonic() < deadline, f"No {what}; the screen is {self.desktop.looks()}"
            time.sleep(self._look_every_s)

    def see(self, *looks):
        """Wait for a screen, and a moment more: it is visible just before its onset is stamped."""
        self.wait_until(lambda: self.desktop.looks() in looks, " or ".join(looks))
        time.sleep(0.15)

    def turn_page(self, key="space"):
        self.see("page", "prompt")
        before = self.desktop.screenshot().tobytes()
        self.desktop.tap(key)
        self.wait_until(lambda: self.desktop.screenshot().tobytes() != before, "new screen")

    def shoot(self, seconds):
        """Make a shot without feedback, and go on to the next screen."""
        self.see("rink")
        self.desktop.hold(seconds)
        self.see("prompt", "page")
        if self.desktop.looks() == "prompt":
            self.turn_page()

    def finish(self):
        """Return the exit status and all that was printed."""
        output = self.process.communicate(timeout=PATIENCE_S)[0]
        return self.process.returncode, output


def logged(folder, event):
    """Read events straight from the file, as another program would."""
    path = folder / "events.jsonl"
    lines = path.read_text(encoding="utf-8").split("\n")[:-1] if path.exists() else []
    return [values for values in map(json.loads, lines) if values["event"] == event]
