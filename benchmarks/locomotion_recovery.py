"""Do simulated walkers get their own model from the analysis, and do its intervals cover?

    python -m benchmarks.locomotion_recovery {models,twins,outsiders} [COUNT] [--on-foot]

Everyone does the default protocol, and is analysed with the default settings. Each study has COUNT
walkers of each of its kinds. A twin is tuned to the mean paths that a walker of the other kind has
on the steady trials. Such walkers are drawn until the two are within 3 cm.
Outsiders belong to neither family.
"""

import argparse
import time
from itertools import count

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from belieflab.analysis.locomotion.paths.claims import ONLINE
from belieflab.analysis.locomotion.paths.result import analyze_walks
from belieflab.configs.analysis import load_analysis_settings
from belieflab.experiments.interception_walk.course import target_place
from belieflab.experiments.interception_walk.observer import WalkObserver, draw_walker
from belieflab.experiments.interception_walk.task import InterceptionWalk
from belieflab.observers.locomotion.walkers import STEP_S, walk
from belieflab.records.random_stream import RandomStream
from tests.support.walkers import OUTSIDERS, outsider_paths

PROTOCOL = InterceptionWalk.load_protocol()
STIMULI = PROTOCOL.stimuli() * PROTOCOL.repeats
SETTINGS = load_analysis_settings()
MEAN_STEPS, MEAN_WALKS, TWIN_GAP_M = 20, 100, 0.03
# What is tuned in a twin, within which bounds. It keeps the other's noise.
TUNED = {
    "cba": {"b": (0.5, 15), "k": (0.5, 15)},
    "ilqg": {
        "alpha": (1e-5, 0.1),
        "shortfall_m": (0.01, 5),
        "expected_change_m_s": (0.02, 2),
        "delay_s": (0.05, 0.5),
    },
}


def mean_paths(walker):
    steady = [one for one in PROTOCOL.practice_stimuli() if one.direction_deg > 0]
    target = np.array(
        [[target_place(s, STEP_S * n) for s in steady] for n in range(MEAN_STEPS + 1)]
    )
    target = np.repeat(target.transpose(0, 2, 1), MEAN_WALKS, axis=-1)
    ones = np.ones((MEAN_STEPS, target.shape[-1]))
    speeds, random = PROTOCOL.walker_speed_m_s * ones, np.random.default_rng(0)
    places = walk(walker, target, ones, speeds, 0 * ones[0], random)
    return places.reshape(MEAN_STEPS + 1, 2, len(steady), MEAN_WALKS).mean(axis=-1)


def twin_of(walker, agent):
    """Return an agent that is tuned to a walker's mean paths, and their largest gap."""
    wanted, bounds = mean_paths(walker), np.log(list(TUNED[agent].values())).T

    def twin(logs):
        tuned = dict(zip(TUNED[agent], np.exp(logs), strict=True))
        return walker.model_copy(update={"agent": agent} | tuned)

    def gaps(logs):
        return mean_paths(twin(logs)) - wanted

    start = np.log([getattr(walker, name) for name in TUNED[agent]])
    best = least_squares(lambda logs: gaps(logs).ravel(), start, bounds=bounds, ftol=1e-3).x
    return twin(best), np.linalg.norm(gaps(best), axis=1).max()


def people(study, on_foot, seed, outsiders):
    """Yield each person's labels, true walker (None for an outsider) and paths."""
    if study == "outsiders":
        for kind in outsiders:
            yield {"kind": kind}, None, outsider_paths(kind, STIMULI, seed, on_foot)
        return
    for agent, other in (("ilqg", "cba"), ("cba", "ilqg")):
        random, about = RandomStream("recovery", study, str(on_foot), seed, agent), {"kind": agent}
        walker = draw_walker({"agent": agent}, on_foot, random)
        for tries in count(1) if study == "twins" else ():
            original = draw_walker({"agent": other}, on_foot, random.stream("original", tries))
            walker, gap_m = twin_of(original, agent)
            if gap_m <= TWIN_GAP_M:
                about |= {"twin_gap_cm": round(100 * float(gap_m), 1), "tries": tries}
                break
        observer = WalkObserver(walker, PROTOCOL, PROTOCOL.arena())
        walks = [observer.respond("main", one, random.stream(n)) for n, one in enumerate(STIMULI)]
        yield about, walker, [one.path for one in walks]


def analysed(paths, name, display):
    about = {"participant": name, "display": display, "condition": ""}
    trials = pd.DataFrame({"path": paths} | about).assign(hit=0, walker_speed_m_s=0)
    start_s = time.process_time()
    result = analyze_walks(trials, SETTINGS)
    (person,) = result.people
    check = person.fits[person.best or "ilqg"].check
    return person, {
        "best": person.best or "withheld",
        "log_bf": round(person.log_bf(*ONLINE), 1),
        **{f"over_{rival}": round(person.log_bf(rival), 1) for rival in ONLINE},
        "fits": person.is_explained,
        "gap_deg": round(check.gap_deg, 1),
        "spread_ratio": round(check.spread_ratio, 2),
        "unconverged": len(result.unconverged),
        "cpu_s": round(time.process_time() - start_s, 1),
    }


def main(study, on_foot, seeds, outsiders):
    rows, covers = [], []
    for seed in seeds:
        for about, walker, paths in people(study, on_foot, seed, outsiders):
            name = f"{about['kind']} {seed}"
            person, found = analysed(paths, name, "vr" if on_foot else "screen")
            rows.append(about | found)
            covered = {
                row["parameter"]: row["lower"] <= getattr(walker, row["parameter"]) <= row["upper"]
                for row in (person.fits[walker.agent].estimates if walker else ())
                if np.isfinite(row["mean"])
            }
            covers.append(covered)
            missed = [parameter for parameter, inside in covered.items() if not inside]
            print(
                {"seed": seed} | rows[-1] | {"intervals": len(covered), "missed": missed},
                flush=True,
            )
    table = pd.DataFrame(rows)
    print(pd.crosstab(table["kind"], table["best"]))
    summary = {"fits": "sum", "unconverged": "sum", "log_bf": ["min", "max"]}
    print(table.groupby("kind").agg(summary | {"cpu_s": ["median", "max"]}).to_string())
    for parameter, own in pd.DataFrame(covers).items():
        print(f"{parameter}: {own.sum():.0f} of {own.count()} intervals cover")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["models", "twins", "outsiders"])
    parser.add_argument("count", type=int, nargs="?", default=3)
    parser.add_argument("--on-foot", action="store_true")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--kind", action="append", choices=OUTSIDERS, help="only these outsiders")
    given = parser.parse_args()
    seeds = range(given.first, given.first + given.count)
    main(given.study, given.on_foot, seeds, given.kind or OUTSIDERS)
