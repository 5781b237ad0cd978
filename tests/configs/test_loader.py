from pathlib import Path

import pytest

from belieflab.configs.errors import UserError
from belieflab.configs.rig import load_rig
from belieflab.study.folder import Study
from tests.support.commands import puck_protocol


def from_file(content, *overrides):
    Path("own.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return Study(None).protocol("puck-keyboard", Path("own.toml"), overrides)


def test_defaults_are_the_thesis():
    protocol = puck_protocol()
    assert [(p.name, p.trials, p.feedback) for p in protocol.phases] == [
        ("prior", 50, False),
        ("feedback", 200, True),
        ("no-feedback", 100, False),
        ("collisions", 100, False),
    ]
    assert protocol.conditions == {
        "light-to-heavy": {"dots": 1.5, "diamond": 2.0, "rings": 2.5},
        "heavy-to-light": {"dots": 2.0, "diamond": 2.5, "rings": 1.5},
    }


def test_set_wins_over_the_file_and_the_file_over_the_defaults():
    protocol = from_file("[physics]\nforce_n = 4\nfriction = 0.1", "physics.force_n=5")
    assert dict(protocol.physics) == {"force_n": 5, "friction": 0.1, "gravity_m_s2": 9.81}


def test_a_labs_conditions_replace_the_default_ones():
    protocol = from_file("[conditions.only]\ndots = 1\ndiamond = 3\nrings = 2")
    assert list(protocol.conditions) == ["only"]


def test_set_takes_lists_without_quotes():
    assert puck_protocol("phases.feedback.pucks=[rings, dots]").phases[1].pucks == ("rings", "dots")


@pytest.mark.parametrize("name", ["2031-05-06", "2031-05-06 14:00:00", "14:00:00"])
def test_set_keeps_a_date_as_it_was_typed(name):
    assert puck_protocol(f"version={name}").version == name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_as_notepad_saves_them(encoding):
    assert from_file('version = "März"\r\n'.encode(encoding)).version == "März"


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("physics.fricton=0.1", "Did you mean 'friction'"),
        ("friction=0.1", "Did you mean 'physics.friction'"),
        (
            "phases.prior.trails=5",
            "phases.prior: there is no setting 'trails'. Did you mean 'trials'",
        ),
        ("phases.feedbak.trials=5", "Did you mean 'feedback'"),
        ("phases.trials=5", "phases.prior.trials=10"),
        (
            "conditions.light-to-heavy.dots=-1",
            "conditions.light-to-heavy.dots: input should be greater",
        ),
        ("conditions.light-to-heavy.dot=1", "Did you mean 'dots'"),
        ("conditions.new.dots=1", "no mass for the puck 'diamond'"),
        ("distance_m=[5, 1]", "distance_m: the range [5.0, 1.0] is upside down"),
        ("distance_m=[1, 3, 5]", "this is a range"),
        ("distance_m=[1, 50]", "do not fit"),
        ("physics.force_n=1,5", "'1,5'"),
        ("physics.force_n=nan", "physics.force_n"),
        ("physics.force_n=true", "physics.force_n"),
        ("phases.prior.feedback=true", "no mass for the puck 'plain'"),
        ("phases.prior.name=Feedback", "two phases are called"),
        ("phases.prior.trials=1000000", "10000"),
        ("phases.collisions.collide_with=[rings]", "listed twice"),
        ("timing.min_press_s=11", "less than"),
        ("display=vr", "'screen'"),
        ("friction", "NAME=VALUE"),
    ],
)
def test_bad_settings_are_refused_by_name(override, expected):
    with pytest.raises(UserError) as refusal:
        puck_protocol(override)
    assert expected in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "expected"),
    [("\n\nbreak_every = 1,5", "line 3"), ("#" * 1_000_001, "limit of 1 MB")],
    ids=["syntax", "size"],
)
def test_bad_files_are_refused(content, expected):
    with pytest.raises(UserError, match=expected):
        from_file(content)


def test_a_rig_cannot_give_one_key_two_jobs():
    Path("rig.toml").write_text('[keys]\npause = "SPACE"', encoding="utf-8")
    with pytest.raises(UserError, match="two jobs"):
        load_rig(Path("rig.toml"))
