"""The planner, the filter and the loop against answers that use none of their code."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag, solve_discrete_are
from scipy.optimize import minimize

from belieflab.observers.locomotion.ilqg import make_plans
from belieflab.observers.locomotion.kalman import DelayedFilter
from belieflab.observers.locomotion.loop import NoiseSamples, run_loop
from belieflab.observers.locomotion.policies import constant_bearing, model_based
from belieflab.observers.locomotion.settings import load_locomotion_settings
from belieflab.observers.locomotion.world import HEADING, TURNING, Interception

TASK = load_locomotion_settings().task
A = np.array([[1.0, 0.2, 0.0], [-0.1, 0.9, 0.2], [0.05, 0.0, 1.1]])
B = np.array([0.0, 0.1, 0.3])
H = np.array([[1.0, 0.5, 0.0], [0.0, -0.3, 1.0]])
SIGHT_VARIANCE = np.array([0.04, 0.25])
SHAKE = np.array([0.05, -0.1, 0.2])


@dataclass(frozen=True)
class Linear:
    """x' = A x + B u + (SHAKE × additive + B u × proportional) v, seen through H."""

    steps: int = 12
    additive: float = 1.0
    proportional: float = 0.0
    start = np.array([1.0, -0.5, 0.3])
    start_sd = np.array([0.3, 0.2, 0.1])
    final_cost = np.array([[2.0, 0.3, 0.0], [0.3, 1.0, 0.1], [0.0, 0.1, 0.5]])

    def step(self, state, command):
        return A @ state + np.outer(B, command)

    def step_jacobians(self, state, command):
        return A[..., None], B[:, None]

    def step_curvature(self, state, weights):
        return 0.0

    def motor_noise(self, command):
        return self.additive * SHAKE[:, None] + self.proportional * np.outer(B, command)

    def observe(self, state):
        return H @ state

    def observation_jacobian(self, state):
        return H[..., None]

    def observation_variance(self, mean_square):
        return np.broadcast_to(SIGHT_VARIANCE[:, None], mean_square.shape)


def plan_for(system, alpha):
    (plan,) = make_plans(system, np.array([alpha]))
    assert plan.converged
    return plan


def samples_of(system, trials):
    return NoiseSamples.draw(system, trials, np.random.default_rng(1))


def walker(sigma_o=0.0, sigma_m=0.0, reading="sqrt-dt", **task):
    return Interception(TASK.model_copy(update=task), sigma_o, sigma_m, reading)


@pytest.mark.parametrize("alpha", [0.001, 0.5])
def test_on_a_linear_problem_the_plan_is_the_riccati_solution(alpha):
    system = Linear()
    plan = plan_for(system, alpha)
    S, noise_cost = system.final_cost, 0.0
    for step in reversed(range(system.steps)):
        gain = -B @ S @ A / (alpha + B @ S @ B)
        anywhere = np.random.default_rng(step).normal(size=(3, 4))
        assert plan.command(step, anywhere) == pytest.approx(gain @ anywhere, rel=1e-9, abs=1e-9)
        noise_cost += SHAKE @ S @ SHAKE
        S = A.T @ S @ (A + np.outer(B, gain))
    assert plan.cost == pytest.approx(system.start @ S @ system.start + noise_cost, rel=1e-9)


def test_far_from_the_end_the_gain_solves_the_algebraic_riccati_equation():
    S = solve_discrete_are(A, B[:, None], np.zeros((3, 3)), [[0.5]])
    gain = -B @ S @ A / (0.5 + B @ S @ B)
    assert np.abs(gain).min() > 0.01
    assert plan_for(Linear(steps=300), 0.5).gains[0] == pytest.approx(gain, abs=1e-8)


