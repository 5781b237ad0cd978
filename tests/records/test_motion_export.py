"""What Motion-BIDS asks for beside the samples."""

import json
from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest

from belieflab.hardware.simulated.lab import Lab
from belieflab.records.exporting.motion import Scans
from tests.support.commands import succeeds
from tests.support.lab import HAPTIC, calibrations, sitting


@pytest.mark.slow
def test_motion_has_nominal_rates_axes_and_one_clock_without_a_date():
    calibrations()
    with Lab(HAPTIC).running() as lab:
        lab.cameras.rate_hz = 298.7
        folder = sitting(lab, "puck-haptic", ["trials=1"])
    succeeds("export", "data", "--out", "bids")

    def sidecar(system, suffix):
        return json.loads(next(Path("bids").rglob(f"*-{system}_*_{suffix}.json")).read_bytes())

    rates = [sidecar(system, "motion")["SamplingFrequency"] for system in ("qualisys", "headset")]
    assert rates == [300, 90]
    frames = {
        system: next(iter(sidecar(system, "channels")["reference_frame"]["Levels"].values()))
        for system in ("qualisys", "headset")
    }
    assert [frame.get("SpatialAxes") for frame in frames.values()] == ["RSP", "RSP"]
    assert "40°" in frames["qualisys"]["Description"]  # The simulated table stands at 0.7 rad.

    scans = pd.read_csv("bids/sub-sim01/sub-sim01_scans.tsv", sep="\t")
    assert all((Path("bids/sub-sim01") / name).is_file() for name in scans.filename)
    tracker, head = map(datetime.fromisoformat, scans.acq_time)
    assert tracker.year == 1900
    first = {
        k: pd.read_csv(folder / f"streams/{k}_sitting-1.csv").iloc[0] for k in ("tracker", "head")
    }
    apart_s = first["head"].pose_s - first["tracker"].time_s
    assert (head - tracker).total_seconds() == pytest.approx(apart_s, abs=2e-6)


def test_each_visit_lists_its_own_recordings():
    scans = Scans(has_visits=True)
    scans.add_sitting("sub-a", 2, {"sub-a/motion/sub-a_task-x_motion.tsv": 1.5})
    table = dict(scans.files())["sub-a/ses-2/sub-a_ses-2_scans.tsv"].decode().split()
    assert table[2:] == ["motion/sub-a_ses-2_task-x_motion.tsv", "1900-01-01T00:00:01.500000"]
