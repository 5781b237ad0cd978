"""Interception timing in words, for a methods section."""

from collections.abc import Iterable

from belieflab.configs.words import counted, from_to, listed
from belieflab.experiments.interception_timing.protocol import TimingProtocol


def method_sentences(protocol: TimingProtocol) -> Iterable[str]:
    grating, layout = protocol.grating, protocol.layout
    speeds = listed((f"{speed:.3g}" for speed in protocol.speeds_deg_s), "or")
    band = (1 / grating.period_deg, grating.finest_cycles_deg)
    yield (
        f"A grating (radius {grating.radius_deg:g}°, "
        f"{from_to((round(end, 2) for end in band), 'cycles per degree')}, random phases) drifted "
        f"leftward at {speeds}°/s for {protocol.timing.motion_s:g} s and vanished. Participants "
        f"pressed a key when its centre would reach that of a ring (radius "
        f"{layout.ring_radius_deg:g}°) {layout.distance_deg:g}° to the left (Tank and Stocker, "
        f"2014). A fixation dot lay {layout.fixation_below_deg:g}° below the screen's centre."
    )
    phases = []
    for phase in (phase for phase in protocol.phases if phase.repeats):
        shown = listed(f"{contrast:g}" for contrast in phase.contrasts)
        fed = [f"{contrast:g}" for contrast in phase.feedback_contrasts]
        remark = " (training, not analysed)" if phase.training else ""
        phases.append(
            f"'{phase.name}'{remark}, "
            f"{counted(protocol.trials_in(phase), 'trial')} at contrast {shown}, "
            + (f"with feedback at {listed(fed)}" if fed else "without feedback")
        )
    yield f"The phases were, in order: {'; '.join(phases)}."
    yield (
        "Feedback showed where the grating was at the press. A press before it vanished, or over "
        f"{protocol.timing.max_response_s:g} s after, was void."
    )
