"""Conditions from a spreadsheet, the files that a session keeps, and its video."""

import subprocess
from collections import Counter
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import openpyxl
import pytest
import soundfile
from PIL import Image

from belieflab.configs.errors import UserError
from belieflab.session.task import Picture
from tests.support.commands import succeeds
from tests.support.own_tasks import Participant, folder_of, trials_of, write_task

TASK = """
class Pictures(Task):
    class Settings(Protocol):
        conditions_file: str = "conditions.csv"
        repeats: int = 2

    class Columns(Trial):
        picture: str = column("The file.")
        size: float = level("Its height.")
        red: bool = column("Whether it is red.")
        said_red: bool = choice("The answer.")

    def trial(self, picture, size):
        answer = yield WaitForChoice(Picture(picture, size), {"r": True, "b": False})
        return {"said_red": answer.choice}

    def feedback(self, trial):
        return Show(Sound("ding.wav") if trial.said_red == trial.red else Tone(200), 0.5)
"""
SHEET = "picture,size,red\npictures/red.png,0.25,true\npictures/blue.png,0.5,false\n"
ROWS = (
    {"picture": "pictures/red.png", "size": 0.25, "red": True},
    {"picture": "pictures/blue.png", "size": 0.5, "red": False},
)


@pytest.fixture
def task(monkeypatch):
    Path("tasks/pictures").mkdir(parents=True)
    for colour in ("red", "blue"):
        Image.new("RGB", (40, 20), colour).save(f"tasks/pictures/{colour}.png")
    soundfile.write(
        "tasks/ding.wav", 0.5 * np.sin(2 * np.pi * 1500 * np.arange(4410) / 22050), 22050
    )
    Path("tasks/conditions.csv").write_text(SHEET, encoding="utf-8")
    return write_task(TASK, monkeypatch)


def answering(*keys):
    def script(person):
        for key in keys:
            yield from person.see(Picture)
            yield from person.wait(1)
            yield from person.tap(key)

    return script


@pytest.mark.parametrize(
    "content",
    [
        SHEET.encode(),
        "\ufeffMy pictures;;\r\n\r\nPicture ;SIZE;Red;\r\npictures/red.png;0,25;WAHR;\r\n;;;\r\npictures/blue.png;0,5;FALSCH;\r\n".encode(),  # noqa: E501
        SHEET.replace(",", "\t").replace("true", "1").replace("false", "0").encode("utf-16"),
    ],
)
def test_a_sheet_is_read_as_it_is_saved(task, content):
    Path("tasks/conditions.csv").write_bytes(content)
    protocol = task.load_protocol()
    assert protocol.condition_rows == ROWS
    assert list(protocol.file_checksums) == ["ding.wav", "pictures/blue.png", "pictures/red.png"]


def test_a_column_of_remarks_is_left_out_with_a_warning(task):
    sheet = SHEET.replace("red\n", "red,Remarks\n", 1).replace("true", "true,new")
    Path("tasks/conditions.csv").write_text(sheet, encoding="utf-8")
    protocol = task.load_protocol()
    assert protocol.condition_rows == ROWS
    assert "'Remarks' of conditions.csv is not logged" in protocol.remarks()[0]


def test_a_workbook_is_read(task):
    book = openpyxl.Workbook()
    for row in (ROWS[0], *map(dict.values, ROWS)):
        book.active.append(list(row))
    book.save("tasks/conditions.xlsx")
    assert task.load_protocol(None, ["conditions_file=conditions.xlsx"]).condition_rows == ROWS


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("size", "sise", "Did you mean 'size'"),
        ("0.5", "large", "line 3, size: 'large' is not a number"),
        ("0.5", "", "line 3, size: the cell has no value"),
        ("false", "perhaps", "line 3 gives red = 'perhaps'"),
        (SHEET, "picture,size,red\n", "it has 0"),
    ],
)
def test_a_wrong_sheet_is_refused_by_its_line(task, old, new, message):
    Path("tasks/conditions.csv").write_text(SHEET.replace(old, new), encoding="utf-8")
    with pytest.raises(UserError, match=message):
        task.load_protocol()


