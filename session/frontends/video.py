"""Clips into a video file, with no need of a screen."""

from collections.abc import Iterable
from pathlib import Path

import imageio_ffmpeg

from belieflab.configs.errors import UserError
from belieflab.session.frontends.contexts import headless_context
from belieflab.session.frontends.flat_view import FlatView
from belieflab.session.frontends.paint import paint_scene
from belieflab.session.scenes.scene import Clip

SIZE_PX = (1280, 720)
FRAMES_PER_S = 30
SUFFIXES = (".mp4", ".mkv", ".mov")


def write_video(clips: Iterable[Clip], path: Path, speed: float = 1.0) -> None:
    """Write clips one after another, as H.264."""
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
    try:
        encoder.send(None)
        time_s, shown, pixels = 0.0, None, b""
        for clip in clips:
            while time_s < clip.duration_s:
                if (scene := clip.scene_at(time_s)) != shown:
                    world = worlds.picture(scene) if scene.world else None
                    shown, pixels = scene, paint_scene(scene, SIZE_PX, world).tobytes()
                encoder.send(pixels)
                time_s += speed / FRAMES_PER_S
            time_s -= clip.duration_s
        encoder.close()
        partial.replace(path)
    finally:
        worlds.close()
        encoder.close()
        partial.unlink(missing_ok=True)
