"""The puck analysis."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from belieflab.analysis.cache import caching
from belieflab.analysis.computing.quiet_arviz import az
from belieflab.analysis.puck import analyze_pucks, fits, split_into_blocks
from belieflab.analysis.puck.report.text import puck_section
from belieflab.configs.analysis import load_analysis_settings
from belieflab.configs.errors import UserError
from belieflab.records import load_trials
from tests.analysis.simulated_shots import shots
from tests.support.commands import each, phase_sizes, refusal, simulated, succeeds

ANALYZE = ("analyze", "data", "--only", "puck", "--out")


def table(name, out="out"):
    return pd.read_csv(Path(out) / name, dtype={"participant": str})


def means(result, name, parameter):
    rows = result.estimates.dropna(subset="participant")
    return list(rows[(rows.model == name) & (rows.parameter == parameter)]["mean"])


@pytest.mark.slow
def test_simulated_people_are_recovered_with_intervals_that_cover():
    folders = simulated(
        Path("data"),
        phase_sizes(feedback=60),
        people=30,
        model="newtonian",
        drift_share=0,
        learning_rate=1,
    )
    # Each puck's first shot is a guess.
    result = analyze_pucks(load_trials("data").query("trial not in (1, 5)"))
    rows = result.estimates.fillna({"item": ""}).set_index(
        ["participant", "model", "parameter", "item"]
    )
    covered = []
    for folder in folders:
        header = json.loads((folder / "session.json").read_bytes())
        observer = header["observer"]
        truths = {
            ("newtonian", "mass_kg", p): kg for p, kg in observer["mass_kg"]["feedback"].items()
        }
        truths["power", "exponent", ""] = 0.5
        truths["newtonian", "sigma_total", ""] = np.hypot(
            observer["sigma_x"] / 2, observer["sigma_action"]
        )
        for key, truth in truths.items():
            row = rows.loc[header["participant"], *key]
            covered.append(row.lower <= truth <= row.upper)
    assert 0.89 <= np.mean(covered) <= 1
    assert (result.comparisons.query("model_b == 'linear'").log_bf > 0).all()
    assert [(claim.verdict, claim.people) for claim in result.claims] == [("supported", 30)]


def test_a_linear_person_and_their_factor():
    result = analyze_pucks(shots(exponent=1, count=400, noise=0.1))
    assert result.comparisons.log_bf[0] < -100
    assert means(result, "power", "exponent") == pytest.approx([1], abs=0.03)
    assert means(result, "linear", "factor") == pytest.approx([2 * 0.8859 / 3] * 2, rel=0.02)


def test_the_loss_only_rescales_the_mass():
    trials = shots(count=400, noise=0.4)
    quadratic = analyze_pucks(trials)
    mode = analyze_pucks(trials, load_analysis_settings(overrides=["puck.loss=zero-one"]))
    shrink = np.exp(-1.5 * means(mode, "newtonian", "sigma_action")[0] ** 2)
    expected = np.array(means(quadratic, "newtonian", "mass_kg")) * shrink
    assert means(mode, "newtonian", "mass_kg") == pytest.approx(expected, rel=0.01)


def test_noise_can_be_fixed_at_its_feedback_value():
    trials = pd.concat(
        [shots(phase="prior", noise=0.4), shots(noise=0.1), shots("b", phase="prior")]
    )
    settings = load_analysis_settings(overrides=["puck.noise_from=feedback", "puck.drift=false"])
    result = analyze_pucks(trials, settings)
    prior = result.estimates.query(
        "participant == 'a' and phase == 'prior' and parameter == 'mass_kg'"
    )
    sigma = means(result, "newtonian", "sigma_total")[0]
    assert list(np.log(prior.upper / prior.lower)) == pytest.approx(
        [3.92 * sigma / 20**0.5] * 2, rel=0.1
    )
    assert result.left_out == ["b, prior: its noise is to come from 'feedback', which has no fit."]


def test_a_very_precise_person_converges():
    assert analyze_pucks(shots(noise=0.015, count=200)).unconverged == []


def test_one_persons_fit_does_not_depend_on_the_others():
    alone, together = (
        analyze_pucks(shots()),
        analyze_pucks(pd.concat([shots("z", noise=0.5), shots()])),
    )
    assert means(together, "newtonian", "mass_kg")[:2] == means(alone, "newtonian", "mass_kg")


@pytest.mark.slow
def test_a_fit_that_fails_is_named_and_the_others_go_on(monkeypatch):
    fit = fits.Regression

    def fail_for_b(block, *arguments):
        if block.participant == "b":
            raise RuntimeError("no valid start")
        return fit(block, *arguments)

    monkeypatch.setattr(fits, "Regression", fail_for_b)
    import_shots(pd.concat([shots("a"), shots("b"), shots("c", count=50)]))
    text = succeeds(*ANALYZE, "out")
    assert "b, feedback: the fit failed (RuntimeError: no valid start)" in text
    report = Path("out/report.html").read_text(encoding="utf-8")
    assert report.index("no valid start") < report.index("Findings")
    assert set(table("comparisons.csv").participant.dropna()) == {"a", "c"}
    assert "2 (1 more withheld)" in report

    monkeypatch.setattr(fits, "Regression", fit)
    assert "Fitting each person's phases (1)" in succeeds(*ANALYZE, "out")
    assert list(table("findings.csv").query("claim == 'newtonian'").people) == [3]


def test_only_what_changed_is_fitted_again_and_the_result_is_that_of_a_fresh_run():
    def analysed(trials, *overrides):
        fitted = []
        settings = load_analysis_settings(overrides=overrides)
        with caching(Path("cache")):
            kept = analyze_pucks(trials, settings, lambda fits, _, n: fitted.append(n) or fits)
        fresh = analyze_pucks(trials, settings)
        for name in ("estimates", "comparisons", "statistics"):
            pd.testing.assert_frame_equal(
                getattr(kept, name), getattr(fresh, name), check_exact=True
            )
        return sum(fitted)

    first, second = shots("a"), shots("b", noise=0.3)
    assert analysed(first) == 1
    assert analysed(first, "size.min_trials=30") == 0
    assert analysed(pd.concat([second, first])) == 1
    first.loc[7, "press_s"] += 0.001
    assert analysed(pd.concat([second, first])) == 1
    assert analysed(first.assign(friction=0.05)) == 1
    assert analysed(first.assign(friction=0.05), "sampling.seed=1") == 1
    assert analysed(first.assign(friction=0.05), "sampling.seed=1", "puck.loss=absolute") == 1


@pytest.mark.slow
def test_the_report_follows_the_data_and_who_has_left_leaves_the_cache():
    import_shots(pd.concat([shots("stays"), shots("withdrew", exponent=1)]))
    assert "People: 2" in succeeds(*ANALYZE, "out")
    shutil.rmtree("data/sub-withdrew")
    text = succeeds(*ANALYZE, "out")
    assert "People: 1" in text
    assert "Fitting" not in text
    succeeds(*ANALYZE, "fresh")
    for figure in Path("out/figures").iterdir():
        assert figure.read_bytes() == Path("fresh/figures", figure.name).read_bytes()
    files = [path for path in Path("out").rglob("*") if path.is_file() and path.suffix != ".html"]
    assert not any(
        "withdrew" in path.parent.name or b"withdrew" in path.read_bytes() for path in files
    )


def test_a_person_in_two_conditions_counts_once_and_labels_ignore_case():
    second = shots().assign(condition="B", phase="Feedback")
    result = analyze_pucks(pd.concat([shots().assign(condition="A"), second]))
    assert [len(group.people) for group in result.tasks[0].phases] == [1]
    assert np.log(result.tasks[0].phases[0].pooled_odds) == pytest.approx(
        2 * result.comparisons.log_bf[0]
    )


def test_simulated_and_real_trials_are_not_pooled():
    with pytest.raises(UserError, match="never pooled"):
        analyze_pucks(
            pd.concat([shots().assign(source="human"), shots("b").assign(source="simulated")])
        )


def test_a_run_that_began_anew_after_feedback_adds_nothing_to_the_prior_phase():
    first = [
        shots(phase="prior").assign(feedback=False),
        shots(phase="learn").assign(feedback=True),
    ]
    for earlier, counts in ((first, [40, 80]), (first[:1], [80, 40])):
        runs = [
            pd.concat(own).assign(run=n, source="human") for n, own in ((1, earlier), (2, first))
        ]
        blocks, notes = split_into_blocks(pd.concat(runs))
        assert {b.phase: len(b.action) for b in blocks} == {"prior": counts[0], "learn": counts[1]}
        assert any("40 trials without feedback" in note for note in notes) == (counts[0] == 40)


def pushes(participant="a", belief_kg=0.28, count=120):
    """Simulated pushes of a real 0.35 kg puck. Slow ones are void, and practice is far off."""
    random = np.random.default_rng(2)
    distance_m = random.uniform(0.4, 2, count)
    impulse = (
        belief_kg * np.sqrt(2 * 0.2 * 9.81 * distance_m) * random.lognormal(-0.005, 0.1, count)
    )
    practice = np.arange(count) < 10
    columns = {"participant": participant, "experiment": "puck-haptic", "condition": "heavy"}
    return pd.DataFrame(
        columns
        | {"puck": "real", "mass_kg": 0.35, "friction": 0.2, "distance_m": distance_m}
        | {"phase": np.where(practice, "Warm-up 1", "main"), "valid": True, "void_reason": None}
        | {"release_speed_m_s": impulse / 0.35 * np.where(practice, 5, 1)}
    )


def test_the_haptic_task_is_fitted_on_impulses_and_never_pooled_with_the_keyboard():
    keyboard = shots(phase="main").assign(experiment="puck-keyboard", condition="heavy", valid=True)
    result = analyze_pucks(pd.concat([keyboard, pushes()]))
    masses = result.estimates.query("parameter == 'mass_kg'").groupby("experiment")["mean"]
    assert masses.min().to_dict() == pytest.approx(
        {"puck-keyboard": 2, "puck-haptic": 0.28}, rel=0.1
    )
    assert masses.max()["puck-haptic"] == pytest.approx(0.28, rel=0.03)
    assert set(result.estimates.phase) == {"main"}
    assert list(result.comparisons.experiment) == ["puck-keyboard"] * 6 + ["puck-haptic"] * 6
    assert means(result, "newtonian", "mass_kg")[:2] == means(
        analyze_pucks(keyboard), "newtonian", "mass_kg"
    )
    assert {"newtonian", "haptic_newtonian"} < set(result.posteriors)


def test_the_haptic_task_has_its_own_mass_prior():
    firm = load_analysis_settings(overrides=["puck.priors.haptic_mass_kg={shape=4e5, rate=1e6}"])
    result = analyze_pucks(pushes(), firm)
    assert means(result, "newtonian", "mass_kg") == pytest.approx([0.4], rel=0.01)


def test_the_haptic_report_speaks_of_impulses_and_warns_of_voided_slow_pushes():
    trials = pushes()
    slow = trials.release_speed_m_s < 1.25
    trials.loc[slow, ["valid", "void_reason", "release_speed_m_s"]] = False, "too slow", np.nan
    section = puck_section(analyze_pucks(trials), simulated=True)
    words = " ".join(f"{one.headline} {one.text}" for one in section.findings)
    assert f"{slow.sum()} of 110 attempts were void, more of them at short distances" in words
    plots = {plot.name: plot for plot in section.plots}
    assert b"Impulse (N s)" in plots["haptic_impulses"].svg
    assert "haptic_voids" in plots
    texts = [words, *(f"{p.title} {p.caption} {p.svg.decode()}" for p in section.plots)]
    assert not any("press" in text.lower() for text in texts)


@pytest.mark.parametrize(
    ("phase", "words"), [("main", "120 of 120"), ("practice", "Nothing could")]
)
def test_a_haptic_session_without_one_usable_push_still_gets_a_report(phase, words):
    trials = pushes().assign(phase=phase, valid=False, void_reason="lost", release_speed_m_s=None)
    section = puck_section(analyze_pucks(trials), simulated=True)
    assert words in section.findings[-1].headline


def import_shots(trials):
    trials.to_csv("shots.csv", index=False)
    succeeds("import", "shots.csv", "--as", "puck-keyboard")


def test_odd_participants_are_explained_and_the_others_analysed():
    label = "=1+1 <script>$x^$"
    odd = [shots("few", count=3), shots("same").assign(press_s=0.5), shots("flat", exponent=0)]
    odd += [shots("near").assign(distance_m=2.0), shots("absent").assign(press_s=np.nan)]
    import_shots(pd.concat([shots(phase=label), *odd]))
    succeeds(*ANALYZE, "out")
    report = Path("out/report.html").read_text(encoding="utf-8")
    assert "few, feedback: only 3 valid trials" in report
    assert "same, feedback: the press was the same each time" in report
    assert "near, feedback: no rules are compared" in report
    assert "absent: 40 void or invalid trials" in report
    assert "did not clearly rise with distance" in report
    assert "<script" not in report
    assert "&lt;script&gt;" in report
    assert set(table("comparisons.csv").participant.dropna()) == {"a", "flat"}
    for name in ("estimates.csv", "statistics.csv"):
        assert {f"'{label}", "feedback"} <= set(table(name).phase)
        assert not table(name).phase.str.startswith("=").any()


def test_nothing_to_fit_still_gives_a_report():
    import_shots(shots(count=3))
    assert "Nothing could be fitted" in refusal("analyze", "data", "--out", "out")
    assert table("estimates.csv").empty


def test_a_fit_with_too_few_draws_is_flagged_and_withheld():
    import_shots(shots())
    succeeds(
        "analyze",
        "data",
        "--out",
        "out",
        "--only",
        "puck",
        *each("--set", ["sampling.draws=10"]),
    )
    report = Path("out/report.html").read_text(encoding="utf-8")
    assert report.index("have not converged") < report.index("Findings")
    estimates = table("estimates.csv").query("model != 'random-effects'")
    assert estimates["mean"].isna().all()
    assert estimates.participant.notna().all()
    assert table("findings.csv").query("claim == 'newtonian'").verdict.item() == "open"


def test_a_table_that_cannot_be_written_is_found_before_the_fits():
    import_shots(shots())
    Path("out/estimates.csv").mkdir(parents=True)
    text = refusal("analyze", "data", "--out", "out")
    assert "estimates.csv" in text
    assert "Fitting" not in text


VARIATION = """
version = "steel"
[counterbalance]
masses = true
[pucks]
blue = { design = "diamond", colour = "#3399ff" }
[conditions.only]
dots = 0.8
blue = 3.2
rings = 1.2
[[phases]]
name = "learn"
pucks = ["blue", "dots"]
trials = 120
feedback = true
[[phases]]
name = "watch"
pucks = ["rings"]
collide_with = ["blue"]
trials = 60
feedback = false
[[phases]]
name = "guess"
pucks = ["plain"]
trials = 20
feedback = false
"""


@pytest.mark.slow
def test_a_variation_runs_and_analyses_from_a_protocol_file_alone():
    Path("own.toml").write_text(VARIATION, encoding="utf-8")
    succeeds("simulate", "puck-keyboard", "--participants", 4, "--config", "own.toml")
    succeeds("replay", "data", "--verify")
    succeeds("analyze", "data", "--out", "out", *each("--only", ["puck", "collisions"]))
    masses = table("estimates.csv").query("parameter == 'mass_kg'")
    group = masses.query("participant.isna() and analysis == 'puck'")
    assert list(group.phase) == ["learn", "learn", "watch", "guess"]
    assert list(group["item"][:3]) == ["blue or dots (0.8 kg)", "blue or dots (3.2 kg)", "rings"]
    assert list(group["mean"][:3]) == pytest.approx([0.8, 3.2, 1.2], rel=0.15)
    watched = masses.query("participant.isna() and analysis == 'collisions'")
    assert list(watched["mean"]) == pytest.approx([1.2], rel=0.1)
    assert "0.8 kg) (truly" not in Path("out/report.html").read_text(encoding="utf-8")
    assert "Simulated data" in Path("out/report.html").read_text(encoding="utf-8")
    assert all(b"Simulated data" in path.read_bytes() for path in Path("out/figures").iterdir())
    draws = az.from_netcdf("out/posteriors/puck_newtonian.nc").posterior["mass_kg"]
    own = masses.query("participant == 'sim01' and phase == 'watch' and analysis == 'puck'")
    assert draws.sel(participant="sim01", phase="watch", item="rings").mean() == pytest.approx(
        own["mean"].item(), rel=0.01
    )
