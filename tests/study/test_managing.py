import shutil
from pathlib import Path

import pytest

from belieflab.configs.errors import UserError
from belieflab.records import load_trials
from belieflab.records.folder.locks import claim
from tests.support.commands import refusal, succeeds
from tests.support.people import contents, enrol, take_part

NOTES = Path("data/notes-and-exclusions.csv")
HEAD = "time,participant,action,experiment,run,text\n"
QUICK = ["--only", "puck", "--set", "sampling.draws=100", "--set", "sampling.tune=100"]


def counted_people():
    return list(load_trials("data").participant.unique())


def import_table(rows, *options):
    lines = [f"{who},{n + 1},{factor * (n + 1)}" for who, factor in rows for n in range(3)]
    Path("t.csv").write_text("\n".join(["participant,target,response", *lines]), encoding="utf-8")
    return succeeds("import", "t.csv", "--as", "production", *options)


def test_status_tells_who_is_done_how_to_go_on_and_what_changed():
    take_part("P1")
    take_part("P 2", trials=5)
    take_part("me", source="pilot")
    assert "No protocol has changed" in succeeds("status")
    take_part("P3", "version=b", "physics.force_n=4")
    text = succeeds("status", "data")
    rows = {line.split("  ")[1]: line.split()[-3:] for line in text.splitlines() if "  1  " in line}
    assert rows["P1"] == ["16", "0", "finished"]
    assert rows["P 2"] == ["5", "0", "UNFINISHED"]
    assert "puck-keyboard: 2 finished" in text
    assert 'belieflab run puck-keyboard --participant "P 2" --data data --resume' in text
    assert "from version '1' to 'b': physics.force_n was 3.0 and is now 4.0" in text


def test_status_goes_on_past_damage():
    (take_part("P1") / "session.json").write_bytes(b"{")
    log = take_part("P2") / "events.jsonl"
    log.write_bytes(log.read_bytes().replace(b'"trial": 2', b'"trial": 3', 1))
    NOTES.write_text("nonsense", encoding="utf-8")
    text = succeeds("status")
    for problem in ("session.json is missing or damaged", "line 3 is damaged", "needs one column"):
        assert problem in text


def test_an_exclusion_deletes_nothing_and_can_be_taken_back():
    take_part("P1")
    take_part("P2")
    take_part("P2", task="moa")
    before = contents("data/sub-P2")
    succeeds("exclude", "p2", "--experiment", "moa", "--reason", "forgot their glasses")
    assert set(load_trials("data/sub-P2").experiment) == {"puck-keyboard"}
    assert "moa" in set(load_trials("data", excluded=True).experiment)
    succeeds("exclude", "P2", "--reason", "misunderstood")
    assert counted_people() == ["P1"]
    assert "as a whole" in refusal("include", "P2", "--experiment", "moa", "--reason", "x")
    succeeds("include", "P2", "--reason", "that was P9")
    assert len(load_trials("data")) == 16 + 16 + 6
    assert "Excluded for a time: misunderstood" in succeeds("status")
    assert contents("data/sub-P2") == before


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["exclude", "P10", "--reason", "x"], "Did you mean 'P1'"),
        (["exclude", "P1", "--reason", " "], "text is empty"),
        (["exclude", "P1", "--reason", "x", "--run", 1], "needs --experiment"),
        (["exclude", "P1", "--reason", "x", "--experiment", "moa"], "no session of P1, moa"),
        (["exclude", "P1", "--reason", "x", "--data", "data/sub-P1"], "not the data folder"),
        (["include", "P1", "--reason", "x"], "not excluded"),
        (["note", "P1", "x" * 2001], "limit of 2000"),
        (["withdraw", "P10", "--confirm", "P10"], "Did you mean 'P1'"),
        (["withdraw", "P1"], "Nothing was deleted"),
        (["withdraw", "P1", "--confirm", "yes"], "Nothing was deleted"),
        (["status", "nowhere"], "no folder nowhere"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_nothing(arguments, expected):
    enrol("P1")
    before = contents("data")
    assert expected in refusal(*arguments)
    assert contents("data") == before


def test_notes_survive_a_spreadsheet():
    for name in ("007", "7", "Jörg"):
        take_part(name)
    NOTES.write_bytes(
        "Zeit;;\r\nTime;Participant;Action;Experiment;Run;Text;Who\r\n"
        "2020-01-02T10:00:00+01:00;sub-Jörg;include;;;it was fine;AB\r\n;;;;;;\r\n"
        '2020-01-01T10:00:00+01:00;sub-Jörg;Exclude;;;"müde; sehr";\r\n'
        "03.01.2020;sub-007;exclude;puck-keyboard;1,0;late;\r\n".encode("cp1252")
    )
    assert counted_people() == ["7", "Jörg"]
    succeeds("note", "7", '=HYPERLINK("x")')
    saved = NOTES.read_text(encoding="utf-8-sig")
    assert "it was fine,AB" in saved
    assert ",sub-7,note,,,\"'=HYPERLINK" in saved
    assert '7: =HYPERLINK("x")' in succeeds("status")
    assert counted_people() == ["7", "Jörg"]


def test_notes_that_were_saved_as_a_workbook_are_not_passed_over():
    take_part("P1")
    NOTES.with_suffix(".xlsx").touch()
    assert "Save it as CSV" in refusal("analyze")


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (",P01,exclude,,,tired", "excludes P01, but there is no such session"),
        (",P1,exlude,,,tired", "line 2: .* Did you mean 'exclude'"),
        (",P1,exclude,,,", "needs a participant, and a reason"),
        (",P1,exclude,,,tired, very", "column without a name"),
        ('",P1,exclude,,,tired"', "nothing under 'text'"),
        ("1.2.20,P1,exclude,,,a\n2.1.20,P1,include,,,b", "does not say which came last"),
        ("x" * 5_000_000, "limit of 5 MB"),
    ],
    ids=range(7),
)
def test_an_exclusion_that_cannot_be_honoured_stops_analyses_but_no_session(rows, expected):
    take_part("P1")
    NOTES.write_text(HEAD + rows, encoding="utf-8")
    with pytest.raises(UserError, match=expected):
        load_trials("data")
    assert str(NOTES) in refusal("analyze")
    assert str(NOTES) in refusal("export", "--out", "bids")
    assert enrol("P2", "version=2").new


