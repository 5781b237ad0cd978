from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from belieflab.records import load_trials
from belieflab.records.importing.convert import read_table
from belieflab.records.importing.kind import importer_for
from belieflab.records.importing.request import Request
from belieflab.records.sheets.numbers import NumberStyle, number_styles, parse_number
from tests.support.commands import each, refusal, simulated, succeeds

ROWS = [
    ["participant", "phase", "trial", "puck", "mass_kg", "distance_m", "press_s"],
    ["07", "feedback", "1", "grün", "1.5", "2.125", "0.75"],
    ["07", "feedback", "2", "grün", "1.5", "4", "1.5"],
    ["08", "feedback", "1", "grün", "2", "1.25", "1.234"],
]


def text_of(rows=ROWS, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def write(content, name="shots.csv", encoding="utf-8"):
    Path(name).write_bytes(content.encode(encoding))
    return name


def imported(name, *options, data="data", kind="puck-keyboard"):
    succeeds("import", name, "--as", kind, "--data", data, *options)
    return load_trials(data)


def refused(content, *options, kind="puck-keyboard"):
    text = refusal("import", write(content), "--as", kind, "--data", "data", *options)
    assert not Path("data").exists()
    return text


def workbook(*sheets):
    book = openpyxl.Workbook()  # Its first sheet stays empty.
    for title, rows in sheets:
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save("shots.xlsx")
    return "shots.xlsx"


def test_what_can_be_derived_is():
    first = imported(write(text_of())).iloc[0]
    assert (first.participant, first.source, first.valid) == ("07", "imported", True)
    assert first.release_speed_m_s == pytest.approx(1.5)
    assert first.error_m == pytest.approx(1.5**2 / (2 * 0.04 * 9.81) - 2.125)


SAVED_AS = {
    "semicolons, decimal commas": (text_of(separator=";").replace(".", ","), "utf-8"),
    "quoted decimal commas": (
        text_of([[f'"{c}"' for c in r] for r in ROWS]).replace(".", ","),
        "utf-8",
    ),
    "tabs": (text_of(separator="\t"), "utf-8"),
    "BOM and CRLF": (text_of(end="\r\n"), "utf-8-sig"),
    "CR": (text_of(end="\r"), "utf-8"),
    "Windows-1252": (text_of(), "cp1252"),
    "Unicode text": (text_of(separator="\t"), "utf-16"),
    "title": ("Pucks, spring term; raw\n\n" + text_of(), "utf-8"),
    "separator hint": ("sep=;\n" + text_of(separator=";"), "utf-8"),
    "blank rows": (text_of(end="\n,,,,,,\n\n"), "utf-8"),
    "trailing commas": (text_of(end=",\n"), "utf-8"),
    "padding": (text_of(separator=" , "), "utf-8"),
    "letter case": (
        text_of([[c.upper() for c in ROWS[0]], *ROWS[1:]]).replace("feed", "Feed"),
        "utf-8",
    ),
    "units row": (text_of([ROWS[0], ["", "", "", "", "kg", "m", "s"], *ROWS[1:]]), "utf-8"),
    "header again": (text_of([*ROWS[:2], ROWS[0], *ROWS[2:]]), "utf-8"),
    "total and note": (text_of() + "Total,,,,5,7.375,3.484\nExported on Monday\n", "utf-8"),
    "a row twice": (text_of([*ROWS, ROWS[1]]), "utf-8"),
    "rows reversed": (text_of([ROWS[0], *ROWS[:0:-1]]), "utf-8"),
}


@pytest.mark.parametrize("saved", SAVED_AS)
def test_files_as_people_save_them_give_the_clean_result(saved):
    content, encoding = SAVED_AS[saved]
    clean = imported(write(text_of()), data="clean")
    assert imported(write(content, encoding=encoding)).equals(clean)


def test_a_workbook_gives_the_clean_result():
    typed = [[*row[:2], int(row[2]), row[3], *map(float, row[4:])] for row in ROWS[1:]]
    name = workbook(("Shots", [["A title"], [], ROWS[0], *typed]))
    assert imported(name).equals(imported(write(text_of()), data="clean"))


def test_several_sheets_need_a_name():
    name = workbook(("Monday", ROWS[:2]), ("Tuesday", ROWS))
    assert "Monday, Tuesday. Name one with --sheet" in refusal(
        "import", name, "--as", "puck-keyboard"
    )
    assert len(imported(name, "--sheet", "tuesday")) == 3


@given(
    st.lists(st.floats(0.001, 5000), min_size=1, max_size=5),
    st.integers(0, 6),
    st.sampled_from(".,"),
)
def test_a_number_is_read_rightly_or_refused(values, digits, mark):
    cells = [f"{value:.{digits}f}".replace(".", mark) for value in values]
    for cell in cells:
        try:
            number = parse_number(cell, number_styles({"x": cells}, False)["x"])
        except ValueError:
            assert digits == 3
        else:
            assert number == float(cell.replace(",", "."))


@pytest.mark.parametrize("cell", ["1,234.5", "1.234,5", "1 234,5", "[1234.5]", "1.2345E3"])
def test_other_spellings_of_a_number(cell):
    assert parse_number(cell, NumberStyle()) == 1234.5


HEAD = "participant,distance_m,press_s\n"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (HEAD + "a,1,5,0,7\n", "line 2 has 5 cells under 3"),
        (HEAD + 'a,2.5,"1,234"\n', "may be 1.234 or 1234"),
        (HEAD + "a,2.5,1.379.999\n", "not a number"),
        (HEAD + "a,2,1\na,far,1\n", "line 3: in distance_m, 'far' is not a number"),
        (HEAD + "a,2,1 s\na,2,2 s\n", "2 of 2 responses cannot be read"),
        (HEAD + "a,1e308,1\n", "distance_m is impossibly large"),
        ("mass_kg," + HEAD + "1e-320,a,2,1\n", "too large or too small"),
        ("note," + HEAD + '",a,2,1\n",a,3,1\n', "takes in the rows after it"),
        (HEAD + '"a,2,1\na,3,1"\na,2,1\n', "takes in the rows after it"),
        (HEAD.replace("\n", ",\n") + "a,2,1,5,\n", "line 2 has 5 cells under 3"),
        ("participant distance_m press_s\na   1\n", "write NA"),
        (HEAD + 'a,2,"1\na,3,1\n', "stray quotation mark"),
        (HEAD + "a,2,1\n,3,1\n", "line 3: the participant is empty"),
        (HEAD + "a/b,2,1\n", "cannot name a folder"),
        (HEAD + "a,2,750\n", "milliseconds"),
        (HEAD + "a,250,1\n", "centimetres"),
        (HEAD + "a,2,-0.1\na,2,0.2\na,2,-0.3\na,2,-0.2\n", "signed errors"),
        (HEAD, "has no trials"),
        ("", "no header row"),
        ("\0\1\2", "not a text table"),
        ("participant,distance_m,PressTime\na,2,1\n", "--column press_s=NAME"),
        ("distance_m,press_s\n2,1\n", "--from-name"),
        ("participant,distance_m,press_s,press_s\na,2,1,3\n", "2 columns called 'press_s'"),
        ("puck," + HEAD + "dots,a,2,1\n,a,3,1\n", "line 3 has no puck"),
        ("phase," + HEAD + "0,a,2,1\n", "numbered 1 to 4"),
        ("mass_kg," + HEAD + "-1,a,2,1\n", "mass_kg is -1"),
        ("mass_kg,slide_m," + HEAD + "1.5,9,a,2,0.75\n", "physics.force_n"),
    ],
)
def test_a_doubtful_table_stops_the_import_with_its_cause(content, expected):
    assert expected in refused(content)


