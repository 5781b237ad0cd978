"""``study.toml``: what holds for a study as a whole."""

from typing import Annotated

from pydantic import Field, field_validator

from belieflab.configs.factors import check_factor_name
from belieflab.configs.form import FormField
from belieflab.configs.settings import Settings
from belieflab.records.schema import TRIAL_COLUMNS

TEMPLATE = """\
# This file marks a belieflab study. Commands given here, or in a folder below, use:
#
#   tasks/          tasks of your own; 'belieflab new task NAME' writes one to edit
#   protocols/      one file for each experiment: its phases and trials
#   texts/          all that participants read, and its language
#   rig.toml        this PC's screen, keys and devices
#   analysis.toml   priors and sampling
#   allocation.csv  the random list of conditions
#   data/           the sessions and notes; back this folder up
#   results/        the report and its tables, which can always be made again

# The tasks that each participant does, in their order, as in ["first-task", "second-task"].
# 'run' starts none of them before the earlier ones are finished.
order = []

# To test on a second PC, copy the whole study folder to it, and write 2 there.
pc = 1

# allocation.csv is drawn from this. Keep it as it is, and the same on both PCs.
seed = {seed}

# The participant form is asked in the terminal before someone's first session. To have one, take
# away the # before these lines, and change them. An export has only the fields with share = true.
#
# [form.consent]
# type = "consent"
# question = "I have read the information sheet, and agree to take part."
#
# [form.age]
# type = "number"
# question = "How old are you?"
# unit = "years"
# min = 18
# max = 99
# whole = true
#
# [form.handedness]
# type = "choice"
# question = "Which hand do you write with?"
# choices = ["left", "right", "either"]
# share = true
#
# [form.vision]
# type = "choice"
# question = "How is your eyesight?"
# choices = ["normal", "corrected", "impaired"]
"""


class StudySettings(Settings):
    order: tuple[str, ...] = ()
    pc: Annotated[int, Field(ge=1, le=2, strict=True)] = 1
    seed: Annotated[int, Field(strict=True)] = 0
    form: Annotated[dict[str, FormField], Field(max_length=100)] = Field(default_factory=dict)

    @field_validator("form")
    @classmethod
    def _check_field_names(cls, form: dict[str, FormField]) -> dict[str, FormField]:
        for name in form:
            check_factor_name(name, [*TRIAL_COLUMNS, "simulated", *form.keys() - {name}], "field")
        return form

    @field_validator("order")
    @classmethod
    def _check_tasks(cls, order: tuple[str, ...]) -> tuple[str, ...]:
        for name in order:
            if order.count(name) > 1:
                raise ValueError(f"'{name}' is there twice. List each task once")
        return order
