"""What one simulated person adds to a planned study: their estimates, beside the truth."""

from collections.abc import Callable, Iterator, Mapping
from math import isnan, log
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from belieflab.analysis.cache import caching
from belieflab.analysis.collisions import CollisionResult
from belieflab.analysis.puck.model import EXPONENTS
from belieflab.analysis.puck.report.verdicts import tally
from belieflab.analysis.puck.result import PuckResult
from belieflab.analysis.results import Result, no_progress
from belieflab.analysis.selection import select
from belieflab.analysis.size.result import SizeResult
from belieflab.analysis.timing.predictions import predict
from belieflab.analysis.timing.result import TimingResult
from belieflab.analysis.timing.statistics import pair_name
from belieflab.configs.analysis import AnalysisSettings
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import Header
from belieflab.records.session import read_session
from belieflab.session.finding import experiment_of
from belieflab.study.analysing import ANALYSES
from belieflab.study.planning.power import Outcome, PlanAnswer, PlanQuestion, Recovery
from belieflab.study.simulation import simulate_one

Found = Iterator[Recovery | PlanAnswer]
Traits = Mapping[str, Any]
_HALFWAY_EXPONENT = 0.75


def outcome_of(header: Header, traits: Traits, settings: AnalysisSettings) -> Outcome:
    """Take one person through the experiment, and through the analyses that real data would get."""
    found: list[Recovery | PlanAnswer] = []
    problems = []
    with TemporaryDirectory() as scratch, caching(Path(scratch, "fits")):
        session = read_session(simulate_one(header, Path(scratch), traits))
        for name, read in _READERS.items():
            analysis = ANALYSES[name]
            if header.experiment in analysis.experiments and (
                tables := analysis.tables(select([session]))
            ):
                result = analysis.fit(*tables, settings, no_progress)
                found += read(result, session.header, traits)
                problems += result.unconverged
    return Outcome(
        [one for one in found if isinstance(one, Recovery)],
        [one for one in found if isinstance(one, PlanAnswer)],
        converged=not problems,
    )


def _pucks(result: PuckResult, header: Header, traits: Traits) -> Found:
    observer, share = header.observer or {}, traits.get("linear_share", 0.0)
    # Where rules are mixed, the right answer is the population's, whoever happens to be drawn.
    kinds = (
        [(1.0, observer)]
        if not share
        else [
            (weight, _drawn(header, {**traits, "linear_share": linear}))
            for weight, linear in ((share, 1.0), (1 - share, 0.0))
        ]
    )
    for row in _own_rows(result):
        phase, parameter = row["phase"], row["parameter"]
        if (row["model"], parameter) == ("newtonian", "mass_kg"):
            if _exponent(observer, phase) == EXPONENTS["newtonian"]:  # Others have no true belief.
                yield _estimate(row, phase, _believed_kg(observer, phase, row["item"]))
        elif parameter == "exponent":
            yield _estimate(row, phase, _exponent(observer, phase))
        elif (row["model"], parameter) == ("power", "sigma_action"):
            yield _estimate(row, phase, observer[parameter])
    for group in (group for task in result.tasks for group in task.phases):
        newtonian, linear, _ = tally(group)
        question = PlanQuestion(
            f"Which rule do most people follow in the {group.phase} phase?",
            *("Newtonian", "linear", "neither"),
            by_majority=True,
        )
        truth = sum(
            weight * np.sign(_HALFWAY_EXPONENT - _exponent(kind, group.phase))
            for weight, kind in kinds
        )
        yield PlanAnswer(question, float(truth), float(newtonian - linear))