def test_different_units_of_target_and_response_stop_the_import_until_converted():
    content = "participant,target,response\na,1.5,140\na,2,210\n"
    assert "different units" in refused(content, kind="production")
    trials = imported("shots.csv", "--scale", "response=0.01", kind="production")
    assert list(trials.response) == pytest.approx([1.4, 2.1])


def test_a_huge_table_is_refused_unread():
    with Path("huge.csv").open("wb") as file:
        file.truncate(201_000_000)
    assert "limit of 200 MB" in refusal("import", "huge.csv", "--as", "production")


def test_bad_responses_are_kept_as_invalid_and_counted():
    name = write(HEAD + "".join(f"a,2,{press}\n" for press in ("1", "", "NA", "inf", "0", "-1")))
    text = succeeds("import", name, "--as", "puck-keyboard")
    assert "a: 6 trials, 3 of them invalid (press_s is missing or infinite), 2 of them" in text
    assert list(load_trials("data").valid) == [True] + [False] * 5


def test_wildcards_file_names_and_constants():
    for name in ("P1_shots.csv", "P2_shots.csv"):
        write("Dist,Hold\n2,0.5\n", name)
    options = ["--from-name", "{participant}_shots.csv", "--value", "phase=prior"]
    trials = imported(
        "*_shots.csv", *options, *each("--column", ["distance_m=Dist", "press_s=Hold"])
    )
    assert trials[["participant", "phase"]].to_numpy().tolist() == [
        ["P1", "prior"],
        ["P2", "prior"],
    ]


