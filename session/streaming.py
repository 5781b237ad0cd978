"""Writing what the devices measure into a sitting's streams."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from belieflab.hardware.tracker import Sample
from belieflab.physics.optics import Matrix
from belieflab.records.motion.streams import Streams
from belieflab.session.frame_loop import FrameLoop
from belieflab.session.frontends.headset import HeadsetFrontend


@contextmanager
def streaming(loop: FrameLoop, folder: Path, sitting: int) -> Iterator[Streams]:
    """Keep every tracker sample and every head pose, in trials and between them."""
    tracker, headset, frontend = loop.devices.tracker, loop.devices.headset, loop.frontend
    kinds = ["frames", *(kind for kind, on in (("tracker", tracker), ("head", headset)) if on)]

    def keep_sample(sample: Sample) -> None:
        residual = "" if sample.residual_m is None else f"{sample.residual_m:.6f}"
        times = f"{sample.received_s - loop.zero_s:.6f},{sample.tracker_s:.6f}"
        streams.add_pose("tracker", f"{times},{sample.frame},{residual}", sample.pose)

    def keep_head(shown_s: float, head: Matrix | None) -> None:
        assert headset
        lead = (
            f"{shown_s - loop.zero_s:.6f},{headset.dropped_frames},{headset.ipd_m:.4f},"
            f"{headset.head_s - loop.zero_s:.6f}"
        )
        streams.add_pose("head", lead, None if head is None else head[:3].ravel().tolist())

    with closing(Streams(folder, sitting, kinds)) as streams:
        loop.streams = streams
        if tracker is not None:
            tracker.on_sample = keep_sample
        if isinstance(frontend, HeadsetFrontend):
            frontend.on_frame = keep_head
        try:
            yield streams
        finally:
            loop.streams = None
            if tracker is not None:
                tracker.collect()
                tracker.on_sample = lambda _: None
            if isinstance(frontend, HeadsetFrontend):
                frontend.on_frame = lambda *_: None
