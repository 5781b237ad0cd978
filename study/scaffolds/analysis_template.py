"""An analysis to edit. Run it with: belieflab analyze --only NAME"""

# mypy: ignore-errors
from functools import partial

import numpy as np
from matplotlib.figure import Figure

import belieflab.analysis as lab
from belieflab.analysis.libraries import pm


def build_model(settings):
    """Both columns are logs, less the mean log target, so the priors hold in any unit."""
    with pm.Model() as model:
        target, response = pm.Data("target", [0.0]), pm.Data("response", [0.0])  # Placeholders.
        slope = pm.Normal("slope", 1, settings.slope_sd)
        offset = pm.Normal("offset", 0, 2)
        scatter = pm.HalfNormal("scatter", 2)
        pm.Normal("responses", offset + slope * target, scatter, observed=response)
    return model


def fit_person(trials, settings, sampling):
    logs = np.log(trials[["target", "response"]])
    data = dict((logs - logs.target.mean()).items())
    return lab.fit_with_data(build_model, settings, data=data, settings=sampling, pointwise=False)


def plot_responses(trials):
    figure = Figure(figsize=(4.5, 3.2))
    axes = figure.subplots()
    axes.plot(trials.target, trials.response, ".", alpha=0.3)
    axes.axline((trials.target.mean(),) * 2, slope=1, color="grey", linestyle="--")
    axes.set(xlabel="Target", ylabel="Response")
    return figure


class TemplateAnalysis(lab.Analysis):
    """Each person's log response is a straight line in the log target, with normal scatter."""

    title = "Are responses compressed?"
    roles = ("target", "response")  # Any task with both. Or by name: experiments = ("my-task",)

    class Settings(lab.Analysis.Settings):  # Set these in analysis.toml, under [NAME].
        slope_sd: float = 0.5

    def analyze(self, trials):
        cell = ["experiment", "participant", "condition"]
        usable = trials.groupby(cell, dropna=False).target.transform("nunique") > 2
        usable &= (trials.target > 0) & (trials.response > 0)
        unused = trials.participant[~usable].value_counts().items()
        fits = self.for_each(fit_person, trials[usable], self.settings, self.sampling, by=cell)
        rows = [row for who, fitted in fits for row in lab.estimate_rows(fitted, **who)]
        problems = [(who["participant"], lab.convergence_problem(fitted)) for who, fitted in fits]
        result = lab.Result(
            estimates=rows,
            priors=lab.priors_of(build_model(self.settings)),
            unconverged=[f"{who}: {problem}." for who, problem in problems if problem],
            left_out=[f"{who}: {n} trials, not positive or of few targets." for who, n in unused],
        )
        slopes = result.estimates.query("parameter == 'slope'").fillna({"condition": ""})
        for (task, condition), fitted in slopes.groupby(["experiment", "condition"]):
            own = fitted.groupby("participant")["mean"].mean()  # One value for each person.
            claim = lab.Claim(
                name="compression",
                statement="Responses grow less than in proportion to the target.",
                verdict=lab.verdict_of_mean(1 - own.dropna(), withheld=own.isna().sum()),
                people=own.count(),
                text=f"The mean slope is {own.mean():.2f}.",
                rivals=["a constant gain"],
                experiment=task,
                condition=condition,
                figure=task,
            )
            result.claims.append(claim)
        for task, own in trials.groupby("experiment"):
            draw, caption = partial(plot_responses, own), "On the dashed line they are exact."
            result.figures.append(lab.ReportFigure(task, f"Responses in {task}", draw, caption))
        return result