def twelve(participant="a", last=0.9):
    rows = [(1 + n / 3, 0.5 + n**2 / 150) for n in range(11)] + [(2.0, last)]
    return HEAD + "".join(f"{participant},{distance},{press}\n" for distance, press in rows)


@pytest.mark.parametrize("measures", [["sum"], ["mean", "std"]])
def test_a_last_row_that_sums_up_the_rest_needs_the_users_word(measures):
    clean = imported(write(twelve()), data="clean")
    foot = clean[["distance_m", "press_s"]].agg(measures).round(3).assign(who="a")
    content = twelve() + foot[["who", "distance_m", "press_s"]].to_csv(header=False, index=False)
    assert "line 14 may be a trial" in refused(content)
    assert len(imported("shots.csv", "--summaries", "keep", data="all")) == 12 + len(measures)
    imported("shots.csv", "--summaries", "drop")
    assert load_trials("data").equals(clean)


def test_impossible_values_are_invalid_trials():
    trials = imported(write(twelve() + "a,2,999\na,250,1\n"))
    assert list(trials.void_reason[-2:]) == [
        "press_s is over timing.max_press_s, 10",
        "distance_m is over 50",
    ]


@pytest.mark.parametrize("task", ["s2afc", "moa", "d2afc"])
def test_the_size_tasks_need_only_stimulus_and_response(task):
    succeeds("simulate", task, "--participants", 1, "--data", "own")
    own = load_trials("own").query("phase == 'main'").reset_index(drop=True)
    kind = importer_for(task, None, (), None)
    columns = ["participant", *kind.stimulus, kind.response]
    trials = imported(
        write(own[columns].to_csv(index=False).replace("soccer", "Soccer")), kind=task
    )
    columns += [name for name in own if name.endswith("size_m")]
    assert trials[columns].equals(own[columns])


@pytest.mark.parametrize(
    ("task", "content", "expected"),
    [
        ("s2afc", "object,current_m,proposal_m,chosen_m\ntennis,6,7,7", "centimetres"),
        ("s2afc", "object,current_m,proposal_m,chosen_m" + "\ntennis,.07,.07,.07" * 2, "after the"),
        ("s2afc", "object,current_m,proposal_m,chosen_m\ntennis,.06,.07,1", "neither of the sizes"),
        (
            "moa",
            "fixed_object,moved_object,fixed_distance_m,final_distance_m\ngolf,tennis,1,1",
            "'golf' is unknown",
        ),
        (
            "d2afc",
            "left_object,right_object,left_distance_m,right_distance_m,choice\ntennis,tennis,1,2,1",
            "left or right",
        ),
    ],
)
def test_doubtful_size_tables(task, content, expected):
    assert expected in refused(content, "--value", "participant=a", kind=task)


def test_a_studys_own_protocol_supplies_what_the_table_lacks():
    succeeds("init", ".")
    protocol = Path("protocols/puck-keyboard.toml")
    protocol.write_bytes(protocol.read_bytes().replace(b"force_n = 3.0", b"force_n = 5.0"))
    assert set(imported(write(text_of())).force_n) == {5}


