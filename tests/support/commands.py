"""Running commands in this process, and making small simulated sessions."""

import contextlib
import io
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from belieflab.cli.app import main
from belieflab.session.finding import installed_experiments
from belieflab.study.folder import Study
from belieflab.study.simulation import simulate

EXPERIMENTS = installed_experiments()


def phase_sizes(prior=0, feedback=0, no_feedback=0, collisions=0, collisions_each=0):
    return [
        f"phases.prior.trials={prior}",
        f"phases.feedback.trials={feedback}",
        f"phases.no-feedback.trials={no_feedback}",
        f"phases.collisions.trials={collisions}",
        f"phases.collisions.collisions_each={collisions_each}",
    ]


SHORT = phase_sizes(prior=3, feedback=9, no_feedback=2, collisions=2, collisions_each=2)


@dataclass
class Outcome:
    failed: bool
    text: str


def belieflab(*arguments):
    """Run a command. Any error but a clean exit is raised, so a traceback fails the test."""
    text = io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["belieflab", *map(str, arguments)]),
        contextlib.redirect_stdout(text),
        contextlib.redirect_stderr(text),
    ):
        try:
            main()
        except SystemExit as end:
            message = end.code if isinstance(end.code, str) else ""
            return Outcome(bool(end.code), text.getvalue() + message)
    raise AssertionError("The command did not exit.")


def succeeds(*arguments):
    outcome = belieflab(*arguments)
    assert not outcome.failed, outcome.text
    return outcome.text


def refusal(*arguments):
    outcome = belieflab(*arguments)
    assert outcome.failed, outcome.text
    return outcome.text


def each(option, values):
    return [word for value in values for word in (option, value)]


def puck_protocol(*overrides):
    return Study(None).protocol("puck-keyboard", None, overrides)


def simulated_task(task, data, overrides=(), people=1, seed=0, **traits):
    """Return the folders of freshly simulated sessions."""
    protocol = Study(None).protocol(task, None, overrides)
    return list(simulate(protocol, [traits] * people, Path(data), seed))


def simulated(data, overrides=SHORT, people=1, seed=0, **traits):
    return simulated_task("puck-keyboard", data, overrides, people, seed, **traits)
