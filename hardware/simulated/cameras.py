"""Simulated motion capture of the table: QTM's view of the puck, with noise and dropouts."""

import numpy as np

from belieflab.hardware.simulated.qtm_server import Body, QtmServer
from belieflab.hardware.simulated.table import SimulatedTable
from belieflab.physics.optics import Matrix, pose, rotation

TABLE_TO_ROOM = pose((0.9, 0.75, -0.4), rotation(1, 0.7) @ rotation(0, 0.004))
BODY_TO_PUCK = pose((0.009, 0.035, -0.007), rotation(1, 1.1) @ rotation(2, 0.05))
"""As in a real lab, the rigid body's origin and axes differ from the puck's."""
_Y_UP_TO_Z_UP = pose((0.0, 0.0, 0.0), rotation(0, np.pi / 2))
_OTHER_BODY = (100.0, 200.0, 300.0, *np.eye(3).ravel(), 0.3)


class Cameras:
    def __init__(self, table: SimulatedTable, random: np.random.Generator) -> None:
        self.server = QtmServer(["wand", "puck"])
        self.rate_hz, self.noise_m, self.dropouts = 300.0, 2e-4, 0.02
        self.blind = False
        """Whether something hides the markers."""
        self.time_s = self.restarted_s = 0.0
        """The last frame's time, and when QTM's measurement began."""
        self.table_to_room: Matrix = TABLE_TO_ROOM
        self._table, self._random, self._frame = table, random, 0
        self.server.send([(0.0, 0, [_OTHER_BODY, self._measure(self._body())])])

    def advance_to(self, time_s: float) -> bool:
        """Simulate up to a time, and stream each frame. Return whether a client got any."""
        frames, body = [], self._body()
        while self.time_s + 1 / self.rate_hz <= time_s:
            self.time_s, self._frame = self.time_s + 1 / self.rate_hz, self._frame + 1
            if self._table.moving:
                self._table.advance(1 / self.rate_hz)
                body = self._body()
            lost = self.blind or self._random.random() < self.dropouts
            bodies = [_OTHER_BODY, None if lost else self._measure(body)]
            frames.append((self.time_s - self.restarted_s, self._frame, bodies))
        return self.server.send(frames)

    def _body(self) -> Matrix:
        return _Y_UP_TO_Z_UP @ self.table_to_room @ self._table.puck_pose @ BODY_TO_PUCK

    def _measure(self, body: Matrix) -> Body:
        position_m = body[:3, 3] + self._random.normal(0, self.noise_m, 3)
        return (*(1000 * position_m).tolist(), *body[:3, :3].ravel(order="F").tolist(), 0.4)
