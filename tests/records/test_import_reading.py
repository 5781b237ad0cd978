"""Which rows of a table are trials, and the raw files of other programs. All values are made up."""

import json
from pathlib import Path

import openpyxl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from belieflab.configs.errors import UserError
from belieflab.records import load_trials
from belieflab.records.importing.convert import read_table
from belieflab.records.importing.kind import importer_for
from belieflab.records.importing.request import Request
from tests.support.commands import each, refusal, succeeds

TABLES = Path(__file__).parent / "tables"
HEAD = "participant,target,response\n"
JSPSYCH = ["participant=subject", "target=dots"]


def command(name, columns=(), kind="production"):
    return ["import", TABLES / name, "--as", kind, *each("--column", columns)]


def read(content, kind="production", name="t.csv", **options):
    Path(name).write_bytes(content.encode())
    return read_table(Path(name), importer_for(kind, None, (), None), Request(**options))


def column(table, name="response"):
    return [getattr(trial, name) for trials in table.sessions for trial in trials]


def test_equal_rows_of_different_blocks_are_different_trials():
    assert "left out" not in succeeds(*command("blocks_2afc.csv", kind="speed-2afc"))
    assert len(load_trials("data")) == 200


def test_points_that_may_mark_thousands_need_the_users_word():
    text = refusal(*command("german_thousands.csv"))
    assert "may be 1.200 or 1200" in text or "may be 1.020 or 1020" in text
    assert "--decimal comma" in text
    succeeds(*command("german_thousands.csv"), "--decimal", "comma")
    assert list(load_trials("data").response) == [640, 870, 1020, 1130, 790, 980, 800, 700]


@pytest.mark.parametrize(
    ("name", "columns", "first"),
    [
        ("psychopy_quotes.csv", ["target=shown", "response=made"], ("P1", 1, 0.913)),
        ("spaces.txt", [], ("P1", 3, 2.917)),
        ("jspsych.json", JSPSYCH, ("a1", 42, 42)),
        ("jspsych_survey.csv", [*JSPSYCH, "response=response.Q0"], ("a1", 42, 42)),
    ],
)
def test_raw_files_give_their_trials(name, columns, first):
    succeeds(*command(name, columns))
    trials = load_trials("data")
    assert (len(trials), trials.valid.sum()) == (24, 24)
    assert tuple(trials.loc[0, ["participant", "target", "response"]]) == first


def test_a_cell_with_fields_is_refused_with_the_option_that_names_one():
    assert "--column response=response.Q0" in refusal(*command("jspsych_survey.csv", JSPSYCH))
    wrong = command("jspsych_survey.csv", [*JSPSYCH, "response=response.Q1"])
    assert "has the field 'Q1'" in refusal(*wrong)


def test_typed_answers_that_are_no_numbers_are_invalid_trials_and_named():
    text = succeeds(*command("typed.csv"))
    assert load_trials("data").valid.value_counts().to_dict() == {True: 21, False: 3}
    for line, answer in ((6, "70+"), (13, "45-"), (22, "no idea")):
        assert f"line {line}: response is not a number ('{answer}')" in text


def test_opensesames_practice_rows_are_practice():
    columns = ["participant=subject_nr", "target=duration", "response=response_time"]
    succeeds(*command("opensesame_practice.csv", columns))
    trials = load_trials("data")
    assert list(trials.index[trials.phase == "practice"]) == list(range(12))
    assert trials.trial[12] == 1


def test_the_assumed_force_is_named():
    assert "force_n is assumed to be 3," in succeeds(*command("force6.csv", kind="puck-keyboard"))
    stated = ["--set", "physics.force_n=6", "--data", "stated"]
    assert "force_n is assumed" not in succeeds(
        *command("force6.csv", kind="puck-keyboard"), *stated
    )