def test_the_report_honours_exclusions_and_a_withdrawal_leaves_no_trace(monkeypatch):
    succeeds("init", "study")
    monkeypatch.chdir("study")
    for name in ("Keep", "Zq7gone", "Out"):
        take_part(name, "phases.feedback.trials=24")
    take_part("Zq7gone", source="pilot")
    import_table([("Zq7gone", 1.1), ("Keep", 1.2)])
    import_table([("Zq7gone", 1.3), ("Keep", 1.2)], "--replace")
    succeeds("note", "Zq7gone", "left-handed")
    succeeds("note", "Keep", "<script>alert(1)</script>")
    succeeds("exclude", "Out", "--reason", "out held the key & looked away")
    succeeds("analyze", *QUICK, "--out", "../elsewhere")
    page = Path("../elsewhere/report.html").read_text(encoding="utf-8")
    assert "Excluded, 1 session of 1 participant: [ID] held the key &amp; looked away" in page
    for private in ("alert(1)", "left-handed", "Out "):
        assert private not in page
    assert "The data are those of 2 participants" in page
    assert "excluded 1 further participant" in page
    assert "from a random list in balanced blocks (n = 2)" in page
    estimates = Path("../elsewhere/estimates.csv").read_text(encoding="utf-8")
    assert ",Zq7gone," in estimates
    assert ",Out," not in estimates

    shutil.copytree("../elsewhere", "old/results")
    Path("old/results/figures/mine.svg").touch()
    shutil.copytree("../elsewhere", "sent", ignore=shutil.ignore_patterns("cached-fits"))
    succeeds("export", "--out", "../bids")
    shutil.copytree("data", "../pc2")
    others = contents("data/sub-Keep")
    text = succeeds("withdraw", "zq7gone", "--confirm", "Zq7gone")
    assert "the table t.csv" in text

    def traces():
        files = contents("..")
        ours = [name for name in files if not name.startswith(("pc2/", "study/t.csv"))]
        return [n for n in ours if b"zq7gone" in n.lower().encode() + files[n].lower()]

    assert traces() == ["study/data/withdrawn/sub-Zq7gone.txt"]
    for results in (Path("../elsewhere"), Path("old/results")):
        left = {name.rpartition("/")[0] for name in contents(results) if "mine" not in name}
        assert left == {"cached-fits/sub-keep"}
    assert Path("old/results/figures/mine.svg").exists()
    assert not list(Path("../bids").rglob("*.xlsx"))
    assert contents("data/sub-Keep") == others

    assert "has withdrawn" in succeeds("merge", "../pc2")
    assert "have withdrawn" in import_table([("ZQ7GONE", 1.4)])
    assert "has withdrawn" in refusal("run", "moa", "--participant", "Zq7gone")
    succeeds("export", "--out", "../bids")
    assert traces() == ["study/data/withdrawn/sub-Zq7gone.txt"]

    shutil.copytree("../pc2/sub-Zq7gone", "data/sub-Zq7gone")
    assert "has withdrawn" in refusal("analyze")
    succeeds("withdraw", "Zq7gone", "--confirm", "Zq7gone")
    assert counted_people() == ["Keep"]


def test_a_withdrawal_goes_by_the_id_in_a_session_and_spares_a_running_one():
    own, other = take_part("P1"), take_part("P2")
    with claim(own):
        assert "open in another" in refusal("withdraw", "P1", "--confirm", "P1")
    assert counted_people() == ["P1", "P2"]
    own.rename("data/sub-P2/puck-keyboard_run-2")
    other.rename("data/sub-P1/puck-keyboard_run-1")
    succeeds("note", "P2", "came with P1")
    assert "a note about P2 that names them" in succeeds("withdraw", "P1", "--confirm", "P1")
    assert list(Path("data").glob("sub-*/*/events.jsonl")) == [Path(own, "events.jsonl")]
    succeeds("rename", "P2", "P2")
    assert counted_people() == ["P2"]


def test_a_withdrawal_that_an_open_file_stops_is_finished_by_the_same_command(monkeypatch):
    def locked(path, target, rename=Path.rename):
        if path.name == "trials.csv":
            raise PermissionError(13, "in use", str(path))
        rename(path, target)

    take_part("P1")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", locked)
        assert "not complete" in refusal("withdraw", "P1", "--confirm", "P1")
    succeeds("withdraw", "P1", "--confirm", "P1")
    assert [name for name in contents("data") if "lock" not in name] == ["withdrawn/sub-P1.txt"]
