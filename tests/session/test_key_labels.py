"""A page names a key as the participant's keyboard labels it."""

import subprocess
import sys
from pathlib import Path

import pytest

from belieflab.configs.rig import load_rig
from belieflab.configs.texts import load_texts, shipped_texts
from belieflab.session.pages.wording import Wording
from tests.support.desktop import xvfb

GERMAN = {"z": "y", "minus": "ß", "semicolon": "ö", "slash": "-"}


@pytest.mark.parametrize(
    ("key", "english", "german"),
    [
        ("z", "Y", "die Taste Y"),
        ("semicolon", "Ö", "die Taste Ö"),
        ("minus", "ß", "die Taste ß"),
        ("slash", "the “-” key", "die Taste „-“"),
        ("comma", "the “,” key", "die Taste „,“"),
        ("return", "ENTER", "die Eingabetaste"),
        ("lctrl", "the left CTRL", "die linke Strg-Taste"),
        ("num_0", "0 on the number pad", "die Taste 0 auf dem Ziffernblock"),
        ("num_add", "+ on the number pad", "die Taste + auf dem Ziffernblock"),
        ("f5", "F5", "die Taste F5"),
    ],
)
def test_a_key_goes_by_its_label(key, english, german):
    keys = load_rig().keys.model_copy(update={"respond": key})
    for language, name in (("en", english), ("de", german)):
        wording = Wording(keys, texts=shipped_texts(language=language), labels=GERMAN)
        assert wording.fill(f"{{key}}|{{key:{key}}}") == f"{name}|{name}"


def test_a_labs_own_name_for_a_key_comes_first():
    text = '[common]\nbegin = "Tap {key:z} or {key:semicolon}."\n[keys]\nz = "the red key"'
    Path("en.toml").write_text(text, encoding="utf-8")
    wording = Wording(
        load_rig().keys, texts=load_texts("moa", "en", Path("en.toml")), labels=GERMAN
    )
    assert wording.say("begin") == "Tap the red key or Ö."


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the layout is set in Xvfb, which needs Linux")
def test_the_labels_come_from_the_desktops_layout():
    program = """
from belieflab.configs.rig import load_rig
from belieflab.session.setup import LocalDevices, Needs, bare_frame_loop
with bare_frame_loop(load_rig().windowed(), Needs(), LocalDevices()) as loop:
    print(ascii(loop.wording.fill("{key:z} {key:y} {key:semicolon} {key:quoteleft} {key:1}")))
"""
    with xvfb() as desktop:
        subprocess.run(["setxkbmap", "de"], env=desktop.env, check=True)
        done = subprocess.run(
            [sys.executable, "-c", program], env=desktop.env, capture_output=True, text=True
        )
    assert ascii("Y Z Ö the “^” key 1") in done.stdout, done.stderr
