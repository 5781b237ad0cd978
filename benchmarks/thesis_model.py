"""The thesis's own method: the Newtonian model with one latent percept for each trial.

It is written here for JAGS and for PyMC, with the priors of the analysis, for people who each shot
the same number of pucks. Both return draws of ``mass`` (chain, draw, person, puck) and of
``sigma_action`` (chain, draw, person).
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

JAGS_MODEL = """
model {
  for (j in 1:people) {
    sigma_x[j] ~ dgamma(sigma_x_prior[1], sigma_x_prior[2])
    sigma_action[j] ~ dgamma(sigma_action_prior[1], sigma_action_prior[2])
    tau_x[j] <- 1 / sigma_x[j]^2
    tau_action[j] <- 1 / sigma_action[j]^2
    shift[j] <- sigma_action[j]^2 / 2
    for (k in 1:pucks) {
      mass[j, k] ~ dgamma(mass_prior[1], mass_prior[2])
    }
  }
  for (i in 1:shots) {
    percept[i] ~ dlnorm(log(distance[i]), tau_x[person[i]])
    intention[i] <- mass[person[i], puck[i]] * press_per_kg[i] * sqrt(percept[i])
    press[i] ~ dlnorm(log(intention[i]) - shift[person[i]], tau_action[person[i]])
  }
}
"""


def model_data(blocks, priors):
    """Return the trials as columns. ``press_per_kg`` carries one kilogram for one metre."""
    columns = {
        "person": [np.full(len(block.action), j) for j, block in enumerate(blocks)],
        "puck": [block.puck_index for block in blocks],
        "distance": [block.distance_m for block in blocks],
        "press": [block.action for block in blocks],
        "press_per_kg": [block.action_per_kg / np.sqrt(block.middle_m) for block in blocks],
    }
    data = {name: np.concatenate(parts) for name, parts in columns.items()}
    gammas = {
        "mass": priors.mass_kg,
        "sigma_x": priors.sigma_x,
        "sigma_action": priors.sigma_action,
    }
    data |= {f"{name}_prior": np.array([g.shape, g.rate]) for name, g in gammas.items()}
    return data | {
        "people": len(blocks),
        "pucks": len(blocks[0].pucks),
        "shots": len(data["press"]),
    }


def sample_jags(data, chains, tune, draws, seed):
    """Run each chain in a process of its own, so that JAGS too has all cores."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        from_one = data | {"person": data["person"] + 1, "puck": data["puck"] + 1}
        (folder / "model.bug").write_text(JAGS_MODEL, encoding="utf-8")
        (folder / "data.R").write_text(_dump(from_one), encoding="utf-8")
        runs = [_start_chain(folder, c, tune, draws, 1000 * seed + c + 1) for c in range(chains)]
        if any([run.wait() for run in runs]):  # noqa: C419 Every chain must be waited for.
            raise RuntimeError("JAGS failed.")
        traces = [_read_coda(folder, chain) for chain in range(chains)]
    people, pucks = range(1, data["people"] + 1), range(1, data["pucks"] + 1)
    mass = [[[t[f"mass[{j},{k}]"] for k in pucks] for j in people] for t in traces]
    noise = [[t[f"sigma_action[{j}]"] for j in people] for t in traces]
    return {"mass": np.moveaxis(mass, -1, 1), "sigma_action": np.moveaxis(noise, -1, 1)}


def pymc_model(data):
    """The percepts are standardised, which suits NUTS far better than drawing them directly."""
    from belieflab.analysis.libraries import pm, pt

    person, people = data["person"], data["people"]
    with pm.Model() as model:
        mass = pm.Gamma("mass", *data["mass_prior"], shape=(people, data["pucks"]))
        sigma_x = pm.Gamma("sigma_x", *data["sigma_x_prior"], shape=people)
        sigma_t = pm.Gamma("sigma_action", *data["sigma_action_prior"], shape=people)
        log_percept = np.log(data["distance"]) + sigma_x[person] * pm.Normal(
            "standard_percept", shape=data["shots"]
        )
        log_intention = (
            pt.log(mass)[person, data["puck"]] + np.log(data["press_per_kg"]) + log_percept / 2
        )
        pm.LogNormal(
            "press",
            log_intention - sigma_t[person] ** 2 / 2,
            sigma_t[person],
            observed=data["press"],
        )
    return model


def _start_chain(folder, chain, tune, draws, seed):
    start = f'".RNG.name" <- "base::Mersenne-Twister"\n".RNG.seed" <- {seed}\n'
    script = (
        f'model in "model.bug"\ndata in "data.R"\ncompile, nchains(1)\n'
        f'parameters in "start{chain}.R"\ninitialize\nupdate {tune}\n'
        f"monitor mass\nmonitor sigma_action\nupdate {draws}\ncoda *, stem(out{chain}_)\n"
    )
    (folder / f"start{chain}.R").write_text(start, encoding="utf-8")
    (folder / f"run{chain}.jags").write_text(script, encoding="utf-8")
    return subprocess.Popen(["jags", f"run{chain}.jags"], cwd=folder, stdout=subprocess.DEVNULL)


def _dump(data):
    return "".join(
        f'"{name}" <- c({", ".join(map(repr, np.ravel(values).tolist()))})\n'
        for name, values in data.items()
    )


def _read_coda(folder, chain):
    values = np.loadtxt(folder / f"out{chain}_chain1.txt", usecols=1)
    index = (folder / f"out{chain}_index.txt").read_text(encoding="utf-8").splitlines()
    return {name: values[int(first) - 1 : int(last)] for name, first, last in map(str.split, index)}
