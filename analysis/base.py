"""The base of every analysis, ours and a lab's own, and finding them."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from inspect import cleandoc, getfile
from typing import Any, ClassVar, TypeVar, get_args

import pandas as pd

from belieflab.analysis.cache import Job, run_jobs
from belieflab.analysis.claims import Claim, Verdict
from belieflab.analysis.computing.parallel import Failure
from belieflab.analysis.planning import Traits, look_up
from belieflab.analysis.population.measurements import PopulationParameter, every_parameter
from belieflab.analysis.practice import is_practice, practice_notes
from belieflab.analysis.report.section import Section, estimates_overview
from belieflab.analysis.results import Progress, Result, Row, no_progress
from belieflab.analysis.selection import Selection
from belieflab.configs.analysis import AnalysisSettings, Configurable
from belieflab.configs.errors import UserError, suggest
from belieflab.configs.plugins import Plugins
from belieflab.records.columns import ColumnRole
from belieflab.records.session import Session

Tables = tuple[pd.DataFrame, ...]
ValueT = TypeVar("ValueT")


class Analysis(Configurable):
    """Says which sessions it reads, and turns their trials into a `Result`.

    See docs/own-analysis.md. Only ``analyze``, and ``experiments`` or ``roles``, are needed.

    Examples
    --------
    >>> class MeanError(Analysis):
    ...     roles = ("target", "response")
    ...
    ...     def analyze(self, trials):
    ...         errors = (trials.response - trials.target).groupby(trials.participant).mean()
    ...         return Result(estimates=errors.reset_index(name="mean").assign(parameter="error"))
    """

    title: ClassVar[str] = ""
    experiments: ClassVar[Sequence[str]] = ()
    """The tasks that it reads by name."""
    roles: ClassVar[Sequence[ColumnRole]] = ()
    """It also reads any task whose columns play all of these roles."""
    builds_on: ClassVar[Sequence[str]] = ()
    """Other analyses whose settings and priors it uses."""
    order: ClassVar[int] = 0
    """Chapters with a lower number come first, so a lab's own open the report."""
    was_named = False
    """Whether the user asked for it with ``--only``."""
    population: Sequence[PopulationParameter] | None = None
    """The parameters whose population and effects are estimated. By default, all."""
    fits_factors_together: ClassVar[bool] = False
    """Whether ``analyze`` gets all levels of the factors at once, and not one cell at a time."""
    pools: ClassVar[Sequence[str]] = ("phase", "run")
    """Which of these ``analyze`` gets together only if fits to each of them agree."""

    def __init__(
        self, name: str, all_settings: AnalysisSettings, progress: Progress = no_progress
    ) -> None:
        self.name, self.all_settings, self.progress = name, all_settings, progress
        self.settings, self.sampling = all_settings.table(name), all_settings.sampling

    def population_of(self, result: Result) -> Sequence[PopulationParameter]:
        return every_parameter(result.estimates) if self.population is None else self.population

    def settings_used(self) -> dict[str, Any]:
        tables = {name: self.all_settings.table(name) for name in (self.name, *self.builds_on)}
        return {"sampling": self.sampling} | tables

    def reads(self, session: Session) -> bool:
        return self._has_roles(session) or session.header.experiment in self.experiments

    def _has_roles(self, session: Session) -> bool:
        return bool(self.roles) and session.roles.keys() >= set(self.roles)

    def tables(self, selection: Selection) -> Tables:
        """Return the arguments of ``analyze``, or none if the sessions hold nothing to analyse.

        By default these are the valid trials without practice, with a column for each role.
        """
        trials = selection.trials(self.roles)
        practice, usable = is_practice(trials), trials["valid"].astype(bool)
        with_roles = {one.header.experiment for one in selection.sessions if self._has_roles(one)}
        gaps = trials[list(self.roles)].isna().any(axis=1) & trials["experiment"].isin(with_roles)
        usable &= ~gaps
        void = trials.loc[~usable & ~practice, "participant"].value_counts(sort=False)
        selection.left_out += practice_notes(trials)
        selection.left_out += [f"{who}: {n} void or unanswered trials." for who, n in void.items()]
        trials = trials.loc[usable & ~practice].reset_index(drop=True)
        return () if trials.empty else (trials,)

    def analyze(self, *tables: Any, **unused: Any) -> Result:
        """Turn the trials into estimates, claims and figures. Each analysis writes its own."""
        raise UserError(f"The analysis '{self.name}' needs a method analyze(self, trials).")

    def for_each(
        self,
        function: Callable[..., ValueT],
        trials: pd.DataFrame,
        *arguments: Any,
        by: Sequence[str] = ("experiment", "participant", "condition"),
    ) -> list[tuple[dict[str, str], ValueT]]:
        """Call ``function(own_trials, *arguments)`` for each person, on all cores or the cluster.

        Parameters
        ----------
        function
            Its results are kept in the cache. An error in it is raised, once the others are done.
        trials
            The table to split.
        *arguments
            What else the function needs, such as settings.
        by
            The columns whose values tell one part of the table from another.

        Returns
        -------
        list
            For each part, its labels by column and the function's result.
        """
        labels, jobs = [], []
        for values, own in trials.groupby(list(by), sort=True, dropna=False):
            names = ["" if pd.isna(value) else str(value) for value in values]
            labels.append(dict(zip(by, names, strict=True)))
            call = partial(function, own.reset_index(drop=True), *arguments)
            name = (self.name, call.func.__name__, *by, *names)
            jobs.append(Job(labels[-1].get("participant"), name, call))
        results = []
        for result in run_jobs(jobs, self.progress, f"Fitting {self.name}"):
            if isinstance(result, Failure):
                raise result.error
            results.append(result)
        return list(zip(labels, results, strict=True))

    def describe(self, result: Any, simulated: bool) -> Section:
        """Return the report's chapter: by default the figures, the estimates and the docstring."""
        from belieflab.analysis.report.style import draw_all  # Matplotlib is slow to load.

        names = [figure.name for figure in result.figures]
        for name in names:
            if not re.fullmatch(r"[\w-]+", name) or names.count(name) > 1:
                raise UserError(
                    f"The figure '{name}' needs a name of its own for its file, of letters, "
                    "digits, hyphens and underscores."
                )
        for name in {claim.figure for claim in result.claims} - {None, *names}:
            raise UserError(f"A claim names the figure '{name}', which is not among the figures.")
        method = cleandoc(type(self).__doc__ or "").split("\n\n")
        plots = draw_all(result.figures, simulated)
        tables = estimates_overview(result.estimates)
        return Section(self.title or self.name, [], plots, tables, list(filter(None, method)))

    def plans(self, experiment: str) -> bool:
        """Whether ``belieflab plan`` runs it for a task that it reads."""
        return True

    def trait_of(self, row: Row) -> str | None:
        """Name the simulated person's parameter behind a row of estimates, for ``belieflab plan``.

        By default it has the estimate's name, with the item as its key, as in "size_m.soccer".
        """
        return ".".join(filter(None, (row["parameter"], row["item"])))

    def true_value(self, row: Row, observer: Traits) -> float:
        """Return what a row of estimates would be without error, or NaN if that is not known."""
        return look_up(observer, self.trait_of(row))

    def true_verdict(self, claim: Claim, people: Sequence[Traits]) -> Verdict | None:
        """Judge a claim by many simulated people's true parameters. "open" means no effect at all.

        With None, ``belieflab plan`` assumes that the claim holds.
        """
        return None

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker gets the settings as they are, and shows no progress."""
        return object.__new__, (type(self),), vars(self) | {"progress": no_progress}


ANALYSES = Plugins("analysis", "analyses", Analysis)


def load_analyses(
    settings: AnalysisSettings, only: Sequence[str] = (), progress: Progress = no_progress
) -> tuple[list[Analysis], list[str]]:
    """Return the analyses in the report's order, and the mistakes of those that cannot be loaded.

    A wrong name or a wrong setting is refused at once.
    """
    known, analyses, mistakes = ANALYSES.names(), [], []
    for name in dict.fromkeys(name.replace("_", "-") for name in only or known):
        if name not in known:
            raise UserError(f"There is no analysis '{name}'. {suggest(name, known)}")
        try:
            kind = ANALYSES.load(name)
            _check_declarations(name, kind)
        except UserError as error:
            mistakes.append(f"{str(error).rstrip('.')}.")
        else:
            analyses.append(kind(name, settings, progress))
            analyses[-1].was_named = bool(only)
    return sorted(analyses, key=lambda analysis: analysis.order), mistakes


def _check_declarations(name: str, kind: type[Analysis]) -> None:
    lead = f"The analysis '{name}' in {getfile(kind)}"
    if not (isinstance(kind.Settings, type) and issubclass(kind.Settings, Analysis.Settings)):
        raise UserError(f"{lead} must declare its settings as class Settings(Analysis.Settings).")
    lists = (kind.experiments, kind.roles)
    if any(isinstance(one, str) for one in lists) or not (
        any(lists) or kind.reads != Analysis.reads
    ):
        raise UserError(
            f'{lead} must say what it reads in a list: experiments = ["my-task"], or '
            'roles = ["target", "response"].'
        )
    for role in set(kind.roles) - set(get_args(ColumnRole)):
        raise UserError(f"{lead} asks for the role '{role}'. {suggest(role, get_args(ColumnRole))}")
