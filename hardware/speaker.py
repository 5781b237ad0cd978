"""Sounds through Psychtoolbox's PortAudio, which can start them at a given time."""

import io
import os
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from belieflab.configs.errors import UserError

_MIXING_PLAYBACK = 9
_LOW_LATENCY = 1
_KEPT_SOUNDS = 32


class Speaker:
    """The computer's default output. Sounds that overlap are mixed."""

    def __init__(self) -> None:
        try:
            with _without_messages():
                from psychtoolbox import GetSecs, audio  # type: ignore[import-untyped]

                audio.verbosity(0)
                self._stream = audio.Stream(
                    mode=_MIXING_PLAYBACK, latency_class=_LOW_LATENCY, freq=[]
                )
                self._stream.start(repetitions=0)
        except Exception as error:  # Psychtoolbox raises plain exceptions.
            raise UserError(
                "This task plays sounds, and no sound output could be opened. Plug in speakers or "
                "headphones, make them the default output, and close programs that hold it."
            ) from error
        self._audio, self._now = audio, GetSecs
        self.rate_hz = round(self._stream.status["SampleRate"])
        self._tracks: OrderedDict[Hashable, Any] = OrderedDict()

    def load(self, key: Hashable, samples: Callable[[int], NDArray[np.float32]]) -> None:
        """Make a sound ready, from its stereo samples at a given rate. This is slow."""
        if key not in self._tracks:
            self._tracks[key] = self._audio.Slave(self._stream.handle, data=samples(self.rate_hz))
            if len(self._tracks) > _KEPT_SOUNDS:
                self._tracks.popitem(last=False)[1].close()
        self._tracks.move_to_end(key)

    def play(self, key: Hashable, delay_s: float) -> None:
        """Schedule a loaded sound to start after a delay, or as soon after that as possible."""
        when_s, track = self._now() + delay_s, self._tracks[key]
        if track.status["State"]:
            track.stop()
        track.start(when=when_s)

    def silence(self) -> None:
        for track in self._tracks.values():
            track.stop(block_until_stopped=0)

    def close(self) -> None:
        for track in self._tracks.values():
            track.close()
        self._stream.close()


class SilentSpeaker(Speaker):
    """Plays nothing, for a pilot on a computer without a sound output."""

    def __init__(self) -> None:
        self._tracks = OrderedDict()

    def load(self, key: Hashable, samples: Callable[[int], NDArray[np.float32]]) -> None:
        pass

    def play(self, key: Hashable, delay_s: float) -> None:
        pass

    def close(self) -> None:
        pass


@contextmanager
def _without_messages() -> Iterator[None]:
    """Drop what Psychtoolbox and the sound drivers print, from Python and from C."""
    saved = {number: os.dup(number) for number in (1, 2)}
    try:
        with Path(os.devnull).open("wb") as nowhere:
            for number in saved:
                os.dup2(nowhere.fileno(), number)
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            yield
    finally:
        for number, copy in saved.items():
            os.dup2(copy, number)
            os.close(copy)