def test_a_practice_column_with_another_meaning_is_not_read():
    assert column(read("practice," + HEAD + "1,a,1,1\n20,a,2,2\n"), "phase") == [None, None]
    table = read("practice," + HEAD + "1,a,1,1\n", values={"practice": "no"})
    assert column(table, "phase") == [None]


def test_opensesames_timeout_is_no_response_time():
    content = "subject_nr,target,response,response_time\n1,600,space,640\n1,900,None,2000\n"
    table = read(content, columns={"participant": "subject_nr", "response": "response_time"})
    assert column(table) == [640, None]


def test_psychopys_lists():
    cells = ["[0.52]", "[np.float64(0.6)]", "[]", "None", "0.7", '"[0.8, 0.9]"']
    content = "target,key.rt,participant,\n" + "".join(f"1,{cell},a,\n" for cell in cells)
    with pytest.raises(UserError, match=r"line 7.*--column response=key\.rt\.0"):
        read(content, columns={"response": "key.rt"})
    first = read(content, columns={"response": "key.rt.0"})
    assert column(first) == [0.52, 0.6, None, None, 0.7, 0.8]
    assert column(read(content, columns={"response": "key.rt.-1"}))[-1] == 0.9


def test_a_json_list_is_no_decimal_comma():
    with pytest.raises(UserError, match="a list of 2 values"):
        read(HEAD + 'a,1,"[1,2]"\n')


def test_key_names_of_psychopy_and_of_browsers():
    head = "participant,left_object,right_object,left_distance_m,right_distance_m,choice\n"
    rows = [f"a,tennis,soccer,1,2,{key}\n" for key in ("['left']", "ArrowRight", "None")]
    assert column(read(head + "".join(rows), "d2afc"), "choice") == ["left", "right", None]


ENTRIES = [{"participant": "a", "target": n, "response": {"Q0": f"{n}.5"}} for n in (1, 2)]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(ENTRIES, indent=2),
        json.dumps({"trials": ENTRIES}),
        "\n".join(map(json.dumps, ENTRIES)),
        "\n".join(json.dumps([entry]) for entry in ENTRIES),
    ],
)
def test_json_as_servers_save_it(content):
    assert column(read(content, name="t.txt", columns={"response": "response.Q0"})) == [1.5, 2.5]


def test_a_very_long_cell():
    assert column(read("path," + HEAD + f'"{"1, " * 100_000}",a,1,2\n')) == [2]


def test_a_header_with_two_possible_separators():
    content = "participant;target;response;size, cm\n" + "a;1,5;2,5;3\nb;2;2,25;4,5\n"
    assert column(read(content)) == column(read(content, separator=";")) == [2.5, 2.25]


@pytest.mark.parametrize(
    ("where", "responses"),
    [
        (["block=1", "block=3"], [1, 3]),
        (["block=1,3"], [1, 3]),
        (["cue=a,b"], [3]),
        (["cue=b,a"], [1, 2]),
        (["cue=a", "cue=b", "block=2,3"], [2]),
    ],
)
def test_where_takes_several_values(where, responses):
    content = "block,cue," + HEAD + '1,a,P,1,1\n2,b,P,2,2\n3,"a,b",P,3,3\n'
    Path("t.csv").write_text(content, "utf-8")
    succeeds("import", "t.csv", "--as", "production", *each("--where", where))
    assert list(load_trials("data").response) == responses


def test_a_value_of_where_that_no_row_has_is_named():
    table = read("block," + HEAD + "1,a,1,1\n", where={"block": "1,7"})
    assert table.notes == ["No row of t.csv has block=7."]


@pytest.mark.parametrize(
    "content",
    [
        "trial," + HEAD + "1,a,1,1\n2,a,2,2\n1,a,1,1\n2,a,2,3\n",
        HEAD + "".join(f"a,{n},{n**1.1:.2f}\n" for n in range(1, 11)) * 2,
    ],
)
def test_rows_that_may_be_copies_need_the_users_word(content):
    rows = content.splitlines()[1:]
    with pytest.raises(UserError, match="--repeats keep"):
        read(content)
    assert len(column(read(content, repeats="keep"))) == len(rows)
    assert len(column(read(content, repeats="drop"))) == len(set(rows))


