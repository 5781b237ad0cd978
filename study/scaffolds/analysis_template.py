"""An analysis to edit. Run it with: belieflab analyze --only NAME"""

# mypy: ignore-errors
from functools import partial

from matplotlib.figure import Figure

import belieflab.analysis as lab
from belieflab.analysis.libraries import pm


def build_model(settings):
    """Both columns are in SDs of the targets, from their mean, so the priors hold in any unit."""
    with pm.Model() as model:
        target, response = pm.Data("target", [0.0]), pm.Data("response", [0.0])  # Placeholders.
        slope = pm.Normal("slope", 1, settings.slope_sd)
        offset = pm.Normal("offset", 0, 2)
        scatter = pm.HalfNormal("scatter", 2)
        pm.Normal("responses", offset + slope * target, scatter, observed=response)
    return model


def fit_person(trials, settings, sampling):
    centre, spread = trials.target.mean(), trials.target.std()
    data = {name: (trials[name] - centre) / spread for name in ("target", "response")}
    return lab.fit_with_data(build_model, settings, data=data, settings=sampling, pointwise=False)


def plot_responses(trials):
    figure = Figure(figsize=(4.5, 3.2))
    axes = figure.subplots()
    axes.plot(trials.target, trials.response, ".", alpha=0.3)
    axes.axline((trials.target.mean(),) * 2, slope=1, color="grey", linestyle="--")
    axes.set(xlabel="Target", ylabel="Response")
    return figure


class TemplateAnalysis(lab.Analysis):
    """Each person's responses are a straight line in the target, with normal scatter."""

    title = "Are responses pulled toward the middle?"
    roles = ("target", "response")  # Any task with both. Or by name: experiments = ("my-task",)

    class Settings(lab.Analysis.Settings):  # Set these in analysis.toml, under [NAME].
        slope_sd: float = 0.5

    def analyze(self, trials):
        cell = ["experiment", "participant", "condition"]
        varied = trials.groupby(cell, dropna=False).target.transform("nunique") > 2
        fits = self.for_each(fit_person, trials[varied], self.settings, self.sampling, by=cell)
        rows = [row for who, fitted in fits for row in lab.estimate_rows(fitted, **who)]
        problems = [(who["participant"], lab.convergence_problem(fitted)) for who, fitted in fits]
        result = lab.Result(
            estimates=rows,
            priors=lab.priors_of(build_model(self.settings)),
            unconverged=[f"{who}: {problem}." for who, problem in problems if problem],
            left_out=[f"{who}: too few targets." for who in trials.participant[~varied].unique()],
        )
        slopes = result.estimates.query("parameter == 'slope'").fillna({"condition": ""})
        for (task, condition), own in slopes.groupby(["experiment", "condition"])["mean"]:
            verdict = lab.verdict_of_mean(1 - own.dropna(), withheld=own.isna().sum())
            claim = lab.Claim(
                name="central-tendency",
                statement="Responses are pulled toward the middle.",
                verdict=verdict,
                people=own.count(),
                text=f"The mean slope is {own.mean():.2f}.",
                rivals=["a slope of 1, with a constant error"],
                experiment=task,
                condition=condition,
                figure=task,
            )
            result.claims.append(claim)
        for task, own in trials.groupby("experiment"):
            draw, caption = partial(plot_responses, own), "On the dashed line they are exact."
            result.figures.append(lab.ReportFigure(task, f"Responses in {task}", draw, caption))
        return result