@pytest.mark.parametrize("order", ["random", "full-random", "sequential"])
def test_each_condition_comes_equally_often(task, order):
    succeeds(
        "simulate", task.name, "--participants", 1, "--set", "repeats=20", "--set", f"order={order}"
    )
    reds = [trial.red for trial in trials_of(task, "sim01")]
    rounds = set(zip(reds[::2], reds[1::2], strict=True))
    assert Counter(reds) == {True: 20, False: 20}
    assert len(rounds) == {"sequential": 1, "random": 2, "full-random": 4}[order]


@pytest.mark.parametrize(
    ("name", "message"), [("pictures/red.png", "as a picture"), ("ding.wav", "as a sound")]
)
def test_a_broken_file_is_refused_before_the_session(task, name, message):
    Path("tasks", name).write_bytes(b"not what its name says")
    assert f"{name} cannot be read {message}" in Participant(answering()).run(task).text
    assert not folder_of(task).exists()


def test_a_file_whose_name_is_put_together_must_be_listed(task, monkeypatch):
    Image.new("RGB", (4, 4)).save("tasks/pictures/mask1.png")
    source = TASK.replace("Picture(picture,", "Picture(f'pictures/mask{1}.png',")
    told = Participant(answering()).run(write_task(source, monkeypatch)).text
    assert 'files = ["pictures/*.png"]' in told
    listed = write_task(source + '\n    files = ["pictures/*.png"]\n', monkeypatch)
    assert "pictures/mask1.png" in listed.load_protocol().file_checksums


def test_a_changed_sheet_is_a_changed_protocol(task):
    Participant(answering(*"rrrr")).run(task)
    Path("tasks/conditions.csv").write_text(SHEET.replace("0.5", "0.6"), encoding="utf-8")
    told = Participant(answering(*"rrrr")).run(task, "--new-run").text
    assert "condition_rows.2.size was 0.5 and is now 0.6" in told


@pytest.mark.slow
def test_a_session_outlives_its_files_and_its_video_has_picture_and_sound(task):
    Participant(answering("r", "escape")).run(task, "--set", "order=sequential")
    Path("tasks/conditions.csv").unlink()
    Path("tasks/ding.wav").unlink()
    Image.new("RGB", (40, 20), "green").save("tasks/pictures/red.png")
    assert "Finished. 4 trials" in Participant(answering(*"rrr")).run(task, "--resume").text
    succeeds("replay", folder_of(task), "--verify", "--video", "one.mp4", "--trial", 1)

    frames = imageio_ffmpeg.read_frames("one.mp4")
    next(frames)
    pixels = np.frombuffer(next(frames), np.uint8).reshape(720, 1280, 3)
    frames.close()
    rows, columns = np.nonzero((pixels[..., 0] > 150) & (pixels[..., 1] < 80))
    assert (np.ptp(columns) + 1, np.ptp(rows) + 1) == pytest.approx((180, 90), abs=2)

    decode = ["-v", "error", "-i", "one.mp4", "-f", "f32le", "-ac", "1", "-ar", "8000", "-"]
    sound = np.frombuffer(subprocess.check_output([imageio_ffmpeg.get_ffmpeg_exe(), *decode]), "f4")
    loud_s = np.flatnonzero(abs(sound) > 0.1) / 8000
    assert (loud_s[0], loud_s[-1]) == pytest.approx((1 + 1 / 60, 1.2 + 1 / 60), abs=0.005)
    assert abs(np.fft.rfft(sound)).argmax() * 8000 / len(sound) == pytest.approx(1500, abs=2)
    assert {path.name for path in Path().glob("*.*")} == {"one.mp4", "rig.toml", "study.toml"}