def test_equal_rows_without_trial_numbers_are_trials():
    assert column(read(HEAD + "a,1,1\na,1,1\n")) == [1, 1]


@pytest.mark.parametrize("name", ["condition", "task"])
def test_a_label_called_mean_or_total_is_no_summary(name):
    rows = [f"{label},a,{n},{n}.5\n" for label in ("single", "mean", "Total") for n in (1, 2, 4)]
    table = read(f"{name}," + HEAD + "".join(rows))
    assert (len(column(table)), table.left_out) == (9, {})


FIVE = [(1, 1.1), (2, 2.3), (3, 2.8), (4, 4.4), (5, 4.9)]


@pytest.mark.parametrize("last", ["3,3.1", "15,15.5"])
def test_another_column_tells_a_trial_from_the_mean_or_sum_that_it_equals(last):
    content = "clock," + HEAD + "".join(f"{10 * x},a,{x},{y}\n" for x, y in FIVE)
    assert len(column(read(f"{content}60,a,{last}\n"))) == 6
    assert len(column(read(f"{content},a,{last}\n"))) == 5


def test_labelled_summaries_under_each_participant_are_left_out():
    blocks = ["".join(f"{who},{x},{y}\n" for x, y in FIVE) + "Mean,3,3.1\n" for who in "ab"]
    table = read(HEAD + "".join(blocks) + "Total,30,31\n")
    assert table.left_out == {"a summary row ('Mean')": 2, "a summary row ('Total')": 1}
    with pytest.raises(UserError, match="line 8 may be a trial"):
        read(HEAD + blocks[0] + "Total,7,9\n")


def test_means_for_each_target_are_no_participant_but_initials_are():
    trials = HEAD + "".join(f"a,{x},{y + n}\n" for x, y in FIVE for n in range(2))
    with pytest.raises(UserError, match="line 12 may be a trial"):
        read(trials + "".join(f"Mean,{x},{y + 0.5}\n" for x, y in FIVE))
    table = read(trials + "".join(f"SD,{x},{y + n}\n" for x, y in FIVE for n in range(2)))
    assert column(table, "participant").count("SD") == 10


def test_only_the_text_cells_of_a_workbook_leave_a_point_in_doubt():
    book = openpyxl.Workbook()
    for row in (HEAD.strip().split(","), ["a", 1.125, 1.251], ["b", 975, "1.020"]):
        book.active.append(row)
    book.save("t.xlsx")
    arguments = ["import", "t.xlsx", "--as", "production"]
    assert "line 3: in response, '1.020' may be" in refusal(*arguments)
    succeeds(*arguments, "--decimal", "comma")
    assert list(load_trials("data").response) == [1.251, 1020]


def test_a_first_answer_in_words_is_no_row_of_units():
    table = read("participant,object,span_m\na,tennis,no idea\na,soccer,0.2\n", "hand-span")
    assert column(table, "valid") == [False, True]


def test_a_row_that_ends_after_its_stimulus_is_an_invalid_trial():
    table = read("target,response\n1,1\n2\n", values={"participant": "a"})
    assert column(table, "valid") == [True, False]


def test_a_huge_response_is_an_invalid_trial():
    table = read("participant,mass_kg,distance_m,press_s\na,1,2,1\na,1,2,1e308\n", "puck-keyboard")
    assert column(table, "void_reason") == [None, "press_s is impossibly large"]


