"""What all settings files share: the base class and the checked value types."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from belieflab.configs.errors import suggest

LARGEST = 1e6
"""The largest number that a user may set. Seeds are exempt."""


def as_list(given: Any) -> Any:
    """Let a single value stand for a list of one."""
    return given if isinstance(given, list | tuple) else [given]


def check_phase_names(names: Iterable[str]) -> None:
    counts = Counter(name.casefold() for name in names)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise ValueError(f"two phases are called '{repeated[0]}'. Give each its own name")


def _check_two_ends(given: Any) -> Any:
    if not isinstance(given, list | tuple) or len(given) != 2:
        raise ValueError(f"this is a range, [lowest, highest], but got {given!r:.60}")
    return given


def _check_rising(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError(f"the range {list(ends)} is upside down. Give the lower end first")
    return ends


Positive = Annotated[float, Field(gt=0, strict=True)]
NonNegative = Annotated[float, Field(ge=0, strict=True)]
Count = Annotated[int, Field(gt=0, strict=True)]
Whole = Annotated[int, Field(ge=0, strict=True)]
Range = Annotated[
    tuple[Positive, Positive], BeforeValidator(_check_two_ends), AfterValidator(_check_rising)
]
Name = Annotated[str, Field(min_length=1, max_length=60)]


class Settings(BaseModel):
    """A frozen table of settings that refuses names it does not know."""

    smallest: ClassVar[float] = 1e-9
    """The smallest magnitude, other than 0, that a user may set."""
    replaced_whole: ClassVar[tuple[str, ...]] = ()
    """Tables that a user's file replaces, since merging would bring back deleted entries."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, str_strip_whitespace=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_names(cls, given: Any) -> Any:
        for name in given if isinstance(given, dict) else ():
            if name not in cls.model_fields:
                raise ValueError(f"there is no setting '{name}'. {suggest(name, cls._names())}")
        return given

    @classmethod
    def _names(cls) -> list[str]:
        """List the names of these settings and of those in nested tables, to suggest one."""
        names = []
        for name, field in cls.model_fields.items():
            names.append(name)
            if isinstance(field.annotation, type) and issubclass(field.annotation, Settings):
                names += [f"{name}.{inner}" for inner in field.annotation._names()]
        return names
