"""Keyboard puck sliding in words, for a methods section."""

from collections.abc import Iterable

from belieflab.configs.words import counted, from_to, listed
from belieflab.experiments.puck_keyboard.protocol import PuckKeyboardProtocol, PuckPhase


def method_sentences(protocol: PuckKeyboardProtocol) -> Iterable[str]:
    physics, scene = protocol.physics, protocol.scene
    yield (
        "Participants shot a puck, seen from above, at a target "
        f"{from_to(protocol.distance_m, 'm')} away (drawn uniformly), in a scene "
        f"{scene.height_m:g} m high (Neupärtl, 2022). Holding a key applied {physics.force_n:g} N "
        f"to the puck, which then slid against a friction coefficient of {physics.friction:g} "
        f"(g = {physics.gravity_m_s2:g} m/s²)."
    )
    phases = [p for p in protocol.phases if p.trials or (p.collide_with and p.collisions_each)]
    yield f"The phases were, in order: {'; '.join(map(_puck_phase, phases))}."
    if any(phase.feedback for phase in phases):
        yield (
            f"Feedback showed the slide and a score, on a target of "
            f"{counted(scene.rings, 'ring')} of {scene.ring_width_m:g} m."
        )
    if not all(phase.feedback for phase in phases):
        yield "Without feedback the screen went black at the release."
    for name, masses in protocol.conditions.items():
        if masses:
            each = listed(f"{mass:g} kg ({puck})" for puck, mass in masses.items())
            yield f"In the condition '{name}' the masses were {each}."
    wanted = {
        "the assignment of masses": protocol.counterbalance.masses,
        "the order of turns": protocol.counterbalance.order,
    }
    if protocol.alternating_pucks and (rotated := [what for what in wanted if wanted[what]]):
        yield (
            f"For the {listed(protocol.alternating_pucks)} pucks, {listed(rotated)} "
            f"{'were' if len(rotated) > 1 else 'was'} rotated across participants."
        )
    timing = protocol.timing
    short = f" or of at most {timing.min_press_s:g} s" if timing.min_press_s > 0 else ""
    yield f"A press of over {timing.max_press_s:g} s{short} was void."


def _puck_phase(phase: PuckPhase) -> str:
    parts = []
    if collisions := len(phase.pucks) * len(phase.collide_with) * phase.collisions_each:
        parts.append(
            f"watching {counted(collisions, 'elastic collision')} of {listed(phase.pucks)} with "
            f"{listed(phase.collide_with, 'or')}"
        )
    if phase.trials:
        pucks = f"the {phase.pucks[0]} puck"
        if len(phase.pucks) > 1:
            pucks = f"the {listed(phase.pucks)} pucks in turns of {phase.switch_every}"
        feedback = "with feedback" if phase.feedback else "without feedback"
        parts.append(f"{counted(phase.trials, 'trial')} of {pucks}, {feedback}")
    return f"'{phase.name}', {', then '.join(parts)}"
