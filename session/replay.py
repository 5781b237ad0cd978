"""Replaying a session, from the values in its log."""

from dataclasses import replace
from functools import cache
from math import isnan
from typing import Any

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.factors import cell_label
from belieflab.configs.rig import load_rig
from belieflab.configs.texts import stored_texts
from belieflab.records.design.factors import levels_of
from belieflab.records.motion.recording import Recording
from belieflab.records.schema import PassiveTrial, Trial
from belieflab.records.session import Session
from belieflab.session.finding import experiment_of, is_only_imported
from belieflab.session.frontends.lettering import height_of
from belieflab.session.runner import AnyExperiment, own_record
from belieflab.session.scenes.scene import BLACK, GREY, Clip, Scene, TextFigure
from belieflab.session.source_copies import copies_of_other_code, noting_changed_source

HEADSET_HALF_WIDTH_TAN = 1.2
_CAPTION_TOP = 0.495


def session_clips(
    session: Session, trial: int | None = None, phase: str | None = None
) -> list[Clip]:
    """Return a captioned clip for all that was presented, or for one phase, or for one trial.

    ``trial`` counts from 1 through the phase if one is named, and else through the session.
    """
    if is_only_imported(session.header.experiment):
        raise UserError(f"A '{session.header.experiment}' table has no scenes to replay.")
    events = session.presented
    if not events:
        raise UserError(f"{session.folder} has no trials to replay yet.")
    if phase is not None:
        phases = dict.fromkeys(event.phase or "" for event in events)
        if phase not in phases:
            raise UserError(f"This session has no phase '{phase}'. {suggest(phase, phases)}")
        events = [event for event in events if event.phase == phase]
    if trial is not None:
        places = list(dict.fromkeys((e.phase, e.trial) for e in events if isinstance(e, Trial)))
        if not 1 <= trial <= len(places):
            raise UserError(f"There is no trial {trial}: choose one from 1 to {len(places)}.")
        wanted = places[trial - 1]
        events = [e for e in events if isinstance(e, Trial) and (e.phase, e.trial) == wanted]
    texts = {
        one.sitting: stored_texts(session.header.experiment, one.texts) for one in session.sittings
    }
    experiments = {n: experiment_of(session.header, texts.get(n or 0)) for n in (None, *texts)}
    for experiment in (one for own in experiments.values() for one in own.at_each_level()):
        experiment.read_files_from(session.folder)
    rigs = {sitting.sitting: sitting.rig for sitting in session.sittings}
    recordings = {n: Recording(session.folder, n, rigs.get(n or 0)) for n in (None, *rigs)}
    sittings = (event.sitting if event.sitting in rigs else None for event in events)
    cautions = {n: _caution(experiments[n], session, n) for n in experiments}
    with noting_changed_source(type(experiments[None]), session.header):
        return [
            _clip(
                experiments[n].at(event),
                own_record(experiments[n], event),
                recordings[n],
                _levels_line(session, event) + cautions[n],
            )
            for event, n in zip(events, sittings, strict=True)
        ]


def _levels_line(session: Session, event: Trial | PassiveTrial) -> str:
    return f"\n{cell_label(levels)}" if (levels := levels_of(session, event)) else ""


def _caution(experiment: AnyExperiment, session: Session, sitting: int | None) -> str:
    """Return a caption's further line, if a sitting ran with other code than there is now."""
    if not (copies := copies_of_other_code(type(experiment), session, sitting)):
        return ""
    files = ", ".join(copy.relative_to(session.folder).as_posix() for copy in copies)
    return f"\nThe code has changed, so this may not be what was seen. What ran: {files}"


def _half_tangents(rig: dict[str, Any] | None) -> tuple[float, float]:
    """Return how wide and high the participant's view was, or a pilot's if there was no screen."""
    screen = rig["screen"] if rig else {}
    if screen.get("width_m") and screen.get("eye_distance_m"):
        across = screen["width_m"] / 2 / screen["eye_distance_m"]
        return across, across * screen["height_px"] / screen["width_px"]
    return _pilot_half_tangents()


@cache
def _pilot_half_tangents() -> tuple[float, float]:
    return load_rig().windowed().screen.half_tangents()


def _clip(
    experiment: AnyExperiment, event: Trial | PassiveTrial, recording: Recording, caution: str
) -> Clip:
    if isinstance(event, PassiveTrial):
        clip, what = experiment.passive_trial_clip(event), f"{event.event} {event.number}"
    else:
        clip, what = experiment.trial_clip(event, recording), f"trial {event.trial} · "
        if event.valid:
            clip = clip.then(experiment.outcome_clip(event))
        what += experiment.describe(event) if event.valid else f"void: {event.void_reason}"
    header = experiment.header
    who = header.participant + ("" if header.source == "human" else f" ({header.source})")
    caption = TextFigure(f"{who} · {event.phase or ''} {what}{caution}", 0.022, backing=BLACK)
    caption_y = _CAPTION_TOP - height_of(caption) / 2
    across, up = _half_tangents(recording.rig_values)

    def scene_at(time_s: float) -> Scene:
        scene = replace(clip.scene_at(time_s), half_width_tan=across, half_height_tan=up)
        if experiment.protocol.display == "vr":
            scene = _as_worn(scene, experiment, recording, event.onset_s, time_s)
        return scene.plus(caption, y=caption_y)

    return Clip(clip.duration_s, scene_at, clip.sounds)


def _as_worn(
    scene: Scene,
    experiment: AnyExperiment,
    recording: Recording,
    onset_s: float | None,
    time_s: float,
) -> Scene:
    """See the scene from between the participant's eyes, as their head was at that moment."""
    head = None
    if (stream := recording.head) is not None and onset_s is not None:
        logged = stream.poses[stream.last_before(onset_s + time_s)].tolist()
        if isnan(logged[0]):
            return Scene(GREY)
        head = tuple(logged)
    world = scene.world or (None if scene.dark else experiment.surroundings(recording.rig))
    return replace(scene, world=world, head=head, half_width_tan=HEADSET_HALF_WIDTH_TAN)
