"""Each task's procedure in words, with the numbers of the protocol that a session logged."""

from collections.abc import Callable, Iterable
from math import comb
from typing import Any

from belieflab.configs.puck_haptic import PuckHapticProtocol
from belieflab.configs.puck_keyboard import Phase, PuckKeyboardProtocol
from belieflab.configs.size import (
    D2afcProtocol,
    HandSpanProtocol,
    MoaProtocol,
    ObjectsProtocol,
    S2afcProtocol,
    SizeProtocol,
)
from belieflab.configs.stored import stored_protocol
from belieflab.configs.timing import TimingProtocol
from belieflab.configs.words import counted, listed
from belieflab.records.session import Session

_ANGLE_ONLY = "Visual angle was the only cue to distance."


def procedure_of(session: Session) -> str:
    if session.header.imported:
        return (
            f"These {session.header.experiment} trials were imported from a table, so no log "
            "tells of their procedure."
        )
    protocol = stored_protocol(session.header.protocol)
    return " ".join(filter(None, _PROCEDURES[protocol.experiment](protocol)))


def _span(ends: Iterable[float], unit: str, scale: float = 1.0) -> str:
    return " to ".join(dict.fromkeys(f"{scale * end:g}" for end in ends)) + f" {unit}"


def _puck_keyboard(protocol: PuckKeyboardProtocol) -> Iterable[str]:
    physics, scene = protocol.physics, protocol.scene
    yield (
        "Participants shot a puck, seen from above, at a target "
        f"{_span(protocol.distance_m, 'm')} away (drawn uniformly), in a scene "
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
    short = f" or of at most {timing.min_press_s:g} s" * (timing.min_press_s > 0)
    yield f"A press of over {timing.max_press_s:g} s{short} was void."


def _puck_phase(phase: Phase) -> str:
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


def _puck_haptic(protocol: PuckHapticProtocol) -> Iterable[str]:
    masses = listed((f"{mass:g} kg ('{name}')" for name, mass in protocol.conditions.items()), "or")
    yield (
        f"Participants wore a VR headset and pushed a real, tracked puck of {masses} along a real "
        f"table, at a virtual target {_span(protocol.distance_m, 'm')} past a release line (drawn "
        f"uniformly; Neupärtl, 2022). There {_were(protocol.trials, 'trial')}"
        f"{_after_practice(protocol.practice_trials)}. The puck and the target vanished at the "
        "release, so there was no feedback. The measure was the speed of the free slide, referred "
        "to the line with the table's measured friction."
    )


def _s2afc(protocol: S2afcProtocol) -> Iterable[str]:
    chains = sum(len(entry.chain_starts_m) for entry in protocol.objects.values())
    steps = listed(f"{100 * one.step_m:g} cm ({name})" for name, one in protocol.objects.items())
    yield (
        f"Two balls of one kind and of different sizes stood {100 * protocol.table.gap_m:g} cm "
        f"apart on a table, {protocol.table.distance_m:g} m ahead, "
        f"{'in a VR headset' if protocol.display == 'vr' else 'in true perspective on a screen'}. "
        "Participants chose the one whose size looked right, which became the state of a Markov "
        f"chain (Neupärtl, 2022). {_objects(protocol)} The {chains} interleaved chains had "
        f"{counted(protocol.trials_per_chain, 'trial')} each. A proposal was a Gaussian step "
        f"with an SD of {steps}, drawn again outside {_span(protocol.step_limits_sd, 'SD')}."
    )
    if protocol.display == "vr" and protocol.adaptation_s:
        yield f"Each sitting began with {protocol.adaptation_s:g} s of looking around the room."
    yield _total(protocol, chains * protocol.trials_per_chain)


def _moa(protocol: MoaProtocol) -> Iterable[str]:
    pairs = comb(len(protocol.objects), 2)
    yield (
        f"Two different balls were shown on lines from the eye {protocol.separation_deg:g}° apart, "
        f"each starting at {_span(protocol.start_m, 'm')}. Participants moved one along its line, "
        f"within {_span(protocol.range_m, 'm')}, until both seemed equally far (method of "
        f"adjustment; Neupärtl, 2022). {_ANGLE_ONLY} {_objects(protocol)} In each pair, each ball "
        f"was the moved one in {counted(protocol.trials_per_role, 'trial')}."
    )
    yield _total(protocol, 2 * pairs * protocol.trials_per_role)


def _d2afc(protocol: D2afcProtocol) -> Iterable[str]:
    pairs, standards = comb(len(protocol.objects) + 1, 2), protocol.standards
    places = listed((f"{one.distance_m:g}" for one in standards), "or")
    same = listed((f"{one.sd_same_m:g}" for one in standards), "or")
    different = listed((f"{one.sd_different_m:g}" for one in standards), "or")
    yield (
        f"Two balls were shown on lines from the eye {protocol.separation_deg:g}° apart, and "
        f"participants chose the closer (Neupärtl, 2022). {_ANGLE_ONLY} {_objects(protocol)} One "
        f"ball was at {places} m. The other's distance was Gaussian around it, with an SD of "
        f"{same} m for balls of one kind and {different} m for different ones, drawn again within "
        f"{100 * protocol.min_difference_m:g} cm or past {protocol.max_difference_sd:g} SD. Each "
        f"pair, those of one kind included, had {counted(protocol.trials_per_pair, 'trial')}."
    )
    yield _total(protocol, pairs * protocol.trials_per_pair)


def _hand_span(protocol: HandSpanProtocol) -> Iterable[str]:
    yield (
        "Participants held an imagined ball between parallel palms, in front of a depth camera "
        f"(Neupärtl, 2022). {_objects(protocol)} There {_were(protocol.rounds, 'round')}, with "
        "each ball once in random order. The span was the median gap between the palms over "
        f"{counted(protocol.frames, 'frame')}. A pose was void if those took over "
        f"{protocol.max_capture_s:g} s, or spread by over {100 * protocol.max_spread_m:g} cm."
    )


def _timing(protocol: TimingProtocol) -> Iterable[str]:
    grating, layout = protocol.grating, protocol.layout
    speeds = listed((f"{speed:.3g}" for speed in protocol.speeds_deg_s), "or")
    band = (1 / grating.period_deg, grating.finest_cycles_deg)
    yield (
        f"A grating (radius {grating.radius_deg:g}°, "
        f"{_span((round(end, 2) for end in band), 'cycles per degree')}, random phases) drifted "
        f"leftward at {speeds}°/s for {protocol.timing.motion_s:g} s and vanished. Participants "
        f"pressed a key when its centre would reach that of a ring (radius "
        f"{layout.ring_radius_deg:g}°) {layout.distance_deg:g}° to the left (Tank and Stocker, "
        f"2014). A fixation dot lay {layout.fixation_below_deg:g}° below the screen's centre."
    )
    phases = []
    for phase in (phase for phase in protocol.phases if phase.repeats):
        shown = listed(f"{contrast:g}" for contrast in phase.contrasts)
        fed = [f"{contrast:g}" for contrast in phase.feedback_contrasts]
        phases.append(
            f"'{phase.name}'{' (training, not analysed)' * phase.training}, "
            f"{counted(protocol.trials_in(phase), 'trial')} at contrast {shown}, "
            + (f"with feedback at {listed(fed)}" if fed else "without feedback")
        )
    yield f"The phases were, in order: {'; '.join(phases)}."
    yield (
        "Feedback showed where the grating was at the press. A press before it vanished, or over "
        f"{protocol.timing.max_response_s:g} s after, was void."
    )


def _objects(protocol: ObjectsProtocol) -> str:
    balls = (f"{name} ({100 * one.diameter_m:g} cm)" for name, one in protocol.objects.items())
    return f"The balls, with their real diameters, were {listed(balls)}."


def _total(protocol: SizeProtocol, trials: int) -> str:
    practice = _after_practice(protocol.practice_trials)
    return f"In all there {_were(trials, 'trial')}{practice}, and none gave feedback."


def _after_practice(trials: int) -> str:
    return f", after {counted(trials, 'practice trial')}" if trials else ""


def _were(count: int, thing: str) -> str:
    return f"{'was' if count == 1 else 'were'} {counted(count, thing)}"


_PROCEDURES: dict[str, Callable[[Any], Iterable[str]]] = {
    "puck-keyboard": _puck_keyboard,
    "puck-haptic": _puck_haptic,
    "s2afc": _s2afc,
    "moa": _moa,
    "d2afc": _d2afc,
    "hand-span": _hand_span,
    "interception-timing": _timing,
}
