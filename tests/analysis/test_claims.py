"""Claims, the findings that a report opens with, and labelled posteriors."""

import numpy as np
import pytest

from belieflab.analysis import Claim, stack_posteriors, verdict_of_mean
from belieflab.analysis.report.opening import findings_of, opening_findings
from belieflab.analysis.report.section import Headline, Plot, Section
from belieflab.analysis.sampling import summarise
from belieflab.configs.errors import UserError


def test_a_claim_is_open_if_its_check_fails_or_the_withheld_could_overturn_it():
    assert Claim("a", "A.", "supported", 9, "", check_passed=False).verdict == "open"
    effects = np.linspace(0.5, 1.5, 12)
    assert [verdict_of_mean(effects, n) for n in (0, 1, 4)] == ["supported", "supported", "open"]
    assert verdict_of_mean(-effects) == "contradicted"
    assert {verdict_of_mean(few) for few in ([], [1.0], [1.0, 1.0], [-1.0, 1.1])} == {"open"}
    with pytest.raises(UserError, match="supported, contradicted, open"):
        Claim("a", "A.", "true", 9, "")


def test_six_findings_open_the_report_and_a_repeated_claim_is_one():
    def chapter(name, claims, plain):
        headlines = [Headline(f"{name} plain {n}") for n in range(plain)]
        return findings_of(name, claims, Section(name, headlines, [Plot("f", "F", "", b"")]))

    rule = [
        Claim("rule", "Rule.", verdict, 9, "", condition="only", phase=phase, figure="f")
        for phase, verdict in (("prior", "open"), ("feedback", "supported"), ("last", "open"))
    ]
    many = [Claim(str(n), f"Many {n}.", "open", 9, "") for n in range(4)]
    chapters = [chapter("a", [], 9), chapter("b", rule, 2), chapter("c", many, 0)]
    first, *rest = opening_findings(chapters)
    assert [one.headline for one in rest] == [*(f"Many {n}." for n in range(4)), "a plain 0"]
    assert first.verdict == "supported in 1 of 3, open in 2 of 3"
    assert [row[0] for row in first.table.rows] == ["prior", "feedback", "last"]
    assert first.plot.name == "f"


def test_what_would_decide_all_open_rows_is_said_once():
    def table(**texts):
        claims = [
            Claim("rule", "Rule.", "open" if "?" not in text else "supported", 9, text, phase=phase)
            for phase, text in texts.items()
        ]
        return findings_of("a", claims, Section("a", []))[0].table

    shared = table(a="It is 0.5. Weak. Add people.", b="It is 1.5. Add people.", c="Clear? Yes.")
    assert [row[-1] for row in shared.rows] == ["It is 0.5. Weak.", "It is 1.5.", "Clear? Yes."]
    assert shared.note == "In each open case: Add people."
    differing = table(a="It is 0.5. Add people.", b="It is 0.5. Add trials.")
    assert (differing.rows[0][-1], differing.note) == ("It is 0.5. Add people.", "")


def test_stacked_posteriors_keep_each_value_with_its_labels():
    cells = [("P2", "prior", "b", 100), ("P1", "test", "a", 300), ("P2", "test", "a", 100)]
    draws = stack_posteriors(
        (
            {"participant": who, "condition": "", "phase": phase, "item": item},
            {name: np.full((2, n), at)},
        )
        for at, (who, phase, puck, n) in enumerate(cells)
        for name, item in (("mass", puck), ("noise", ""))
    )
    assert draws["noise"].dims == ("chain", "draw", "participant", "phase")
    assert draws.sizes["draw"] == 100
    for at, (who, phase, puck, _) in enumerate(cells):
        assert (draws.sel(participant=who, phase=phase, item=puck).to_array() == at).all()
    assert draws["noise"].sel(participant="P1", phase="prior").isnull().all()


def test_chains_that_never_moved_do_not_pass_for_converged():
    assert np.isnan(summarise(np.ones((4, 500)))["ess"])
    assert not summarise(np.repeat([[1.0], [2.0]], 500, axis=1))["r_hat"] < 2
