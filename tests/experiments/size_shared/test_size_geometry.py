"""The size tasks on ordinary screens, and in studies that began with the earlier defaults."""

import re
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest

from belieflab.configs.errors import UserError
from belieflab.configs.rig import load_rig
from belieflab.configs.texts import load_texts, stored_texts
from belieflab.experiments.s2afc.room import desk_things
from belieflab.records.kinds import stored_values
from belieflab.records.session import read_session
from belieflab.session.experiment import Instructions
from belieflab.session.frontends.flat_view import viewing_eye
from belieflab.session.replay import session_clips
from belieflab.session.scenes.scene import Scene
from belieflab.study.folder import Study
from belieflab.study.headers import trial_experiment
from tests.support.commands import succeeds

TASKS = ("s2afc", "moa", "d2afc")
STORED = Path(__file__).parents[2] / "records"
THESIS = {"moa": "separation_deg=30", "d2afc": "max_difference_sd=2"}


def experiment(task, *settings):
    return trial_experiment(Study(None).protocol(task, None, settings))


def rig(width_m, height_m, eye_m):
    sizes = {"width_m": width_m, "height_m": height_m, "eye_distance_m": eye_m}
    sizes |= {"width_px": round(3600 * width_m), "height_px": round(3600 * height_m)}
    return load_rig().model_copy(update={"screen": load_rig().screen.model_copy(update=sizes)})


@pytest.mark.parametrize("task", THESIS)
def test_the_thesis_geometry_is_one_setting_away_and_fits_its_screen(task):
    thesis = experiment(task, THESIS[task])
    thesis.check_rig(rig(0.615, 0.365, 0.45))
    if task == "moa":
        assert (thesis.protocol.separation_deg, thesis.protocol.start_m) == (30, (0.7, 2.0))
    else:
        assert thesis.protocol.nearest_m == pytest.approx(0.9 - 2 * 0.24)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("screen", [(0.53, 0.3, 0.7), (0.376, 0.301, 0.57), (0.3, 0.53, 0.45)])
def test_both_remedies_that_a_refusal_names_do(task, screen):
    with pytest.raises(UserError) as refused:
        experiment(task).check_rig(rig(*screen))
    settings, cm = re.search(r"set (.*) in its protocol.* (\d+) cm", str(refused.value)).groups()
    mended = experiment(task, *re.split(r"(?:, | and )(?=(?:start|range|max|standards))", settings))
    mended.check_rig(rig(*screen))
    experiment(task).check_rig(rig(*screen[:2], int(cm) / 100))
    for step in mended.outline() if task == "d2afc" else ():
        if not isinstance(step, Instructions):
            balls = mended.scene_of(step.stimulus).world.balls
            radii_rad = [np.arcsin(b.diameter_m / 2 / np.linalg.norm(b.centre_m)) for b in balls]
            assert np.degrees(sum(radii_rad)) < mended.protocol.separation_deg


def on_screen(world, points_m):
    """Project as the renderer does, for 24 inches at 57 cm. The screen runs from -1 to 1."""
    eye = viewing_eye(Scene(world=world), 0.265 / 0.57, 0.15 / 0.57)
    clip = np.c_[points_m, np.ones(len(points_m))] @ eye.world_to_clip.T
    return clip[:, :2] / clip[:, 3:]


@pytest.mark.parametrize("level", [True, False], ids=["default", "as stored"])
def test_s2afc_shows_all_that_gives_scale_with_upright_verticals(level):
    stored = read_session(STORED / "format-1/sub-sim01/s2afc_run-1")
    world = session_clips(stored)[0].scene_at(0).world
    assert world.seat_m == pytest.approx((0, 0.74 + 0.42, 0))
    assert world.gaze_down_rad == pytest.approx(np.arctan(0.26))
    world = experiment("s2afc").widest_world() if level else world
    corners_m = [corner for thing in desk_things() for corner in thing.corners_m()]
    assert (abs(on_screen(world, corners_m)).max() < 1) == level
    foot, top = on_screen(world, [(-1.8, 0, -3.4), (-1.8, 2, -3.4)])
    assert (abs(foot[0] - top[0]) < 1e-9) == level


@pytest.mark.parametrize("task", THESIS)
def test_one_eye_is_asked_for_and_the_methods_say_only_what_was_asked(task):
    for viewing in ("monocular", "binocular"):
        own, asked = experiment(task, f"viewing={viewing}"), viewing == "monocular"
        told = {step.role: step for step in own.outline() if isinstance(step, Instructions)}
        assert ("adaptation" in told and "one eye" in told["adaptation"].title) == asked
        assert ("same eye" in told["break"].body) == asked
        assert ("were told to cover one eye" in own.method_text()) == asked
        assert ("binocular cues" in own.method_text()) != asked
    assert experiment(task).protocol.viewing == "monocular"


@pytest.fixture
def earlier_study():
    shutil.unpack_archive(STORED / "format-1-study.tar.xz", ".", filter="data")
    return Study(Path("my-study").resolve())


@pytest.mark.parametrize("task", TASKS)
def test_a_study_begun_in_format_1_keeps_its_protocol(task, earlier_study):
    def loaded():
        return earlier_study.protocol(task, None, ()).model_dump(mode="json")

    path = Path(f"my-study/protocols/{task}.toml")
    whole = path.read_text(encoding="utf-8")
    then = stored_values(tomllib.loads(whole))
    assert loaded() == then
    path.write_text("blank_s = 0.7", encoding="utf-8")
    earlier = read_session(STORED / f"format-1/sub-sim01/{task}_run-1").header.protocol
    for name, value in stored_values(earlier).items():
        assert loaded()[name] == value or "trials" in name or name in ("blank_s", "break_every")
    shutil.rmtree("my-study/data")
    assert loaded() == experiment(task, "blank_s=0.7").protocol.model_dump(mode="json")
    path.write_text(whole, encoding="utf-8")
    assert loaded() == then


def test_such_a_study_can_take_up_the_new_defaults(earlier_study):
    Path("my-study/protocols/s2afc.toml").unlink()
    succeeds("init", "my-study", "--task", "s2afc")
    assert earlier_study.protocol("s2afc", None, ()).view == "level"
    assert earlier_study.protocol("moa", None, ["viewing=monocular"]).viewing == "monocular"


def test_what_it_imports_has_the_protocol_that_it_began_with(earlier_study):
    table = "participant,fixed_object,moved_object,fixed_distance_m,final_distance_m\n"
    Path("moa.csv").write_text(f"{table}X1,tennis,soccer,1.2,1.1", encoding="utf-8")
    succeeds("import", "moa.csv", "--as", "moa", "--data", "my-study")
    protocol = read_session(Path("my-study/data/sub-X1/moa_run-1")).header.protocol
    assert protocol["viewing"] == "binocular"


def test_its_own_translation_needs_the_new_page_only_where_that_is_shown(earlier_study):
    path = Path("my-study/texts/en.toml").rename("fr.toml")
    texts = load_texts("moa", "fr", path)
    assert stored_texts("moa", texts.model_dump(mode="json")) == texts
    assert trial_experiment(earlier_study.protocol("moa", None, ()), texts).outline()
    with pytest.raises(UserError, match="'one_eye_title' is missing"):
        trial_experiment(experiment("moa").protocol, texts).outline()
