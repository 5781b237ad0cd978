"""All that the author of a task needs, in one import. See docs/task-reference.md."""

from belieflab.configs.errors import UserError
from belieflab.configs.texts import CheckQuestion
from belieflab.records.columns import choice, column, level, response, target
from belieflab.records.schema import Trial
from belieflab.session.adaptive.quest_plus import QuestPlus
from belieflab.session.adaptive.staircase import Staircase
from belieflab.session.scenes.sounds import Sound, Tone
from belieflab.session.scenes.stimuli import (
    Cross,
    Disc,
    Dots,
    Grating,
    Line,
    Picture,
    Polygon,
    PsychoPyStimulus,
    Rectangle,
    Ring,
    Text,
)
from belieflab.session.steps.appearance import MEAN_GREY
from belieflab.session.steps.key_steps import (
    Show,
    WaitForChoice,
    WaitForHold,
    WaitForKey,
    WaitForNumber,
)
from belieflab.session.steps.mistakes import Void
from belieflab.session.steps.mouse_steps import TrackMouse, WaitForClick, WaitForDrag
from belieflab.session.steps.results import StepResult
from belieflab.session.task.settings import Phase
from belieflab.session.task.settings import TaskProtocol as Protocol
from belieflab.session.task.task import Task

__all__ = [
    "MEAN_GREY",
    "CheckQuestion",
    "Cross",
    "Disc",
    "Dots",
    "Grating",
    "Line",
    "Phase",
    "Picture",
    "Polygon",
    "Protocol",
    "PsychoPyStimulus",
    "QuestPlus",
    "Rectangle",
    "Ring",
    "Show",
    "Sound",
    "Staircase",
    "StepResult",
    "Task",
    "Text",
    "Tone",
    "TrackMouse",
    "Trial",
    "UserError",
    "Void",
    "WaitForChoice",
    "WaitForClick",
    "WaitForDrag",
    "WaitForHold",
    "WaitForKey",
    "WaitForNumber",
    "choice",
    "column",
    "level",
    "response",
    "target",
]
