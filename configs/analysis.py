"""The settings of ``belieflab analyze``: those of sampling, and a table for each analysis.

Each analysis brings its own model and defaults. Its table is checked when it is first asked for,
so that no analysis is imported for the sake of another.
"""

import tomllib
import warnings
from collections.abc import Sequence
from copy import deepcopy
from difflib import get_close_matches
from importlib.resources import files
from inspect import getfile
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import Field, create_model, field_validator

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.loader import (
    apply_pairs,
    check_magnitudes,
    default_text,
    merge_tables,
    read_toml,
    split_pair,
    validate,
)
from belieflab.configs.plugins import Plugins
from belieflab.configs.settings import Count, Positive, Settings

SAMPLING, POPULATION = "sampling", "population"
_DEFAULTS = "defaults.toml"
_OPENING = """\
# Settings of `belieflab analyze`. Each shows its default. To change one, remove the # before it.
# What stays commented out follows belieflab, so that a better default reaches this study too.
"""


class Sampling(Settings):
    chains: Annotated[Count, Field(ge=2, le=16)]
    tune: Annotated[Count, Field(le=20_000)]
    draws: Annotated[Count, Field(ge=10, le=20_000)]
    seed: Annotated[int, Field(ge=0, strict=True)]


class PopulationSettings(Settings):
    formulas: tuple[str, ...]

    @field_validator("formulas", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return (given,) if isinstance(given, str) else given


class Gamma(Settings):
    shape: Annotated[Positive, Field(ge=1)]
    rate: Positive


class Normal(Settings):
    # Most are priors on a logarithm, whose exponential must stay a number.
    mean: Annotated[float, Field(ge=-100, le=100)]
    sd: Annotated[Positive, Field(le=100)]


class Beta(Settings):
    a: Annotated[Positive, Field(ge=1)]
    b: Annotated[Positive, Field(ge=1)]


class Configurable:
    """The base of every analysis, as far as loading its settings is concerned."""

    Settings: ClassVar[Any] = Settings
    """The pydantic model of its table. Defaults are in that class, or in ``defaults.toml``."""


_ANALYSES = Plugins("analysis", "analyses", Configurable)


class AnalysisSettings(Settings):
    """``sampling``, ``population``, and each analysis's table by its name, as ``settings.puck``."""

    sampling: Sampling
    population: PopulationSettings
    written: dict[str, Any] = Field(default_factory=dict)
    """The tables of the user's file, not yet checked."""
    pairs: tuple[str, ...] = ()
    """The ``KEY=VALUE`` pairs of ``--set``."""
    path: Annotated[Path | None, Field(exclude=True)] = None

    def table(self, name: str) -> Any:
        """Return an analysis's settings: its defaults, overridden by the file and then by --set."""
        if (kept := f"table of {name}") not in self.__dict__:
            analysis = _ANALYSES.load(name)
            defaults = _defaults_of(analysis).get(name, {})
            given = (self.written.get(name), self.path, self.pairs)
            self.__dict__[kept] = _load_table(name, analysis.Settings, defaults, *given)
        return self.__dict__[kept]

    def overridden(self, *pairs: str) -> "AnalysisSettings":
        """Return these settings with further ``KEY=VALUE`` pairs for the analyses' tables."""
        return AnalysisSettings.model_validate(self._fields() | {"pairs": (*self.pairs, *pairs)})

    def unread_tables(self) -> list[str]:
        """Name each table of the file whose analysis is not there."""
        return [
            f"{self.path} has a table [{name}], but there is no such analysis. It is not used."
            for name in sorted(self.written.keys() - {SAMPLING, POPULATION, *_ANALYSES.names()})
        ]

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and _table_name(name) in _ANALYSES.names():
            return self.table(_table_name(name))
        raise AttributeError(f"There are no settings '{name}'.")

    def changed_tables(self) -> list[str]:
        """Name the analyses that have a setting in the file or in --set."""
        named = {*self.written, *map(_table_of, self.pairs)}
        return [name for name in _ANALYSES.names() if name in named]

    def __eq__(self, other: object) -> bool:
        """Compare the values, wherever they were written."""
        if not isinstance(other, AnalysisSettings):
            return False
        if (self.sampling, self.population) != (other.sampling, other.population):
            return False
        names = {*self.changed_tables(), *other.changed_tables()}
        return all(self.table(name) == other.table(name) for name in names)

    def __hash__(self) -> int:
        return hash(self.sampling)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"__dict__": self._fields()}

    def _fields(self) -> dict[str, Any]:
        return {name: self.__dict__[name] for name in AnalysisSettings.model_fields}


