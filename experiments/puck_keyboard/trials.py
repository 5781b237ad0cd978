"""Which puck comes when, from how far, and which collisions are shown."""

from collections.abc import Mapping

from belieflab.configs.errors import UserError
from belieflab.experiments.puck_keyboard.protocol import Collisions, PuckKeyboardProtocol, PuckPhase
from belieflab.experiments.puck_keyboard.records import Collision
from belieflab.physics.collisions import collide
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import Header

_MAX_REDRAWS = 1000


def assigned_masses(protocol: PuckKeyboardProtocol, header: Header) -> dict[str, float]:
    """Return each puck's mass for this participant, after counterbalancing."""
    masses_kg = dict(protocol.conditions[str(header.condition)])
    if turns := header.counterbalance.get("masses", 0):
        pucks = protocol.alternating_pucks
        masses_kg |= {
            puck: masses_kg[donor] for puck, donor in zip(pucks, _rotate(pucks, turns), strict=True)
        }
    return masses_kg


def puck_in(phase: PuckPhase, trial: int, header: Header) -> str:
    """Return the puck whose turn it is."""
    pucks = _rotate(phase.pucks, header.counterbalance.get("order", 0))
    return pucks[(trial - 1) // phase.switch_every % len(pucks)]


def draw_collisions(
    phase: PuckPhase, settings: Collisions, masses_kg: Mapping[str, float], random: RandomStream
) -> list[Collision]:
    """Let each of the phase's pucks meet each known one equally often, in random order."""
    pairs = [(new, known) for new in phase.pucks for known in phase.collide_with]
    order = random.stream("order").shuffled(pairs * phase.collisions_each)
    return [
        _draw_collision(phase.name, number, pair, settings, masses_kg, random.stream(number))
        for number, pair in enumerate(order, 1)
    ]


def _draw_collision(
    phase: str,
    number: int,
    pair: tuple[str, str],
    settings: Collisions,
    masses_kg: Mapping[str, float],
    random: RandomStream,
) -> Collision:
    left, right = random.shuffled(pair)
    for _ in range(_MAX_REDRAWS):
        before_m_s = random.uniform(*settings.speed_m_s), -random.uniform(*settings.speed_m_s)
        after_m_s = collide((masses_kg[left], masses_kg[right]), before_m_s)
        if min(map(abs, after_m_s)) >= settings.min_exit_speed_m_s:
            return Collision(
                phase=phase,
                number=number,
                left_puck=left,
                right_puck=right,
                left_mass_kg=masses_kg[left],
                right_mass_kg=masses_kg[right],
                left_before_m_s=before_m_s[0],
                right_before_m_s=before_m_s[1],
                left_after_m_s=after_m_s[0],
                right_after_m_s=after_m_s[1],
            )
    raise UserError(
        f"No collision of '{left}' and '{right}' lets both leave at "
        f"{settings.min_exit_speed_m_s:g} m/s. Lower collisions.min_exit_speed_m_s, "
        "or widen collisions.speed_m_s."
    )


def _rotate(items: tuple[str, ...], turns: int) -> tuple[str, ...]:
    cut = turns % len(items)
    return items[cut:] + items[:cut]
