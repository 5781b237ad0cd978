"""The procedure of the speed comparisons."""

from collections.abc import Iterator, Mapping
from itertools import product
from math import floor, radians, tan, tau
from typing import Any

from belieflab.configs.loader import validate
from belieflab.configs.rig import Rig
from belieflab.configs.words import counted, from_to, listed
from belieflab.experiments.speed_2afc.importing import SpeedComparisonImport
from belieflab.experiments.speed_2afc.observer import ComparingObserver
from belieflab.experiments.speed_2afc.protocol import ComparisonProtocol
from belieflab.experiments.speed_shared.gratings import DOT_DEG, RED, WHITE
from belieflab.experiments.speed_shared.observer import DEMO_COHORT, PerceptionTraits
from belieflab.records.random_stream import RandomStream
from belieflab.session.experiment import Observer
from belieflab.session.frame_loop import FrameLoop
from belieflab.session.scenes.scene import BLACK, Clip, Scene
from belieflab.session.scenes.visual_field import Mark, VisualField
from belieflab.session.steps.attempt import Procedure
from belieflab.session.task import (
    MEAN_GREY,
    QuestPlus,
    Show,
    Staircase,
    Task,
    Trial,
    UserError,
    WaitForChoice,
    choice,
    column,
    level,
)
from belieflab.session.task.records import TaskResponse, TaskStimulus

_START_RATIO, _WIDEST_RATIO = 1.6, 4


