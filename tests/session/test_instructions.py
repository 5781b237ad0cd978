"""What participants read, in the lab's own words, and the questions on it."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from belieflab.configs.errors import UserError
from belieflab.configs.rig import load_rig
from belieflab.configs.texts import SHIPPED, shipped_texts, texts_file
from belieflab.hardware.simulated import gestures
from belieflab.hardware.simulated.lab import Lab
from belieflab.records.session import read_session
from belieflab.session.experiment import Instructions
from belieflab.session.finding import experiment_of
from belieflab.session.frame_loop import Stopped
from belieflab.session.frontends.paint import paint
from belieflab.session.pages.layout import help_instructions, instruction_pages, question_page
from belieflab.session.pages.text_checks import check_texts
from belieflab.session.pages.wording import Wording
from belieflab.session.replay import session_clips
from belieflab.session.scenes.scene import TextFigure
from belieflab.study.folder import Study
from belieflab.study.headers import trial_experiment
from belieflab.study.language import texts_for
from tests.support import people
from tests.support.commands import EXPERIMENTS, succeeds
from tests.support.desktop import logged
from tests.support.lab import calibrations, quitting, sitting
from tests.support.reader import FOLDER, Reader, words_in

TASK = "puck-keyboard"
RIGHT, GERMAN = ({one.right for one in shipped_texts(TASK, code).check} for code in SHIPPED)
WRONG = {one.wrong[0] for one in shipped_texts(TASK).check}
HIDDEN = (
    r"\bmass|heav|\bkg\b|weigh|lighter|contrast|faint|diameter|"
    r"\bmasse|schwer|leicht|gewicht|kontrast|blass|durchmesser"
)


def own(text, code="en"):
    Path("texts").mkdir(exist_ok=True)
    Path(f"texts/{code}.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return texts_for(Path(), TASK, code)


def titles(reader):
    return list(dict.fromkeys(page[0] for page in reader.pages))


def test_a_german_session_is_german_throughout_and_logs_what_was_read():
    succeeds("init", ".")
    Path("texts/language.toml").write_text('language = "DE"', encoding="utf-8")
    reader = Reader([GERMAN] * 3)
    assert not reader.run(feedback=1, no_feedback=1).failed
    assert titles(reader)[2:6] == [
        "Frage 1 von 3",
        "Frage 2 von 3",
        "Frage 3 von 3",
        "Alles richtig",
    ]
    seen = " ".join(words for page in reader.pages for words in page)
    assert "Halten Sie die Leertaste gedrückt" in seen
    assert not re.search(r"[{}]|\b(the|press|you|points?|of)\b", seen, re.IGNORECASE)
    texts = logged(FOLDER, "sitting")[0]["texts"]
    assert (texts["language"], texts["entries"]["end_title"]) == ("de", "Vielen Dank!")
    assert {answer["chosen"] for answer in logged(FOLDER, "check")} == GERMAN
    clip = session_clips(read_session(FOLDER))[0]
    assert "0 Punkte" in words_in(clip.scene_at(clip.duration_s))

    succeeds("replay", FOLDER, "--verify")
    succeeds("merge", "data", "--data", "other")
    assert people.contents("other") == people.contents("data")
    succeeds("export", "data", "--out", "bids")
    (about,) = (json.loads(f.read_bytes()) for f in Path("bids").rglob("sub-*puckkeyboard*.json"))
    assert about["Sittings"][0]["language"] == "de"
    assert about["ComprehensionCheck"][2] == {"number": 3, "attempt": 1, "right": True}
    assert not any(b"Zielscheibe" in content for content in people.contents("bids").values())
    succeeds("withdraw", "P1", "--confirm", "P1")
    assert not list(Path("data").rglob("quality.html"))


def test_a_miss_brings_the_instructions_back_then_the_answer_and_never_ends_the_session():
    reader = Reader([RIGHT, WRONG, RIGHT, WRONG, WRONG])
    assert not reader.run().failed
    answers = [(one["number"], one["attempt"], one["right"]) for one in logged(FOLDER, "check")]
    assert answers == [(1, 1, True), (2, 1, False), (3, 1, True), (2, 2, False), (2, 3, False)]
    order = [page[0] for page in reader.pages]
    assert order[order.index("Not quite") + 1] == "Slide the puck into the target"
    helps = [page[1] for page in reader.pages if page[0] == "Please ask the experimenter"]
    assert ["I hold the key down for longer" in text for text in helps] == [True, True]
    assert "missed in 3 of 3 tries" in reader.terminal.getvalue()
    assert "Not all were right" in (FOLDER / "quality.html").read_text(encoding="utf-8")


def test_the_right_answer_has_no_fixed_place_and_tapping_on_answers_nothing():
    places = set()
    for seed in range(3):
        Reader([RIGHT] * 3).run("--seed", seed, "--data", seed)
        answers = logged(Path(str(seed), *FOLDER.parts[1:]), "check")
        places |= {one["answers"].index(one["chosen"]) for one in answers}
    assert places == {0, 1, 2}

    reader = Reader()
    taps = [{"space"}, set()] * 100
    reader._script = iter([*taps, {"escape"}, set(), set(), {"escape"}, set()])
    assert "quit key" in reader.run().text
    assert titles(reader)[-2] == "Question 1 of 3"
    assert not logged(FOLDER, "check")


def test_skip_intro_leaves_out_the_instructions_and_the_questions():
    reader = Reader()
    assert not reader.run("--skip-intro").failed
    assert titles(reader) == ["Ready?", "Thank you!"]
    assert not logged(FOLDER, "check")


def test_a_resumed_session_keeps_its_texts_and_a_new_one_is_told_of_a_change():
    succeeds("init", ".")
    Reader([GERMAN] * 3, trials=1).run("--language", "de", prior=2)
    own('[common]\nend_title = "Danke"', "de")
    reader = Reader([GERMAN] * 3)
    assert not reader.run("--resume", "--language", "de").failed
    assert titles(reader)[-1] == "Vielen Dank!"
    outcome = Reader().run("--language", "de", "--skip-intro", participant="P2", prior=2)
    assert "changed since P1's session, in 'end_title'" in outcome.text


def test_a_session_that_logged_no_texts_gains_no_questions():
    succeeds("init", ".")
    people.take_part("P1", trials=15)
    assert not Reader().run("--resume").failed
    assert not logged(FOLDER, "check")


@pytest.mark.parametrize("task", ["s2afc", "puck-haptic", "hand-span"])
def test_the_controller_or_the_experimenters_keys_answer(task):
    def press(job):
        if task == "s2afc":
            button = {"left": "trackpad/west", "right": "trackpad/east"}.get(job, "trigger/click")
            yield from gestures.tap(lab, button)
        else:
            lab.keys.add(job)
            yield 0.05
            lab.keys.clear()
        yield 0.2

    def script():
        yield 0.2
        for job in ("right", "left", "space", "left", "right", "right", "space"):
            yield from press(job)
        yield from quitting(lab)

    settings = ["display=vr"] if task == "s2afc" else []
    devices = Study(None).protocol(task, None, settings).devices()
    if "tracker" in devices:
        calibrations()
    with Lab(devices).running() as lab, pytest.raises(Stopped):
        sitting(lab, task, settings, {"check": script()})
    answers = logged(Path(f"data/sub-sim01/{task}_run-1"), "check")
    assert [one["answers"].index(one["chosen"]) for one in answers] == [1, 2]


def every_page(task, language, *settings):
    protocol, texts = Study(None).protocol(task, None, settings), shipped_texts(task, language)
    steps = experiment_of(trial_experiment(protocol).header, texts).outline()
    wording = Wording(load_rig().keys, protocol.devices(), texts)
    check_texts(steps, wording)
    all_instructions = [step for step in steps if isinstance(step, Instructions)]
    all_instructions += [help_instructions(question, wording) for question in texts.check]
    yield from (
        scene
        for instructions in all_instructions
        for scene in instruction_pages(instructions, wording)
    )
    yield from (question_page("1", one.question, one.answers, 0, wording) for one in texts.check)
    yield from map(wording.void_page, EXPERIMENTS[task].advice.values())
    yield from (wording.page("quit"), wording.focus_page(), wording.pause_page(True))


def assert_nothing_overlaps(scene):
    boxes = []
    for item in scene.items:
        if isinstance(item.figure, TextFigure) and not item.figure.text:
            continue
        if isinstance(item.figure, TextFigure) or item.y < -0.2:  # Answers lie on their cards.
            image = paint(item.figure, 300)
            left, top, right, bottom = image.getchannel("A").getbbox()
            x, y = 300 * item.x - image.width / 2, -300 * item.y - image.height / 2
            boxes.append((x + left, y + top, x + right, y + bottom))
    for index, (left, top, right, bottom) in enumerate(boxes):
        assert max(-left, right) <= 300 * 0.625 + 5, words_in(scene)
        assert max(-top, bottom) <= 150, words_in(scene)
        for other in boxes[:index]:
            apart = right <= other[0] or other[2] <= left or bottom <= other[1] or other[3] <= top
            assert apart, words_in(scene)


@pytest.mark.parametrize("language", SHIPPED)
@pytest.mark.parametrize("task", [*EXPERIMENTS, "s2afc in VR"])
def test_our_pages_fit_and_reveal_nothing(task, language):
    settings = ["display=vr"] if task.endswith("VR") else []
    task = task.split()[0]
    assert len(shipped_texts(task, language).check) >= 2
    assert not re.search(HIDDEN, shipped_texts(task, language).model_dump_json(), re.IGNORECASE)
    for scene in set(every_page(task, language, *settings)):
        assert "{" not in " ".join(words_in(scene))
        assert_nothing_overlaps(scene)


def test_german_has_every_text_with_the_same_blanks():
    def blanks(code):
        tables = tomllib.loads(texts_file(code, EXPERIMENTS))
        return {
            (table, name): set(re.findall(r"\{(\w+)\}", text)) if name != "check" else len(text)
            for table in tables
            for name, text in tables[table].items()
        }

    assert blanks("de") == blanks("en")


def test_a_long_text_goes_on_over_pages_and_loses_no_word():
    body = "\n\n".join(" ".join(f"w{p}x{n}" for n in range(p * 90)) for p in (1, 3, 1))
    scenes = instruction_pages(Instructions("welcome", "Title", body), Wording(load_rig().keys))
    assert len(scenes) > 2
    assert " ".join(words_in(scene)[1] for scene in scenes).split() == body.split()
    for scene in scenes:
        assert_nothing_overlaps(scene)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_a_file_as_notepad_saves_it_gives_the_clean_texts(encoding):
    saved = texts_file("de", EXPERIMENTS).replace("\n", "  \r\n").encode(encoding)
    assert own(saved, "de") == shipped_texts(TASK, "de")


def test_another_language_needs_every_text_of_its_task():
    french = texts_file("en", EXPERIMENTS).replace("Ready?", "Prêt ?")
    assert own(french.partition("[s2afc]")[0], "fr")("ready_title") == "Prêt ?"
    with pytest.raises(UserError, match=r"\[common\]: 'one_moment' is missing"):
        own(french.replace("one_moment", "# "), "fr")


def test_a_lab_can_do_without_questions():
    assert own("[puck-keyboard]\ncheck = []").check == ()


QUESTION = '[[puck-keyboard.check]]\nquestion = "?"\nright = "Yes"\n'


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('[puck-keybord]\nwelcome = "Hi"', "Did you mean 'puck-keyboard'"),
        ('[puck-keyboard]\nwelcom = "Hi"', "Did you mean 'welcome'"),
        ('[puck-keyboard]\nwelcome = "Hold {kye}"', "Did you mean 'key'"),
        ('[puck-keyboard]\nwelcome = "It has {mass_kg} kg"', "nothing can fill {mass_kg}"),
        ('[puck-keyboard]\nwelcome = "Hold {key"', "without its partner"),
        ("[puck-keyboard]\nwelcome = “Hi”", "straight quotes"),
        ('[puck-keyboard]\nwelcome = " "', "1 to 5000 letters"),
        ('[puck-keyboard]\nwelcome = "你好"', "U+4F60"),
        (f'[puck-keyboard]\nwelcome_title = "{"long " * 12}"', "takes 2 lines"),
        (QUESTION, "wrong: this setting is missing"),
        (QUESTION + 'wrong = "yes"', "two answers are the same"),
        (QUESTION + 'wrong = ["a", "b", "c"]', "at most 2"),
        (QUESTION + 'wrong = "Donaudampfschifffahrtsgesellschaft"', "wider than its place"),
        ("#" * 1_000_001, "limit of 1 MB"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_mistake_in_the_texts_is_named_before_the_window_opens(content, expected):
    Path("study.toml").touch()
    Path("texts").mkdir()
    Path("texts/en.toml").write_text(content, encoding="utf-8")
    reader = Reader()
    outcome = reader.run("--config", "rig.toml")
    assert outcome.failed
    assert "en.toml" in outcome.text
    assert expected in outcome.text
    assert (reader.frames, Path("data").exists()) == (0, False)


def test_a_language_without_a_file_is_named():
    succeeds("init", ".")
    assert "Choose from: de, en" in Reader().run("--language", "fr").text
    assert "such as en or de" in Reader().run("--language", "../Deutsch").text
    Path("texts/de.toml").rename("texts/de.toml.txt")
    assert "gained the ending .txt" in Reader().run("--language", "de").text
