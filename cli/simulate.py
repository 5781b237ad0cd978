"""``belieflab simulate``"""

from typing import Annotated

from typer import Option

from belieflab.cli.console import progress, say, warn
from belieflab.cli.options import Config, Data, ExperimentName, Overrides
from belieflab.configs.words import counted


def simulate(
    experiment: ExperimentName,
    participants: Annotated[int, Option(metavar="N", min=1, max=1000, help="How many people.")],
    data: Data = None,
    config: Config = None,
    overrides: Overrides = None,
    observer: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=VALUE",
            help="Set a true parameter: model=linear, or group.trained.noise*=0.5.",
        ),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="One seed always gives the same people.")] = 0,
    devices: Annotated[
        bool, Option("--devices", help="Run the task's own devices too, as simulated ones.")
    ] = False,
) -> None:
    """Simulate participants whose true parameters are recorded."""
    from belieflab.configs.factors import orders
    from belieflab.configs.loader import apply_pairs
    from belieflab.session.finding import experiment_type
    from belieflab.study import simulation
    from belieflab.study.design.describing import design_lines
    from belieflab.study.folder import Study
    from belieflab.study.headers import remarks_on

    study = Study.of(data)
    implied = experiment_type(experiment).settings_for_devices if devices else ()
    protocol = study.protocol(experiment, config, [*implied, *(overrides or ())])
    for remark in remarks_on(protocol):
        warn(remark)
    traits = apply_pairs({}, observer or (), "--observer")
    sessions = simulation.simulate(
        protocol, [traits] * participants, study.data(data), seed, devices, study.settings().form
    )
    visits = len(orders(protocol.factors, "visit")[0])
    done = list(progress(sessions, "Simulating sessions", participants * visits))
    for line in design_lines(protocol.factors):
        say(f"{line}.")
    say(f"Simulated {counted(len(done), 'session')} of {experiment} in {study.data(data)}.")