CLEAN = {
    "production": {"target": "2", "response": "2.5"},
    "puck-keyboard": {"mass_kg": "1.5", "distance_m": "2", "press_s": "0.5", "phase": "prior"},
    "puck-haptic": {"distance_m": "1", "release_speed_m_s": "2", "friction": ".2", "mass_kg": "1"},
    "interception-timing": {"speed_deg_s": "4", "contrast": "0.3", "response_s": "2.5"},
    "s2afc": {"object": "tennis", "current_m": ".06", "proposal_m": ".07", "chosen_m": ".07"},
    "hand-span": {"object": "tennis", "span_m": "0.07", "practice": "no"},
}
ODD_CELLS = st.sampled_from(
    [
        *("", "NA", "0", "-1", "inf", "1e308", "-1e308", "1e-320", "1e999", "9" * 5000, "1.020"),
        *(
            "1,5",
            "70+",
            "Mean",
            "total",
            "# x",
            '"',
            '"a"b"',
            "[1, 2]",
            "[0.5]",
            '{"Q0": 1}',
            "{1}",
        ),
        *(
            "yes",
            "a/b",
            "=1+1",
            "²",
            "\uff11",
            "\t",
            ";",
            "|",
            "[",
            "[[]]",
            "trial",
            "\ufeff",
            "\x1b",
        ),
    ]
) | st.text(st.characters(codec="utf-8", exclude_characters="\r\n"), max_size=4)
PLACES = st.integers(0, 1000)
MANGLINGS = st.tuples(
    st.sampled_from(["cell", "cell", "cell", "cut", "copy", "insert", "header"]),
    PLACES,
    PLACES,
    ODD_CELLS,
)


def mangled(kind, manglings):
    header = ["participant", "trial", *CLEAN[kind], "remark"]
    rows = [header] + [[f"P{n // 4}", str(n), *CLEAN[kind].values(), "x"] for n in range(8)]
    for how, row_place, cell_place, text in manglings:
        at = row_place % len(rows)
        cell = cell_place % len(rows[at])
        if how == "cell":
            rows[at][cell] = text
        elif how == "cut":
            del rows[at][cell + 1 :]
        elif how == "copy":
            rows.append(list(rows[at]))
        else:
            rows.insert(at, list(header) if how == "header" else [text])
    return rows


def table_or_refusal(content, kind="production", **options):
    Path("t.csv").write_bytes(content)
    try:
        return read_table(Path("t.csv"), importer_for(kind, None, (), None), Request(**options))
    except UserError as error:
        return str(error)


@settings(max_examples=400)
@given(
    st.sampled_from(list(CLEAN)),
    st.lists(MANGLINGS, max_size=4),
    st.sampled_from([",", ";", "\t", " ", "quoted", "json"]),
)
def test_a_mangled_table_is_refused_or_every_row_is_accounted_for(kind, manglings, form):
    rows = mangled(kind, manglings)
    if form == "json":
        content = json.dumps([dict(zip(rows[0], row, strict=False)) for row in rows[1:]])
    elif form == "quoted":
        quoted = [['"' + cell.replace('"', '""') + '"' for cell in row] for row in rows]
        content = "".join(",".join(row) + "\r\n" for row in quoted)
    else:
        # Two bare quotes can make one well-formed cell, of a heading or with a line of its own.
        assume(sum('"' in row for row in rows) < 2 or ('"' not in rows[0] and ['"'] not in rows))
        content = "".join(form.join(row) + "\n" for row in rows)
    outcome = table_or_refusal(content.encode(), kind)
    if isinstance(outcome, str):
        assert manglings
        assert "t.csv" in outcome
    else:
        assert len(column(outcome, "trial")) + outcome.left_out.total() == len(rows) - 1


@given(st.binary(max_size=40), PLACES, st.sampled_from(["jspsych.json", "typed.csv"]))
def test_damaged_bytes_never_give_a_traceback(damage, place, name):
    content = (TABLES / name).read_bytes()
    columns = dict(pair.split("=") for pair in JSPSYCH) if name.endswith("json") else {}
    outcome = table_or_refusal(content[:place] + damage + content[place + 10 :], columns=columns)
    assert "t.csv" in outcome if isinstance(outcome, str) else outcome.sessions
