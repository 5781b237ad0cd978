from dataclasses import replace
from pathlib import Path

import pytest

from belieflab.analysis.selection import select
from belieflab.configs.errors import UserError
from belieflab.records.schema import Sitting
from belieflab.records.session import read_session
from belieflab.session.finding import experiment_of
from belieflab.study.simulation import simulate
from tests.support.commands import simulated


@pytest.fixture
def make():
    base = read_session(simulated(Path("data"))[0])

    def session(participant, source="human", **settings):
        who = {"participant": participant, "source": source}
        header = base.header.model_copy(update=who | {"protocol": base.header.protocol | settings})
        events = [trial.model_copy(update=who) for trial in base.trials]
        return replace(
            base,
            header=header,
            folder=Path(f"sub-{participant}/run"),
            events=[*events, base.events[-1]],
        )

    return session


def people(selection):
    return list(selection.trials().participant.unique())


def test_pilots_and_simulations_stay_out(make):
    sessions = [make("a"), make("a", "pilot"), make("sim01", "simulated")]
    assert people(select(sessions)) == ["a"]
    assert len(select(sessions).left_out) == 2
    assert people(select(sessions, pilots=True)) == ["a", "a (pilot)"]
    assert people(select(sessions, simulated=True)) == ["sim01"]
    assert "--pilots" in select(sessions[1:2]).left_out[0]


def test_versions_are_pooled_only_when_asked(make):
    sessions = [make("a"), make("b", version="2")]
    with pytest.raises(UserError, match="--version"):
        select(sessions)
    assert people(select(sessions, versions=["2"])) == ["b"]
    assert "pooled" in select(sessions, versions=["1", "2"]).cautions[0]


def test_two_protocols_under_one_name_are_not_pooled_unasked(make):
    with pytest.raises(UserError, match="different protocols"):
        select([make("a"), make("b", break_every=7)])


def test_a_waived_check_and_an_unfinished_session_reach_the_report(make):
    waived = Sitting(sitting=1, started="", versions={}, checks={"refresh_waived": True})
    cautions = " ".join(select([replace(make("a"), events=[waived])]).cautions)
    assert "unfinished" in cautions
    assert "without the check of the screen's refresh rate" in cautions


def test_a_session_from_before_a_setting_existed_is_pooled_with_later_ones():
    stored = read_session(Path(__file__).parents[1] / "records/format-1/sub-sim01/s2afc_run-1")
    assert "adaptation_s" not in stored.header.protocol
    today = experiment_of(stored.header).protocol
    (folder,) = simulate(today, [{}], Path("data"))
    assert "adaptation_s" in read_session(folder).header.protocol
    selection = select([stored, read_session(folder)])
    assert (len(selection.sessions), selection.cautions) == (2, [])
