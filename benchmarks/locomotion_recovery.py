"""Do simulated walkers get their own model, and do the intervals cover?

    python -m benchmarks.locomotion_recovery analysis [ROUNDS]
    python -m benchmarks.locomotion_recovery laplace [ROUNDS]

Everyone does the default protocol. Each round has one walker of each kind on the screen, a twin of
the iLQG walker, and one on foot. The twin steers by constant bearing with the same noise and delay,
and is tuned to the same mean paths on the steady trials.

``analysis`` runs the analysis itself, first on walkers from outside both families. ``laplace`` is
far quicker: it takes the same likelihood and priors, and a normal approximation at the posterior's
mode in place of the sampler. It also compares the twins on the 12 steady trials alone, where their
mean paths cannot help.
"""

import sys
import time
from collections import defaultdict
from itertools import compress

import numpy as np
import pandas as pd
from scipy.optimize import least_squares, minimize
from scipy.stats import norm

from belieflab.analysis.locomotion.paths.claims import ONLINE
from belieflab.analysis.locomotion.paths.distribution import walk_densities
from belieflab.analysis.locomotion.paths.likelihood import BY_BEARING, BY_BELIEF
from belieflab.analysis.locomotion.paths.result import analyze_walks
from belieflab.analysis.locomotion.paths.steps import WalkSteps, steps_of
from belieflab.configs.analysis import load_analysis_settings
from belieflab.experiments.interception_walk.course import target_place
from belieflab.experiments.interception_walk.observer import WalkObserver, draw_walker
from belieflab.experiments.interception_walk.task import InterceptionWalk
from belieflab.observers.locomotion.walkers import STEP_S, walk
from belieflab.records.random_stream import RandomStream
from tests.support.walkers import OUTSIDERS, outsider_paths

PROTOCOL = InterceptionWalk.load_protocol()
STIMULI = PROTOCOL.stimuli() * PROTOCOL.repeats
AGENTS = ("cba", "ilqg")
SIGNS = ((1, 1), (1, -1), (-1, 1), (-1, -1))
MEAN_STEPS, MEAN_WALKS = 20, 100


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


def twin_of(walker):
    """Return constant bearing, tuned to a walker's mean paths, and their largest gap."""
    wanted = mean_paths(walker)

    def twin(gains):
        return walker.model_copy(update={"agent": "cba", "b": gains[0], "k": gains[1]})

    best = least_squares(
        lambda gains: (mean_paths(twin(gains)) - wanted).ravel(), [5.0, 4.0], bounds=(0.1, 15)
    )
    return twin(best.x), np.linalg.norm(mean_paths(twin(best.x)) - wanted, axis=1).max()


def paths_of(walker, random):
    observer = WalkObserver(walker, PROTOCOL, PROTOCOL.arena())
    return [observer.respond("main", one, random.stream(n)).path for n, one in enumerate(STIMULI)]


def cohort(number):
    """Yield each person's group, display, walker (or kind of outsider) and paths."""
    for agent in AGENTS:
        random = RandomStream("recovery", number, agent)
        walker = draw_walker({"agent": agent}, False, random)
        yield f"{agent} on the screen", "screen", walker, paths_of(walker, random)
    twin, gap_m = twin_of(walker)
    print(f"  the twin's mean paths are within {100 * gap_m:.1f} cm")
    yield "cba twin", "screen", twin, paths_of(twin, random.stream("twin"))
    random = RandomStream("recovery", number, "on foot")
    walker = draw_walker({"agent": AGENTS[number % 2]}, True, random)
    yield f"{walker.agent} on foot", "vr", walker, paths_of(walker, random)


def analysis(rounds):
    settings, rows, covered = load_analysis_settings(), [], defaultdict(list)
    outsiders = [(kind, "screen", kind, outsider_paths(kind, STIMULI, 0)) for kind in OUTSIDERS]
    for number, people in enumerate([outsiders, *map(cohort, range(rounds))]):
        for group, display, walker, paths in people:
            about = {"participant": f"{group} {number}", "display": display, "condition": ""}
            trials = pd.DataFrame({"path": paths} | about).assign(hit=0, walker_speed_m_s=0)
            start_s = time.process_time()
            result = analyze_walks(trials, settings)
            (person,) = result.people
            truth = OUTSIDERS[walker] if isinstance(walker, str) else walker.agent
            check = person.fits[person.best or "ilqg"].check
            rows.append(
                {
                    "group": group,
                    "own_model": truth in AGENTS
                    and (person.log_bf("cba") > 0) == (truth == "ilqg"),
                    "best": person.best,
                    "explained": person.is_explained,
                    "log_bf": round(person.log_bf(*ONLINE), 1),
                    "log_bf_cba": round(person.log_bf("cba"), 1),
                    "gap_deg": round(check.gap_deg, 1),
                    "spread_ratio": round(check.spread_ratio, 2),
                    "unconverged": len(result.unconverged),
                    "evidence": {
                        name: round(one.log_evidence) for name, one in person.fits.items()
                    },
                    "cpu_s": round(time.process_time() - start_s, 1),
                }
            )
            missed = []
            for row in person.fits[truth].estimates if truth in AGENTS else ():
                if np.isfinite(row["mean"]):
                    inside = row["lower"] <= getattr(walker, row["parameter"]) <= row["upper"]
                    covered[row["parameter"]].append(inside)
                    missed += [] if inside else [row["parameter"]]
            print(number, *rows[-1].values(), "not covered:", *missed, flush=True)
    table = pd.DataFrame(rows).groupby("group", sort=False)
    sums = {"own_model": "sum", "explained": "sum", "unconverged": "sum", "cpu_s": "median"}
    print(table.agg({"best": "size"} | sums | {"log_bf": ["min", "max"]}).to_string())
    covered["all"] = [one for own in covered.values() for one in own]
    print(*(f"{name}: {sum(own)} of {len(own)} cover" for name, own in covered.items()), sep="\n")


