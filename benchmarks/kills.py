"""Kill sessions at random moments, and see whether a finished trial is ever lost.

Each sitting is a forked process that books, locks, logs and syncs as ``run`` does, with a simulated
participant in place of the window. It tells this process through a pipe of each response that it
gives, and of each trial whose outcome it is shown. That witness is held against the log as plain
JSON, without our reader. Sessions are killed and resumed until they end, and must then equal an
unbroken one. This needs a system that forks.
"""

import argparse
import json
import os
import random
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from dataclasses import dataclass, field
from itertools import count, cycle
from pathlib import Path
from typing import Any, NoReturn

from belieflab.configs.errors import UserError
from belieflab.records.folder.locks import claim
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import Response, Trial
from belieflab.records.session import read_session
from belieflab.records.writer import create_session
from belieflab.session.experiment import PlannedTrial
from belieflab.session.finding import experiment_of
from belieflab.session.runner import AnyExperiment, Runner
from belieflab.session.simulated import ObserverResponder
from belieflab.session.sitting import record_sitting
from belieflab.session.verify import verify
from belieflab.study.booking import Booking, book_new, earlier_sessions
from belieflab.study.folder import Study

# Short sessions, so that starts and ends get their share of kills. Two tasks get void attempts.
TASKS = {
    "puck-keyboard": [
        *(
            f"phases.{name}.trials=10"
            for name in ("prior", "feedback", "no-feedback", "collisions")
        ),
        *("phases.collisions.collisions_each=2", "timing.max_press_s=1.4"),
    ],
    "puck-haptic": ["trials=40"],
    "s2afc": ["trials_per_chain=5"],
    "moa": ["trials_per_role=6"],
    "d2afc": ["trials_per_pair=6"],
    "hand-span": ["rounds=12"],
    "interception-timing": [
        *(f"phases.{name}.repeats=1" for name in ("training-1", "training-2", "main")),
        "timing.max_response_s=3.5",
    ],
    "reproduction": ["trials=10", "practice_trials=1"],
    "speed-2afc": ["repeats=8", "ref_speeds_deg_s=[6]", "practice_trials=2"],
    "interception-walk": ["repeats=1", "target.directions_deg=90", "practice_trials=2"],
}
Row = dict[str, Any]
_PLACE = ("phase", "trial", "attempt")
_MAY_DIFFER = {"line", "crc", "sitting", "onset_s"}


@dataclass
class Tally:
    kills: Counter[str] = field(default_factory=Counter)
    moments: Counter[str] = field(default_factory=Counter)
    witnessed: int = 0
    sessions: int = 0
    lost: list[str] = field(default_factory=list)
    unequal: list[str] = field(default_factory=list)


class ReportingResponder(ObserverResponder):
    def __init__(self, experiment: AnyExperiment, pipe: int) -> None:
        super().__init__(experiment, experiment.draw_observer({}, RandomStream("P1")))
        self._pipe = pipe

    def answer(self, planned: PlannedTrial, attempt: int) -> Response:
        response = super().answer(planned, attempt)
        given = response.model_dump(mode="json", exclude_none=True)
        self._given = given | dict(
            zip(_PLACE, (planned.phase, planned.trial, attempt), strict=True)
        )
        return response

    def see_outcome(self, trial: Trial) -> None:
        os.write(self._pipe, json.dumps(self._given).encode("ascii") + b"\n")
        super().see_outcome(trial)


def sit(task: str, data: Path, seed: int, pipe: int) -> None:
    """Begin the session, or resume it."""
    if earlier := earlier_sessions(data, "P1", task):
        booking = Booking(earlier[-1].folder, earlier[-1].header, new=False)
    else:
        protocol = Study(None).protocol(task, None, TASKS[task])
        booking = book_new(data, protocol, "P1", "human", seed, None, print)
    with claim(booking.folder):
        if booking.new:
            create_session(booking.folder, booking.header)
        session, experiment = read_session(booking.folder), experiment_of(booking.header)
        if not session.finished:
            runner, person = (
                Runner(experiment, session.presented),
                ReportingResponder(experiment, pipe),
            )
            with record_sitting(session) as (recorder, number):
                runner.run(person, recorder, number)


