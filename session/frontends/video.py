"""Clips into a video file, with no need of a screen."""

import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import imageio_ffmpeg
import numpy as np

from belieflab.configs.errors import UserError
from belieflab.session.frontends.contexts import headless_context
from belieflab.session.frontends.flat_view import FlatView
from belieflab.session.frontends.paint import paint_scene
from belieflab.session.scenes.scene import Clip
from belieflab.session.scenes.sounds import Cue

SIZE_PX = (1280, 720)
FRAMES_PER_S = 30
SUFFIXES = (".mp4", ".mkv", ".mov")
_SAMPLES_PER_S = 48_000
_STEREO_BYTES = 8


def write_video(clips: Iterable[Clip], path: Path, speed: float = 1.0) -> None:
    """Write clips one after another, as H.264. Sounds keep their own length at any speed."""
    if path.suffix.lower() not in SUFFIXES:
        raise UserError(f"A video's name must end in one of {', '.join(SUFFIXES)}: got {path}.")
    if path.exists():
        raise UserError(f"{path} exists already. Delete it, or choose another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.resolve().with_name(f".partial-{path.name}")
    partial.touch()  # Our message about a folder that cannot be written is clearer than ffmpeg's.
    encoder = imageio_ffmpeg.write_frames(
        str(partial), SIZE_PX, fps=FRAMES_PER_S, quality=7, output_params=["-preset", "veryfast"]
    )
    worlds = FlatView(headless_context, SIZE_PX)
    sounds: list[tuple[float, Cue]] = []
    try:
        encoder.send(None)
        start_s = 0.0
        time_s, shown, pixels = 0.0, None, b""
        for clip in clips:
            sounds += [((start_s + at_s) / speed, cue) for at_s, cue in clip.sounds]
            start_s += clip.duration_s
            while time_s < clip.duration_s:
                if (scene := clip.scene_at(time_s)) != shown:
                    world = worlds.picture(scene) if scene.world else None
                    shown, pixels = scene, paint_scene(scene, SIZE_PX, world).tobytes()
                encoder.send(pixels)
                time_s += speed / FRAMES_PER_S
            time_s -= clip.duration_s
        encoder.close()
        if sounds:
            _add_sounds(partial, sounds)
        partial.replace(path)
    finally:
        worlds.close()
        encoder.close()
        partial.unlink(missing_ok=True)


def _add_sounds(video: Path, sounds: list[tuple[float, Cue]]) -> None:
    """Give a video a sound track. It is mixed in a file, as an hour of it would fill the memory."""
    track, both = video.with_suffix(".raw"), video.with_stem(f"{video.stem}-sound")
    try:
        with track.open("w+b") as file:
            for time_s, cue in sounds:
                _mix_in(file, round(time_s * _SAMPLES_PER_S), cue)
        raw = ["-f", "f32le", "-ar", str(_SAMPLES_PER_S), "-ac", "2", "-i", str(track)]
        command = [imageio_ffmpeg.get_ffmpeg_exe(), "-y", "-v", "error", "-i", str(video), *raw]
        subprocess.run([*command, "-c:v", "copy", "-c:a", "aac", str(both)], check=True)
        both.replace(video)
    finally:
        track.unlink(missing_ok=True)
        both.unlink(missing_ok=True)


def _mix_in(track: BinaryIO, first_sample: int, cue: Cue) -> None:
    samples = cue.samples(_SAMPLES_PER_S).ravel()
    track.seek(first_sample * _STEREO_BYTES)
    earlier = np.frombuffer(track.read(samples.nbytes), "<f4")
    samples[: len(earlier)] += earlier
    track.seek(first_sample * _STEREO_BYTES)
    track.write(samples.astype("<f4").tobytes())