def test_our_own_table_comes_back_whole_and_still_simulated():
    folder = simulated(Path("own"))[0]
    assert imported(folder / "trials.csv").equals(load_trials(folder))


def test_a_raw_psychopy_table(shared_data):
    command = ["import", shared_data / "psychopy_raw_wu2025.csv", "--as", "production"]
    command += each("--column", ["target=duration", "response=rpr_duration"])
    text = succeeds(*command, "--where", "cue=reproduction")
    assert len(load_trials("data")) == 308
    assert "rows left out: cue is not reproduction" in text
    text = succeeds(*command, "--data", "all")
    assert "invalid (response is zero or negative)" in text
    assert load_trials("all").valid.sum() == load_trials("data").valid.sum()


def test_pushes_need_a_mass_and_a_friction_and_then_give_their_slides():
    Path("p.csv").write_text(
        "participant;Condition;distance_m;release_speed_m_s\nA;2;1,5;2\nA;2;1;0\n", "utf-8"
    )
    command = ["import", "p.csv", "--as", "puck-haptic", "--data", "data"]
    assert "--value friction=" in refusal(*command)
    succeeds(*command, "--value", "friction=0.25")
    trials = load_trials("data")
    assert (trials.condition[0], trials.mass_kg[0], list(trials.valid)) == (
        "heavy",
        0.35,
        [True, False],
    )
    assert trials.error_m[0] == pytest.approx(4 / (2 * 0.25 * 9.81) - 1.5)
    Path("p.csv").write_text(
        "participant,distance_m,release_speed_m_s,friction\nB,1.5,2100,0.2\n", "utf-8"
    )
    assert "mass is unknown" in refusal(*command)
    assert "millimetres a second" in refusal(*command, "--value", "mass_kg=0.3")


def test_spans_in_centimetres_are_suspected_and_can_be_scaled():
    Path("s.csv").write_text("participant,object,span_m\nA,Tennis,7.1\nA,soccer,20.5\n", "utf-8")
    command = ["import", "s.csv", "--as", "hand-span", "--data", "data"]
    assert "--scale span_m=0.01" in refusal(*command)
    succeeds(*command, "--scale", "span_m=0.01")
    assert load_trials("data")[["span_m", "true_size_m"]].to_numpy() == pytest.approx(
        np.array([[0.071, 0.066], [0.205, 0.22]])
    )


def test_a_haptic_tables_own_gravity_decides_its_slides():
    table = "participant,distance_m,release_speed_m_s,friction,mass_kg,gravity_m_s2\n"
    Path("moon.csv").write_text(table + "a,2,1,0.2,0.3,1.6\n", encoding="utf-8")
    succeeds("import", "moon.csv", "--as", "puck-haptic")
    assert load_trials("data").slide_m[0] == pytest.approx(1 / (2 * 0.2 * 1.6))


def test_a_first_hand_span_that_is_missing_is_an_invalid_trial():
    Path("s.csv").write_text(
        "participant,object,span_m\na,tennis,\na,soccer,0.2\n", encoding="utf-8"
    )
    succeeds("import", "s.csv", "--as", "hand-span")
    assert list(load_trials("data").valid) == [False, True]


def test_what_the_protocol_supplies_unasked_is_named_as_assumed():
    def assumed(content, config=None, overrides=(), **options):
        kind = importer_for("puck-keyboard", config, overrides, None)
        return read_table(Path(write(content)), kind, Request(**options)).assumed

    content = HEAD + "a,2,1\n"
    assert assumed(content) == {"force_n": 3.0, "friction": 0.04}
    assert assumed(content, overrides=["physics.force_n=3"]) == {"friction": 0.04}
    assert assumed(content, values={"friction": "0.1"}) == {"force_n": 3.0}
    assert assumed("force_n," + HEAD + "6,a,2,1\n") == {"friction": 0.04}
    assert assumed(content, Path(write("[physics]\nfriction = 0.1", "p.toml"))) == {"force_n": 3.0}
    succeeds("init", ".")
    text = succeeds("import", write(content), "--as", "puck-keyboard")
    assert "force_n is assumed to be 3," in text
    assert "--set physics.force_n=" in text
