"""Our path likelihood beside that of the ``lqg`` package, on a linear tracking problem.

    uv venv lqg-env && uv pip install --python lqg-env lqg
    python benchmarks/locomotion_lqg.py lqg-env/bin/python

``lqg`` is under the AGPL. So it stays in an environment of its own, and is only called. It
simulates someone who keeps a cursor with inertia on a drifting target. Both then score the two
positions, with the velocities, percepts and beliefs integrated out. Ours is put together from the
same parts as the models of walks.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

STEP_S, STEPS, TRIALS = 0.1, 30, 48
DYNAMICS = np.eye(4) + STEP_S * np.eye(4, k=2)  # Target, cursor, and their velocities.
STEERING = np.array([0, 0, 0, STEP_S])
ERROR = np.outer([1, -1, 0, 0], [1, -1, 0, 0]).astype(float)
# The SDs of the four states' noise and of the two percepts, and the cost of effort.
TRUTH = np.array([0.05, 0.02, 0.1, 0.15, 0.3, 0.1, 0.02])
ROWS = TRUTH * np.exp(np.random.default_rng(0).normal(0, 0.4, (200, len(TRUTH))))


def timed(call):
    call()  # This compiles.
    start_s = time.process_time()
    for _ in range(3):
        result = call()
    return result, (time.process_time() - start_s) / 3


def theirs(path):
    import jax

    jax.config.update("jax_enable_x64", True)
    import jax.numpy as jnp
    import lqg

    def system(row):
        given = (DYNAMICS, STEERING[:, None], np.eye(2, 4), jnp.diag(row[:4]), jnp.diag(row[4:6]))
        return lqg.LQG(*map(jnp.asarray, given), jnp.asarray(ERROR), row[6:, None], T=STEPS)

    paths = system(jnp.asarray(TRUTH)).simulate(jax.random.PRNGKey(0), n=TRIALS)[..., :2]
    scores = jax.jit(jax.vmap(lambda row: system(row).log_likelihood(paths)))
    values, cpu_s = timed(lambda: np.asarray(scores(ROWS)))
    np.savez(path, paths=paths, values=values, cpu_s=cpu_s)


def ours(paths):
    from numba import njit

    from belieflab.analysis.locomotion.paths.gaussian import add, clear, gaussian, observe, perceive
    from belieflab.observers.locomotion.replanning import feedback_gains

    @njit
    def scores(rows, gains, paths):
        """The belief is at 0 to 3, and the world at 4 to 7."""
        result, state, own = np.zeros((len(rows), len(paths))), gaussian(8), gaussian(4)
        for r in range(len(rows)):
            for n in range(len(paths)):
                clear(state)
                # As in lqg, one step of noise comes before the first sample, which is not scored.
                for now in range(-1, STEPS):
                    if now <= 0:
                        clear(own)
                        for i in range(4):
                            own[i, i] = rows[r, i] ** 2
                    g = gains[r, STEPS - max(now, 0)]
                    command = ((0, -g[0]), (1, -g[1]), (2, -g[2]), (3, -g[3]))
                    change = ((3, STEP_S), (1, -(STEP_S**2)), (7, STEP_S), (5, -(STEP_S**2)))
                    add(state, change, 0.0, command, 0.0, 0.0)
                    for i in (0, 1):
                        add(state, ((i, STEP_S),), 0.0, ((i + 2, 1.0),), 0.0, 0.0)
                        add(state, ((i + 4, STEP_S),), 0.0, ((i + 6, 1.0),), 0.0, 0.0)
                        add(own, ((i, STEP_S),), 0.0, ((i + 2, 1.0),), 0.0, 0.0)
                    for i in range(4):
                        state[i + 4, i + 4] += rows[r, i] ** 2
                        own[i, i] += rows[r, i] ** 2
                    for i in (0, 1):
                        seen = paths[n, now + 1, i]
                        result[r, n] += (now >= 0) * observe(state, ((i + 4, 1.0),), seen, 0.0)
                        perceive(state, own, (0, 1, 2, 3), ((i, 1.0),), seen, rows[r, i + 4])
        return result

    def call():
        costs, effort = np.tile(ERROR, (len(ROWS), 1, 1)), ROWS[:, 6]
        gains = feedback_gains(DYNAMICS, STEERING, costs, ERROR, effort, 0 * effort, STEPS)
        return scores(ROWS, gains, paths)

    return timed(call)


def main(python):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "lqg.npz"
        subprocess.run([python, __file__, "--theirs", path], check=True)
        other = dict(np.load(path))
    values, cpu_s = ours(other["paths"])
    gap = np.abs(values - other["values"])
    print(f"{len(ROWS)} sets of parameters, {TRIALS} trials of {STEPS} steps")
    print(f"log likelihoods of a trial: {values.min():.1f} to {values.max():.1f}")
    print(f"largest difference: {gap.max():.1e}")
    print(f"CPU-ms a set: ours {1e3 * cpu_s / len(ROWS):.2f}, ", end="")
    print(f"lqg {1e3 * other['cpu_s'] / len(ROWS):.2f}")


if __name__ == "__main__":
    theirs(sys.argv[2]) if sys.argv[1] == "--theirs" else main(sys.argv[1])