class Speed2afc(Task):
    """Two gratings drift left and right of fixation, and a key says which was faster."""

    units = "deg"
    background = MEAN_GREY
    import_type = SpeedComparisonImport
    demo_cohort = DEMO_COHORT
    Settings = ComparisonProtocol

    class Columns(Trial):
        ref_speed_deg_s: float = column("The reference grating's speed.")
        ref_contrast: float = column("The reference grating's contrast.")
        test_speed_deg_s: float = level(
            "The test grating's speed.",
            kind="comparison",
            scale="log",
            by=["ref_speed_deg_s", "ref_contrast", "test_contrast"],
        )
        test_contrast: float = column("The test grating's contrast.")
        test_faster: bool = choice("Whether the test grating was judged the faster.")
        test_side: str = column("Where the test grating was: left or right.")
        drift_direction: str = column("Where both gratings' stripes went: left or right.")
        track: int = column("Which of its speed's and contrasts' staircases set the test's speed.")

    def conditions(self) -> Iterator[dict[str, float]]:
        for speed, pair in product(self.settings.ref_speeds_deg_s, self.settings.contrast_pairs):
            yield {"ref_speed_deg_s": speed, "ref_contrast": pair[0], "test_contrast": pair[1]}

    def adaptive(self, ref_speed_deg_s: float) -> list[Staircase] | QuestPlus:
        """One staircase settles where the test seems faster on 71% of trials, and one at 29%."""
        lowest = ref_speed_deg_s / _WIDEST_RATIO
        highest = min(ref_speed_deg_s * _WIDEST_RATIO, self.settings.fastest_deg_s)
        if self.settings.method == "quest+":
            return QuestPlus(chance=0, lowest=lowest, highest=highest, scale="log")
        both = {"lowest": lowest, "highest": highest, "factor": self.settings.step_factors}
        return [
            Staircase(start=min(ref_speed_deg_s * _START_RATIO, highest), down=2, up=1, **both),
            Staircase(start=ref_speed_deg_s / _START_RATIO, down=1, up=2, **both),
        ]

    def stimulus(self, random: RandomStream) -> dict[str, str]:
        return {name: random.choice(["left", "right"]) for name in ("test_side", "drift_direction")}

    def trial(
        self,
        ref_speed_deg_s: float,
        ref_contrast: float,
        test_speed_deg_s: float,
        test_contrast: float,
        test_side: str | None,
        drift_direction: str | None,
        random: RandomStream,
    ) -> Procedure:
        settings, pattern = self.settings, self.settings.grating
        red, white = (
            (Mark("dot", DOT_DEG, colour, 0.0, -settings.fixation_below_deg),)
            for colour in (RED, WHITE)
        )
        test_is_left = test_side == "left"
        test_deg = -settings.offset_deg if test_is_left else settings.offset_deg
        sign = 1 if drift_direction == "right" else -1
        ref_phases, test_phases = (
            tuple(random.uniform(0.0, tau) for _ in range(pattern.harmonics)) for _ in range(2)
        )

        def drifting(time_s: float) -> Scene:
            ref = pattern.at(-test_deg, ref_phases, ref_contrast, sign * ref_speed_deg_s * time_s)
            test = pattern.at(
                test_deg, test_phases, test_contrast, sign * test_speed_deg_s * time_s
            )
            return Scene(field=VisualField(red, (ref, test)))

        yield Show(Scene(field=VisualField(red)), settings.fixation_s)
        yield Show(drifting, settings.motion_s)
        waiting = Scene(field=VisualField(white))
        answer = yield WaitForChoice(waiting, timeout_s=settings.max_response_s)
        return {"test_faster": (answer.choice == "left") == test_is_left}

    def collect(self, stimulus: TaskStimulus, loop: FrameLoop) -> TaskResponse:
        """After a page of text the eyes first adapt to the grey. That is no part of the trial."""
        if loop.window.background == BLACK and self.settings.adaptation_s:
            loop.markers.take_over()
            loop.markers.expect(lead_in=True)
            loop.play(Clip.still(Scene(field=VisualField()), self.settings.adaptation_s))
            loop.flips_s.clear()
        return super().collect(stimulus, loop)

    def describe(self, trial: Any) -> str:
        test = f"test ({trial.test_side})" if trial.test_side else "test"
        return (
            f"{test} {trial.test_speed_deg_s:.3g}°/s at contrast {trial.test_contrast:g} · "
            f"reference {trial.ref_speed_deg_s:.3g}°/s at {trial.ref_contrast:g} · "
            f"chose the {'test' if trial.test_faster else 'reference'}"
        )

    def draw_observer(self, traits: Mapping[str, Any], random: RandomStream) -> Observer:
        fixed = validate(PerceptionTraits, traits, "--observer")
        return ComparingObserver(**fixed.draw_perception(random)._asdict(), lapse=fixed.lapse)

    def check_rig(self, rig: Rig) -> None:
        super().check_rig(rig)
        settings, screen, (across, up) = self.settings, rig.screen, rig.screen.half_tangents()
        radius_deg = settings.grating.radius_deg
        room = min(
            across / tan(radians(settings.offset_deg + radius_deg)),
            up / tan(radians(max(radius_deg, settings.fixation_below_deg) + 0.5)),
        )
        if room < 1:
            raise UserError(
                f"This screen cannot show both gratings of {self.name} whole. Seat the "
                f"participant at most {floor(100 * room * (screen.eye_distance_m or 0))} cm from "
                "it and correct screen.eye_distance_m, or use a larger screen."
            )
        contrast = max(map(max, settings.contrast_pairs))
        speed_deg_s = min(settings.fastest_deg_s, _WIDEST_RATIO * max(settings.ref_speeds_deg_s))
        settings.grating.check_screen(screen, self.name, contrast, speed_deg_s, "fastest_deg_s")

    def method_text(self) -> str:
        settings, pattern = self.settings, self.settings.grating
        band = (round(end, 2) for end in (1 / pattern.period_deg, pattern.finest_cycles_deg))
        speeds = listed((f"{speed:.3g}" for speed in settings.ref_speeds_deg_s), "or")
        pairs = listed((f"{ref:g}/{test:g}" for ref, test in settings.contrast_pairs), "or")
        phases = (f"{counted(one.trials or 0, 'trial')} in '{one.name}'" for one in self._phases)
        return (
            f"Two gratings (radius {pattern.radius_deg:g}°, {from_to(band, 'cycles per degree')}, "
            f"random phases) drifted in one direction for {settings.motion_s:g} s, "
            f"{settings.offset_deg:g}° left and right of the screen's centre, while participants "
            f"fixated a dot {settings.fixation_below_deg:g}° below it. They then chose the faster, "
            f"without feedback (Stocker and Simoncelli, 2006). The reference moved at {speeds}°/s. "
            f"The contrasts of reference/test were {pairs}. Side and direction were random. "
            f"{self._dry_run.levels.in_words()} The test moved at {settings.fastest_deg_s:g}°/s at "
            f"the most. A session had {listed(phases)}."
        )