def _transfer(result: CollisionResult, header: Header, traits: Traits) -> Found:
    for (phase, puck), watchers in result.groups.items():
        for one, _ in watchers:
            if one.before is None or one.after is None:
                continue
            fits = (one.before, one.after)
            true_kg = [_believed_kg(header.observer or {}, fit.block.phase, puck) for fit in fits]
            found_kg = [(one.belief(fit) or {})["mean"] for fit in fits]
            truth, score = (
                abs(a - one.true_kg) - abs(b - one.true_kg) for a, b in (true_kg, found_kg)
            )
            question = PlanQuestion(
                f"Where does the {phase} phase move beliefs about {puck}?",
                *("toward the truth", "away from the truth", "nowhere"),
            )
            yield PlanAnswer(question, truth, score)


def _sizes(result: SizeResult, header: Header, traits: Traits) -> Found:
    observer = header.observer or {}
    usual = _drawn(header, {**traits, "sigma_bias": 0.0})
    own, typical = (
        {
            name: log(believed[name] / true_m)
            for name, true_m in result.true_m.items()
            if name in believed
        }
        for believed in (observer["size_m"], usual["size_m"])
    )
    for row in _own_rows(result):
        parameter, item = row["parameter"], row["item"]
        if row["model"] in ("samples", "network"):
            continue
        if parameter in ("size_m", "size_sigma"):
            yield _estimate(row, item, observer[parameter][item])
        if parameter == "size_m":
            question = PlanQuestion(
                f"How large is '{item}' believed to be?", "too large", "too small", "as it is"
            )
            yield PlanAnswer(question, typical[item], log(row["mean"] / result.true_m[item]))
        elif parameter == "sigma_angle_rad":
            yield _estimate(row, "", observer[parameter])
        elif parameter == "log_ratio_bias":
            larger, smaller = next((a, b) for a in own for b in own if f"{a}/{b}" == item)
            yield _estimate(row, item, own[larger] - own[smaller])
            question = PlanQuestion(
                f"How large is '{larger}' believed to be, beside '{smaller}'?",
                *("too large", "too small", "as it is"),
            )
            yield PlanAnswer(question, typical[larger] - typical[smaller], row["mean"])


def _timing(result: TimingResult, header: Header, traits: Traits) -> Found:
    observer, [person] = header.observer or {}, result.people
    for row in _own_rows(result):
        if row["parameter"] in observer:
            yield _estimate(row, "", observer[row["parameter"]])
    ends, rows = (result.contrasts[0], result.contrasts[-1]), result.statistics
    effects = rows.loc[(rows["statistic"] == "contrast_effect") & rows["model"].isna()]
    for row in effects.loc[effects["item"] == pair_name(*ends)].to_dict("records"):
        ratios = predict([observer], person.shown, person.trained).log_ratios(*ends)
        truth = float(ratios.to_numpy().mean())
        named = {"parameter": "contrast_effect", "mean": row["value"]}
        yield _estimate(row | named, "the log delay", truth)
        question = PlanQuestion(
            "When do people press at the lowest contrast?", "later", "sooner", "alike"
        )
        yield PlanAnswer(question, truth, row["value"])


def _own_rows(result: Result) -> list[dict[str, Any]]:
    return result.estimates.dropna(subset=["participant", "mean"]).to_dict("records")


def _estimate(row: Mapping[str, Any], about: str, truth: float) -> Recovery:
    covers = None if isnan(row["lower"]) else bool(row["lower"] <= truth <= row["upper"])
    return Recovery(
        row["parameter"], about, truth, row["mean"], row["upper"] - row["lower"], covers
    )


def _drawn(header: Header, traits: Traits) -> Traits:
    return experiment_of(header).draw_observer(traits, RandomStream(0)).model_dump()


def _exponent(observer: Traits, phase: str) -> float:
    return observer.get("phase_exponents", {}).get(phase, observer["exponent"])


def _believed_kg(observer: Traits, phase: str, puck: str) -> float:
    beliefs = observer["mass_kg"]
    return beliefs[phase][puck] if isinstance(beliefs, dict) else beliefs


_READERS: dict[str, Callable[[Any, Header, Traits], Found]] = {
    "puck": _pucks,
    "collisions": _transfer,
    "size": _sizes,
    "timing": _timing,
}
