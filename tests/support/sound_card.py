"""A stand-in beneath PortAudio: an ALSA device that writes, at a card's pace, into a pipe."""

import os
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

RATE_HZ = 44_100
_BLOCK_S = 0.01


class SoundCard:
    def __init__(self, settings):
        self.env = {"ALSA_CONFIG_PATH": str(settings)}
        self.heard = bytearray()

    @property
    def left(self):
        return np.frombuffer(self.heard[: len(self.heard) // 8 * 8], "<f4")[::2]


def no_sound_card():
    """Return the environment of a computer that has none."""
    Path("alsa-empty.conf").touch()
    return {"ALSA_CONFIG_PATH": str(Path("alsa-empty.conf").resolve())}


@contextmanager
def sound_card():
    pipe, settings = Path("sound.pipe").resolve(), Path("alsa.conf").resolve()
    device = f'type file; slave.pcm {{ type null }}; file "{pipe}"; format raw'
    settings.write_text(f"pcm.!default {{ {device} }}\n", encoding="utf-8")
    pipe.unlink(missing_ok=True)
    os.mkfifo(pipe)
    card, over, reader = SoundCard(settings), threading.Event(), os.open(pipe, os.O_RDWR)

    def listen():
        while not over.is_set():
            card.heard += os.read(reader, round(8 * RATE_HZ * _BLOCK_S))
            time.sleep(_BLOCK_S)

    listener = threading.Thread(target=listen)
    listener.start()
    try:
        yield card
    finally:
        over.set()
        listener.join(0.2)
        if listener.is_alive():
            os.write(reader, bytes(8))  # It waits for more.
        listener.join()
        os.close(reader)