def load_analysis_settings(
    path: str | Path | None = None, overrides: Sequence[str] = ()
) -> AnalysisSettings:
    """Read and check the settings of the analyses.

    Parameters
    ----------
    path
        A file like a study's ``analysis.toml``, which is laid over the defaults.
    overrides
        ``KEY=VALUE`` pairs as for ``--set``, which are laid over both.

    Returns
    -------
    AnalysisSettings
        ``sampling``, and each analysis's table under its name.

    Examples
    --------
    >>> load_analysis_settings(overrides=["sampling.draws=2000"]).sampling.draws
    2000
    """
    settings = read_analysis_settings(path, overrides)
    for name in settings.changed_tables():
        settings.table(name)
    for remark in settings.unread_tables():
        warnings.warn(remark, stacklevel=2)
    return settings


def read_analysis_settings(
    path: str | Path | None = None, overrides: Sequence[str] = ()
) -> AnalysisSettings:
    """Read the settings, and check only what needs no analysis to be imported."""
    file = None if path is None else Path(path)
    written = {_table_name(name): own for name, own in (read_toml(file) if file else {}).items()}
    known = [SAMPLING, POPULATION, *_ANALYSES.names()]
    for name, values in written.items():
        # Any other table may be that of an analysis which has been removed since.
        if name not in known and (get_close_matches(name, known) or not isinstance(values, dict)):
            raise UserError(f"In {file}: there is no table '{name}'. {suggest(name, known)}")
    for name in map(_table_of, overrides):
        if name not in known:
            raise UserError(
                f"In --set: there is no table '{name}'. A setting begins with its table, as in "
                f"sampling.draws. {suggest(name, known)}"
            )
    defaults = tomllib.loads(default_text("analysis"))
    shared = {
        name: _load_table(name, model, defaults[name], written.get(name), file, overrides)
        for name, model in ((SAMPLING, Sampling), (POPULATION, PopulationSettings))
    }
    return AnalysisSettings(**shared, written=written, pairs=tuple(overrides), path=file)


def commented_defaults() -> str:
    """Return a new study's ``analysis.toml``: every shipped default, commented out."""
    shipped = sorted(Path(str(files("belieflab.analysis"))).glob(f"*/{_DEFAULTS}"))
    texts = [default_text("analysis"), *(path.read_text(encoding="utf-8") for path in shipped)]
    return "\n".join([_OPENING, *map(_commented_out, texts)])


def _commented_out(text: str) -> str:
    """Put a # before each setting of a TOML text, and keep its headings and its comments."""
    import tomlkit  # Only a new study needs it.
    from tomlkit.items import Table

    def comment_out(table: Any) -> None:
        for key, item in table.body:
            if isinstance(item, Table):
                comment_out(item.value)
            elif key is not None:
                item.trivia.indent = "# "

    comment_out(document := tomlkit.parse(text))
    return document.as_string()


def _load_table(
    name: str,
    model: type[Settings],
    defaults: dict[str, Any],
    written: Any,
    path: Path | None,
    pairs: Sequence[str],
) -> Any:
    """Merge and validate one table. Errors name a setting with its table, as --set does."""
    fields: dict[str, Any] = {name: (model, ...)}
    named = create_model("NamedTable", __base__=Settings, **fields)
    own = [name + pair.lstrip()[len(name) :] for pair in pairs if _table_of(pair) == name]
    given = {} if written is None else {name: written}
    values = apply_pairs(deepcopy(merge_tables({name: defaults}, given)), own, "--set", named)
    origins = [str(path)] if given else []
    if own:
        origins.append("--set")
    origin = " with ".join(origins) or "the defaults"
    check_magnitudes(values, origin, named)
    return getattr(validate(named, values, origin), name)


def _defaults_of(analysis: type[Configurable]) -> dict[str, Any]:
    source = Path(getfile(analysis))
    if source.stem == "analysis" and source.with_name(_DEFAULTS).is_file():
        return {
            _table_name(key): own for key, own in read_toml(source.with_name(_DEFAULTS)).items()
        }
    return {}


def _table_of(pair: str) -> str:
    return _table_name(split_pair(pair, "--set")[0].partition(".")[0])


def _table_name(spelled: str) -> str:
    return spelled.replace("_", "-")