def in_process(
    task: str, data: Path, seed: int, kill_after_s: float | None
) -> tuple[bool, list[Row]]:
    """Hold a sitting. Return whether the kill came in time, and the trials that it finished."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        _be_child(task, data, seed, writer)
    os.close(writer)
    if kill_after_s is not None:
        time.sleep(kill_after_s)
        os.kill(child, signal.SIGKILL)
    with os.fdopen(reader, "rb") as pipe:
        finished = [json.loads(line) for line in pipe]
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status not in (0, -signal.SIGKILL):
        raise RuntimeError(f"A sitting of {task} failed by itself.")
    return status != 0, finished


def _be_child(task: str, data: Path, seed: int, pipe: int) -> NoReturn:
    try:
        sit(task, data, seed, pipe)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def whole_lines(data: Path) -> list[Row]:
    content = b"".join(path.read_bytes() for path in data.glob("*/*/events.jsonl"))
    return [json.loads(line) for line in content.split(b"\n")[:-1]]


def substance(data: Path) -> list[Row]:
    own = (row for row in whole_lines(data) if row["event"] != "sitting")
    return [{name: row[name] for name in row.keys() - _MAY_DIFFER} for row in own]


def kill_until_done(task: str, root: Path, seed: int, most: int, tally: Tally) -> None:
    """Break one session with up to ``most`` kills, and then hold it against an unbroken one."""
    unbroken, broken, chance = root / "unbroken", root / "broken", random.Random(seed)
    start_s = time.perf_counter()
    in_process(task, unbroken, seed, None)
    span_s, finished = time.perf_counter() - start_s, list[Row]()
    for kills in count():
        killed, new = in_process(
            task, broken, seed, chance.uniform(0, span_s) if kills < most else None
        )
        finished, rows = finished + new, whole_lines(broken)
        trials = {tuple(map(row.get, _PLACE)): row for row in rows if row["event"] == "trial"}
        tally.lost += [
            f"{task}, seed {seed}: {given}"
            for given in finished
            if not given.items() <= trials.get(tuple(map(given.get, _PLACE)), {}).items()
        ]
        if not killed:
            break
        tally.kills[task] += 1
        ended = any(row["event"] == "end" for row in rows)
        tally.moments[
            "after the last trial"
            if ended
            else "among the trials"
            if new
            else "before a sitting's first trial"
        ] += 1
    tally.sessions, tally.witnessed = tally.sessions + 1, tally.witnessed + len(finished)
    try:
        verify(*broken.glob("*/*"))
    except UserError as error:
        tally.unequal.append(str(error))
    if substance(broken) != substance(unbroken):
        tally.unequal.append(f"{task}, seed {seed} differs from the unbroken session.")


def measure(kills: int, seed: int) -> Tally:
    """Share the kills equally among the experiments. A kill that comes too late does not count."""
    tally, chance = Tally(), random.Random(seed)
    for task, due in Counter(task for _, task in zip(range(kills), cycle(TASKS))).items():
        while (left := due - tally.kills[task]) > 0:
            with tempfile.TemporaryDirectory() as root:
                kill_until_done(task, Path(root), chance.randrange(2**31), min(left, 3), tally)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as data, Path(os.devnull).open("wb") as nowhere:
        for task in TASKS:  # Whatever is imported late, is imported once and not by each child.
            sit(task, Path(data), 0, nowhere.fileno())
    tally = measure(options.kills, options.seed)
    for name, counts in (("Kills", tally.kills), ("Moments", tally.moments)):
        print(
            f"{name}: {counts.total()} (" + ", ".join(f"{n} {k}" for k, n in counts.items()) + ")"
        )
    print(f"Finished trials lost: {len(set(tally.lost))} of {tally.witnessed}")
    print(f"Faults in {tally.sessions} resumed sessions: {len(tally.unequal)}")
    if faults := [*dict.fromkeys(tally.lost), *tally.unequal]:
        sys.exit("\n".join(faults[:10]))


if __name__ == "__main__":
    main()
