"""The collisions that the people in an imported table are assumed to have seen."""

from belieflab.configs.loader import validate
from belieflab.experiments.puck_keyboard.protocol import PuckKeyboardProtocol
from belieflab.experiments.puck_keyboard.records import Collision, PuckKeyboardTrial
from belieflab.experiments.puck_keyboard.trials import draw_collisions
from belieflab.records.random_stream import RandomStream
from belieflab.records.session import Session


def assumed_collisions(session: Session) -> list[Collision]:
    """A table holds no collisions, so draw those that its protocol would have shown.

    Its pucks need not have the protocol's names. The new ones are those shot in the phase, and the
    known ones those shot with feedback in the protocol's earlier phases.
    """
    header = session.header
    protocol = validate(PuckKeyboardProtocol, header.protocol, "the session's protocol")
    trials = [PuckKeyboardTrial(**dict(trial)) for trial in session.trials]
    known_kg: dict[str, float] = {}
    collisions = []
    for phase in protocol.phases:
        own = [trial for trial in trials if trial.phase == phase.name]
        masses_kg = {trial.puck: trial.mass_kg for trial in own if trial.puck and trial.mass_kg}
        if phase.collide_with:
            pucks = {"pucks": sorted(masses_kg.keys() - known_kg), "collide_with": sorted(known_kg)}
            collisions += draw_collisions(
                phase.model_copy(update=pucks),
                protocol.collisions,
                known_kg | masses_kg,
                RandomStream(header.participant, phase.name, "assumed"),
            )
        if phase.feedback:
            known_kg |= masses_kg
    return collisions