def test_with_signal_dependent_noise_no_affine_policy_is_cheaper():
    system, alpha = Linear(steps=4, proportional=3.0), 0.05

    def expected_cost(flat):
        """Propagate the exact second moments of (x, 1) under u = law · (x, 1)."""
        moments, cost = np.outer([*system.start, 1], [*system.start, 1]), 0.0
        for law in flat.reshape(-1, 4):
            cost += alpha * law @ moments @ law
            push = np.outer([*B, 0], law)
            mean, noise = block_diag(A, 1) + push, 3 * push + np.outer([*SHAKE, 0], [0, 0, 0, 1])
            moments = mean @ moments @ mean.T + noise @ moments @ noise.T
        return cost + np.trace(system.final_cost @ moments[:3, :3])

    def laws(plan):
        offsets = plan.commands - (plan.gains * plan.states[:-1]).sum(axis=1)
        return np.column_stack([plan.gains, offsets]).ravel()

    best = minimize(expected_cost, np.zeros(16)).fun
    plan = plan_for(system, alpha)
    assert expected_cost(laws(plan)) == pytest.approx(best, rel=1e-6)
    assert plan.cost == pytest.approx(best, rel=1e-6)
    assert expected_cost(laws(plan_for(Linear(steps=4), alpha))) > 1.1 * best


@pytest.mark.parametrize("delay", [0, 1, 3])
def test_on_a_linear_problem_the_filter_is_kalmans_on_the_stack_of_delayed_states(delay):
    system, rng, size = Linear(), np.random.default_rng(2), 3 * (delay + 1)
    move = np.eye(size, k=-3)
    move[:3, :3] = A
    push, shake = np.pad(B, (0, size - 3)), np.pad(SHAKE, (0, size - 3))
    observe = np.pad(H, [(0, 0), (size - 3, 0)])
    mean = np.tile(system.start, delay + 1)
    P = np.tile(np.diag(system.start_sd**2), (delay + 1, delay + 1))
    ours = DelayedFilter(system, delay, 1)
    for seen, command in zip(rng.normal(size=(20, 2)), rng.normal(size=20), strict=True):
        K = P @ observe.T @ np.linalg.inv(observe @ P @ observe.T + np.diag(SIGHT_VARIANCE))
        mean, P = mean + K @ (seen - observe @ mean), P - K @ observe @ P
        ours.update(seen[:, None])
        assert ours.current_state()[:, 0] == pytest.approx(mean[:3], abs=1e-10)
        assert ours.covariance[..., 0] == pytest.approx(P[-3:, -3:], abs=1e-10)
        mean, P = move @ mean + push * command, move @ P @ move.T + np.outer(shake, shake)
        ours.predict(np.array([command]))


def test_the_filter_settles_on_the_algebraic_riccati_covariance():
    belief = DelayedFilter(Linear(), 0, 1)
    for _ in range(200):
        belief.update(np.zeros((2, 1)))
        belief.predict(np.zeros(1))
    steady = solve_discrete_are(A.T, H.T, np.outer(SHAKE, SHAKE), np.diag(SIGHT_VARIANCE))
    assert belief.covariance[..., 0] == pytest.approx(steady, abs=1e-10)


def test_while_walking_the_filter_knows_how_wrong_it_is():
    world = walker(0.6, 0.1, target_velocity_sd_m_s=0.05)
    plan, belief, beliefs = plan_for(world, 0.001), DelayedFilter(world, 2, 3000), []

    def policy(seen):
        belief.update(seen)
        beliefs.append((belief.mean, np.einsum("iin->in", belief.covariance).copy()))
        belief.predict(command := plan.command(len(beliefs) - 1, belief.current_state()))
        return command

    states = run_loop(world, policy, 2, samples_of(world, 3000))
    mean, variance = beliefs[14]
    assert np.mean((states[12] - mean) ** 2, axis=1) == pytest.approx(variance.mean(1), rel=0.12)


@given(st.lists(st.floats(-2, 2), min_size=6, max_size=6))
def test_the_slopes_are_the_derivatives(values):
    world, command, nudges = walker(), np.full(6, 0.7), 1e-6 * np.eye(6)
    state = np.add(values, [0, 2.5, 0, 0, 0, 0])[:, None]
    by_state, by_command = world.step_jacobians(state, command[:1])
    moved = world.step(state + nudges, command) - world.step(state - nudges, command)
    assert by_state[..., 0] == pytest.approx(moved / 2e-6, abs=1e-6)
    pushed = world.step(state, np.ones(1)) - world.step(state, np.zeros(1))
    assert by_command == pytest.approx(pushed)
    looked = world.observe(state + nudges) - world.observe(state - nudges)
    assert world.observation_jacobian(state)[..., 0] == pytest.approx(looked / 2e-6, abs=1e-6)


