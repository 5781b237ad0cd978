"""The participant form, as ``study.toml`` declares it."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from belieflab.configs.settings import Name, Settings

Words = Annotated[str, Field(min_length=1, max_length=10_000)]
Number = Annotated[float, Field(strict=True)]


class FormField(Settings):
    """One question of the form. See docs/designs.md."""

    type: Literal["consent", "number", "choice", "text"]
    question: Words | Annotated[dict[str, Words], Field(min_length=1)]
    """Perhaps by language."""
    choices: Annotated[tuple[Name, ...], Field(max_length=50)] = ()
    min: Number | None = None
    max: Number | None = None
    whole: bool = False
    unit: Name | None = None
    optional: bool = False
    share: bool = False
    """Whether an export has the answers."""

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        own = {"number": ("min", "max", "whole", "unit"), "choice": ("choices",)}
        for kind, options in own.items():
            if kind != self.type and (given := sorted(self.model_fields_set & set(options))):
                raise ValueError(f"'{given[0]}' does not apply where type = '{self.type}'")
        distinct = {choice.casefold() for choice in self.choices}
        if self.type == "choice" and not 2 <= len(distinct) == len(self.choices):
            raise ValueError('a choice needs two or more different ones: choices = ["a", "b"]')
        if self.type == "consent" and self.optional:
            raise ValueError("a consent must be given. For one that may be refused, use a choice")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max. Swap them")
        return self


Form = Mapping[str, FormField]
