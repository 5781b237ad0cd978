"""The interception task as a dynamical system (Straub and Rothkopf 2024, eq. 9 and before it)."""

from dataclasses import dataclass
from math import cos, radians, sin, sqrt

import numpy as np

from belieflab.observers.locomotion.settings import MotorReading, WalkSettings
from belieflab.observers.locomotion.system import Array

# The state: the target's position relative to the walker (m), the heading (rad), the turning rate
# (rad/s) and the target's velocity (m/s). Absolute positions affect neither agent.
X, Z, HEADING, TURNING, TARGET_VX, TARGET_VZ = range(6)
_LEAST_DISTANCE_M = 1e-6  # On the target itself there is no bearing.


@dataclass(frozen=True)
class Interception:
    """A walker at constant speed, who commands their angular acceleration.

    Each noise level is one number, or one for each trial.
    """

    task: WalkSettings
    sigma_o: float | Array
    sigma_m: float | Array
    motor_reading: MotorReading

    @property
    def steps(self) -> int:
        return self.task.steps

    @property
    def start(self) -> Array:
        task = self.task
        speed, direction = task.target_speed_m_s, radians(task.target_direction_deg)
        place = (task.target_x_m, task.target_z_m)
        velocity = (speed * sin(direction), speed * cos(direction))
        return np.array([*place, radians(task.walker_heading_deg), 0.0, *velocity])

    @property
    def start_sd(self) -> Array:
        return np.repeat([self.task.target_position_sd_m, 0, self.task.target_velocity_sd_m_s], 2)

    @property
    def final_cost(self) -> Array:
        return np.diag([1.0, 1, 0, 0, 0, 0])

    def step(self, state: Array, command: Array) -> Array:
        x, z, heading, turning, target_vx, target_vz = state
        dt, (vx, vz) = self.task.step_s, self._relative_velocity(state)
        turned = (heading + dt * turning, turning + dt * command)
        return np.array([x + dt * vx, z + dt * vz, *turned, target_vx, target_vz])

    def step_jacobians(self, state: Array, command: Array) -> tuple[Array, Array]:
        dt, speed = self.task.step_s, self.task.walker_speed_m_s
        by_state, by_command = np.zeros((6, *state.shape)), np.zeros(state.shape)
        by_state[range(6), range(6)] = 1
        by_state[X, HEADING] = -dt * speed * np.cos(state[HEADING])
        by_state[Z, HEADING] = dt * speed * np.sin(state[HEADING])
        by_state[X, TARGET_VX] = by_state[Z, TARGET_VZ] = by_state[HEADING, TURNING] = dt
        by_command[TURNING] = dt
        return by_state, by_command

    def step_curvature(self, state: Array, weights: Array) -> Array:
        stride_m, heading = self.task.step_s * self.task.walker_speed_m_s, state[HEADING]
        ahead = weights[X] * np.sin(heading) + weights[Z] * np.cos(heading)
        curvature = np.zeros((6, *state.shape))
        curvature[HEADING, HEADING] = stride_m * np.maximum(ahead, 0)
        return curvature

    def motor_noise(self, command: Array) -> Array:
        scale = sqrt(self.task.step_s) if self.motor_reading == "sqrt-dt" else 1.0
        noise = np.zeros((6, *command.shape))
        noise[TURNING] = self.sigma_m * scale * command
        return noise

    def observe(self, state: Array) -> Array:
        """Return the bearing's rate (rad/s), the distance (m) and the turning rate (rad/s)."""
        x, z = state[X], state[Z]
        vx, vz = self._relative_velocity(state)
        distance = np.maximum(np.sqrt(x**2 + z**2), _LEAST_DISTANCE_M)
        return np.array([(z * vx - x * vz) / distance**2, distance, state[TURNING]])

    def observation_jacobian(self, state: Array) -> Array:
        x, z, speed = state[X], state[Z], self.task.walker_speed_m_s
        vx, vz = self._relative_velocity(state)
        bearing_rate, distance, _ = self.observe(state)
        jacobian = np.zeros((3, *state.shape))
        jacobian[0, X] = -vz - 2 * x * bearing_rate
        jacobian[0, Z] = vx - 2 * z * bearing_rate
        jacobian[0, HEADING] = -speed * (z * np.cos(state[HEADING]) + x * np.sin(state[HEADING]))
        jacobian[0, TARGET_VX], jacobian[0, TARGET_VZ] = z, -x
        jacobian[0] /= distance**2
        jacobian[1, X], jacobian[1, Z] = x / distance, z / distance
        jacobian[2, TURNING] = 1
        return jacobian

    def observation_variance(self, mean_square: Array) -> Array:
        return self.sigma_o**2 * mean_square

    def _relative_velocity(self, state: Array) -> tuple[Array, Array]:
        speed, heading = self.task.walker_speed_m_s, state[HEADING]
        return state[TARGET_VX] - speed * np.sin(heading), state[TARGET_VZ] - speed * np.cos(
            heading
        )