def walk_in_the_room(steer, steps=27):
    """Walk the default task by hand. Each state is (x, z, heading, turning, target x)."""
    states = [(0.0, 0.0, 0.0, 0.0, 0.0)]
    for step in range(steps):
        x, z, heading, turning, target_x = states[-1]
        x, z = x + 0.129 * math.sin(heading), z + 0.129 * math.cos(heading)
        states.append(
            (x, z, heading + 0.1 * turning, turning + steer(step, states), target_x + 0.06)
        )
    return np.array(states)


@pytest.mark.parametrize(("reading", "scale"), [("printed", 1.0), ("sqrt-dt", 0.1**0.5)])
@pytest.mark.parametrize("delay", [0, 2])
def test_constant_bearing_follows_the_papers_equations(reading, scale, delay):
    world = walker(0.3, 0.1, reading)
    samples = samples_of(world, 1)

    def steer(step, states):
        x, z, heading, turning, target_x = states[max(step - delay, 0)]
        later, earlier = (
            math.atan2(
                target_x - x + t * (0.6 - 1.29 * math.sin(heading)),
                3 - z - t * 1.29 * math.cos(heading),
            )
            for t in (1e-6, -1e-6)
        )
        true = np.array([(later - earlier) / 2e-6, math.hypot(target_x - x, 3 - z), turning])
        bearing_rate, distance, turning = true + 0.3 * abs(true) * samples.sensory[step, :, 0]
        u = -3 * turning + 2 * bearing_rate * (distance + 1)
        return 0.1 * u + 0.1 * scale * u * samples.motor[step, 0]

    x, z, heading, _, target_x = walk_in_the_room(steer).T
    ours = run_loop(world, constant_bearing(3.0, 2.0, 1.0), delay, samples)[:, :3, 0]
    assert ours == pytest.approx(np.column_stack([target_x - x, 3 - z, heading]), abs=1e-5)


def test_without_noise_the_plan_minimises_the_papers_cost():
    def cost(commands):
        x, z, *_, target_x = walk_in_the_room(lambda step, _: 0.1 * commands[step])[-1]
        return (x - target_x) ** 2 + (z - 3) ** 2 + 0.001 * commands @ commands

    best, plan = minimize(cost, np.zeros(27), tol=1e-8), plan_for(walker(), 0.001)
    assert plan.commands == pytest.approx(best.x, abs=1e-3)
    assert plan.cost == pytest.approx(best.fun, rel=1e-7)


def test_a_walker_who_would_overshoot_does_not_stick_to_the_straight_line():
    plan = plan_for(walker(target_speed_m_s=0.0), 0.001)
    assert plan.cost < 0.5 * (2.7 * 1.29 - 3) ** 2


def test_a_mirrored_task_has_the_mirrored_plan():
    right, left = (plan_for(walker(0, 0.2, target_direction_deg=d), 0.001) for d in (170.0, -170.0))
    assert left.states[:, HEADING] == pytest.approx(-right.states[:, HEADING], abs=1e-3)


def test_plans_made_together_equal_plans_made_alone():
    alphas, sigmas = np.array([1e-4, 1e-2]), np.array([0.5, 0.1])
    together = make_plans(walker(sigma_m=sigmas), alphas)
    for plan, alpha, sigma in zip(together, alphas, sigmas, strict=True):
        assert plan.commands == pytest.approx(plan_for(walker(sigma_m=sigma), alpha).commands)


def test_with_perfect_sight_the_agent_acts_on_the_true_state():
    world = walker(0.0, 0.3)
    plan, samples = plan_for(world, 0.001), samples_of(world, 20)
    state = np.repeat(world.start[:, None], 20, axis=1)
    for step in range(world.steps):
        command = plan.command(step, state)
        state = world.step(state, command)
        state[TURNING] += 0.3 * 0.1**0.5 * command * samples.motor[step]
    ours = run_loop(world, model_based(world, plan, 0, 20), 0, samples)
    assert ours[-1] == pytest.approx(state, abs=1e-6)
    blind = model_based(world, replace(plan, gains=0 * plan.gains), 0, 20)
    assert np.abs(run_loop(world, blind, 0, samples)[-1] - state).max() > 0.1
