"""The sounds of a task, as plain data, and their samples."""

import io
from dataclasses import dataclass, field
from math import tau
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from pydantic.dataclasses import dataclass as checked_dataclass

from belieflab.configs.errors import UserError
from belieflab.session.scenes.stimuli import CHECKED, ReadFile, Share

MAX_SOUND_S = 300
_RAMP_S = 0.005


@checked_dataclass(frozen=True, config=CHECKED)
class Tone:
    """A sine tone, which fades in and out over 5 ms so that it does not click.

    Put it in a step's scene. It begins with the step, and plays to its end.

    Parameters
    ----------
    frequency_hz
        Its pitch, up to 20,000 Hz.
    duration_s
        Its length, up to 300 s.
    volume
        From 0 for silence to 1 for the full amplitude.

    Examples
    --------
    >>> Tone(880, 0.2).volume
    0.5
    """

    frequency_hz: Annotated[float, Field(gt=0, le=20_000)] = 440.0
    duration_s: Annotated[float, Field(gt=0, le=MAX_SOUND_S)] = 0.1
    volume: Share = 0.5


@checked_dataclass(frozen=True, config=CHECKED)
class Sound:
    """A sound from a file.

    Put it in a step's scene. It begins with the step, and plays to its end.

    Parameters
    ----------
    file
        A WAV, FLAC, OGG or MP3 file, named from the folder of the task's own file.
    volume
        From 0 for silence to 1 for the full amplitude.

    Examples
    --------
    >>> Sound("sounds/right.wav", volume=0.8).file
    'sounds/right.wav'
    """

    file: str
    volume: Share = 1.0


@dataclass(frozen=True)
class Cue:
    """A sound with the means to read its file."""

    sound: Tone | Sound
    read_file: ReadFile = field(compare=False)

    def samples(self, rate_hz: int) -> NDArray[np.float32]:
        """Return a row for each sample, with the left and the right channel."""
        if isinstance(sound := self.sound, Tone):
            times_s = np.arange(max(round(sound.duration_s * rate_hz), 1)) / rate_hz
            ramp = np.minimum(np.minimum(times_s, times_s[::-1]) / _RAMP_S, 1)
            wave = np.sin(tau * sound.frequency_hz * times_s) * np.sin(ramp * tau / 4) ** 2
            channels = wave[:, None]
        else:
            channels = _decode(sound.file, self.read_file(sound.file), rate_hz)
        return np.ascontiguousarray(sound.volume * channels[:, [0, -1]], dtype=np.float32)


def _decode(name: str, content: bytes, rate_hz: int) -> NDArray[np.float64]:
    import soundfile  # type: ignore[import-untyped]

    try:
        with soundfile.SoundFile(io.BytesIO(content)) as file:
            if not 0 < file.frames <= MAX_SOUND_S * file.samplerate or file.channels > 2:
                raise UserError(
                    f"{name} must have one or two channels, and last up to {MAX_SOUND_S} s. "
                    "Save it so in a sound editor."
                )
            channels, own_rate_hz = file.read(always_2d=True), file.samplerate
    except soundfile.SoundFileError as error:
        raise UserError(f"{name} cannot be read as a sound. Save it as a WAV file.") from error
    if own_rate_hz == rate_hz:
        return channels
    from scipy.signal import resample_poly

    return resample_poly(channels, rate_hz, own_rate_hz)