def laplace_fit(agent, walks, on_foot, priors):
    """Return the log evidence, and each log parameter's mean and SD."""
    order = BY_BELIEF if agent == "ilqg" else BY_BEARING
    fixed = {"smoothing_s", "memory_s", "pursuit"} | (
        set() if on_foot else {"sway_rad", "stride_hz"}
    )
    names = [name for name in order if name not in fixed]
    centre = np.log([getattr(priors, name).median for name in names])
    width, steps = np.array([getattr(priors, name).sigma for name in names]), np.eye(len(names))

    def log_posterior(logs):
        rows = np.zeros((len(logs), len(order)))
        rows[:, [order.index(name) for name in names]] = np.exp(logs)
        each = walk_densities(agent, rows, walks.directions, walks.steps)
        return each.sum(axis=1) + norm.logpdf(logs, centre, width).sum(axis=1)

    def loss(logs):
        values = -log_posterior(np.vstack([logs, logs + 1e-6 * steps]))
        return values[0], (values[1:] - values[0]) / 1e-6

    bounds = np.transpose([centre - 4 * width, centre + 4 * width])
    mode = minimize(loss, centre, jac=True, bounds=bounds, options={"maxfun": 60, "ftol": 1e-6}).x
    pairs = np.triu_indices(len(names))
    corners = [mode + 0.02 * (a * steps[pairs[0]] + b * steps[pairs[1]]) for a, b in SIGNS]
    values = log_posterior(np.vstack(corners)).reshape(4, -1)
    curvature = np.zeros_like(steps)
    curvature[pairs] = curvature.T[pairs] = -np.prod(SIGNS, axis=1) @ values / (4 * 0.02**2)
    scales, axes = np.linalg.eigh(curvature)
    scales = np.maximum(scales, 1 / width.max() ** 2)
    evidence = log_posterior(mode[None])[0] + np.log(2 * np.pi / scales).sum() / 2
    return evidence, dict(
        zip(names, zip(mode, np.sqrt(axes**2 @ (1 / scales)), strict=True), strict=True)
    )


def laplace(rounds):
    priors, log_bfs, covered = load_analysis_settings().locomotion.priors, {}, defaultdict(list)
    steady = [one.course == "steady" for one in STIMULI]
    for number in range(rounds):
        for group, display, walker, paths in cohort(number):
            steps = [steps_of(np.array(path)) for path in paths]
            designs = {group: steps}
            if group in ("ilqg on the screen", "cba twin"):
                designs[f"{group}, steady trials"] = list(compress(steps, steady))
            for name, own in designs.items():
                walks = WalkSteps.of([one for one in own if one is not None])
                fits = {one: laplace_fit(one, walks, display == "vr", priors) for one in AGENTS}
                log_bfs.setdefault(name, []).append(round(fits["ilqg"][0] - fits["cba"][0], 1))
                for parameter, (mean, sd) in fits[walker.agent][1].items() if own is steps else ():
                    error = mean - np.log(getattr(walker, parameter))
                    covered[walker.agent, parameter].append(abs(error) < 1.96 * sd)
    for name, own in log_bfs.items():
        right = sum((one > 0) == name.startswith("ilqg") for one in own)
        print(f"{name}: {right} of {len(own)} get their own model; log BF", *own)
    covered["all"] = [one for own in covered.values() for one in own]
    print(*(f"{name}: {sum(own)} of {len(own)} cover" for name, own in covered.items()), sep="\n")


if __name__ == "__main__":
    study, rounds = {"analysis": (analysis, 2), "laplace": (laplace, 20)}[sys.argv[1]]
    study(int(sys.argv[2]) if len(sys.argv) > 2 else rounds)
