"""Cost functions: the base of a lab's own, those that are shipped, and finding them."""

from collections.abc import Callable
from functools import lru_cache
from inspect import getfile, signature
from typing import Any

import numpy as np

from belieflab.analysis.costs.settings import CostPriors
from belieflab.configs.errors import UserError, suggest
from belieflab.configs.plugins import Plugins, naming_mistakes

_GIVEN = ("target", "response", "effort")
SHARED_PARAMETERS = ("sigma_a", "sigma_p", "log_prior_shift", "prior_sigma", "lapse", "gain")
"""The joint model's parameters under every cost."""


class Cost:
    """What a response costs a person. See docs/costs-model.md.

    A subclass writes ``cost(self, target, response, ...)`` in NumPy. That may also ask for
    ``effort``, and for each parameter to which ``priors`` gives a prior. In a fit, targets and
    responses are in units of the typical target, and the effort is 1 for a response of that size
    in the most effortful condition.

    Examples
    --------
    >>> from belieflab.analysis.libraries import pm
    >>> class Lopsided(Cost):
    ...     def priors(self):
    ...         return {"ratio": pm.LogNormal.dist(0, 1)}
    ...
    ...     def cost(self, target, response, ratio):
    ...         return abs(response - target) * np.where(response > target, ratio, 1)
    >>> float(Lopsided().given(ratio=3)(1.0, 1.5))
    1.5
    """

    cost: Callable[..., Any]

    def __init__(self, settings: CostPriors | None = None) -> None:
        self._settings = settings

    def priors(self) -> dict[str, Any]:
        """Return each parameter's prior, as from ``pm.Normal.dist(0, 1)``."""
        return {}

    def given(self, **parameters: Any) -> Callable[[Any, Any], Any]:
        """Return ``cost(target, response)`` for `best_aim`. The effort is then the response."""
        return self.charged(1.0, 1.0, parameters)

    def charged(
        self, weight: Any, exponent: float, parameters: dict[str, Any]
    ) -> Callable[[Any, Any], Any]:
        """The same, where a response takes the effort ``weight * response**exponent``."""

        def cost(target: Any, response: Any) -> Any:
            effort = {"effort": weight * response**exponent} if self.charges_effort() else {}
            return self.cost(target=target, response=response, **effort, **parameters)

        return cost

    @classmethod
    def parameters(cls) -> list[str]:
        return [name for name in _arguments(cls.cost) if name not in _GIVEN]

    @classmethod
    def charges_effort(cls) -> bool:
        return "effort" in _arguments(cls.cost)


class ThesisCost(Cost):
    """β |target − response|^α + (1 − β) effort (Neupärtl 2022, section 6.2.1)."""

    def priors(self) -> dict[str, Any]:
        assert self._settings
        alpha, (low, high) = self._settings.log_alpha, self._settings.alpha_range
        exponent = _pm().LogNormal.dist(alpha.mean, alpha.sd)
        return {"alpha": _pm().Truncated.dist(exponent, low, high)} | _weight(self._settings)

    def cost(self, target: Any, response: Any, effort: Any, alpha: Any, beta: Any) -> Any:
        return beta * abs(target - response) ** alpha + (1 - beta) * effort


class QuadraticCost(Cost):
    """(target − response)²."""

    def cost(self, target: Any, response: Any) -> Any:
        return (target - response) ** 2


class AbsoluteCost(Cost):
    """|target − response|."""

    def cost(self, target: Any, response: Any) -> Any:
        return abs(target - response)


class QuadraticEffortCost(Cost):
    """β (target − response)² + (1 − β) effort²."""

    def priors(self) -> dict[str, Any]:
        return _weight(self._settings)

    def cost(self, target: Any, response: Any, effort: Any, beta: Any) -> Any:
        return beta * (target - response) ** 2 + (1 - beta) * effort**2


class AbsoluteEffortCost(Cost):
    """β |target − response| + (1 − β) effort²."""

    def priors(self) -> dict[str, Any]:
        return _weight(self._settings)

    def cost(self, target: Any, response: Any, effort: Any, beta: Any) -> Any:
        return beta * abs(target - response) + (1 - beta) * effort**2


class AsymmetricCost(Cost):
    """(target − response)², times the ratio for an overshoot."""

    def priors(self) -> dict[str, Any]:
        return {"ratio": _pm().LogNormal.dist(0, 1.5)}

    def cost(self, target: Any, response: Any, ratio: Any) -> Any:
        return (target - response) ** 2 * np.where(response > target, ratio, 1.0)


class LinexCost(Cost):
    """2 (exp(k e) − k e − 1) / k², for the error e = response − target and the steepness k."""

    def priors(self) -> dict[str, Any]:
        return {"steepness": _pm().Normal.dist(0, 2)}

    def cost(self, target: Any, response: Any, steepness: Any) -> Any:
        k = np.where(abs(steepness) < 1e-6, 1e-6, steepness)  # At 0 it is the quadratic cost.
        scaled = k * (response - target)
        return (np.expm1(scaled) - scaled) * (2 / k**2)


class InvertedGaussianCost(Cost):
    """1 − exp(−(target − response)² / 2 width²): beyond its width, all misses cost the same."""

    def priors(self) -> dict[str, Any]:
        return {"width": _pm().LogNormal.dist(-1, 1)}

    def cost(self, target: Any, response: Any, width: Any) -> Any:
        return -np.expm1((target - response) ** 2 * (-0.5 / width**2))


SHIPPED: dict[str, type[Cost]] = {
    "thesis": ThesisCost,
    "quadratic": QuadraticCost,
    "absolute": AbsoluteCost,
    "quadratic-effort": QuadraticEffortCost,
    "absolute-effort": AbsoluteEffortCost,
    "asymmetric": AsymmetricCost,
    "linex": LinexCost,
    "inverted-gaussian": InvertedGaussianCost,
}
_OWN = Plugins("cost", "costs", Cost)


def cost_function(name: str, **parameters: float) -> Callable[[Any, Any], Any]:
    """Return a cost by its name, with values for its parameters, as `best_aim` takes it.

    Parameters
    ----------
    name
        That of a shipped cost, or of a file in the study's folder ``costs``.
    **parameters
        A value for each of its parameters.

    Returns
    -------
    callable
        ``cost(target, response)``. Any effort is charged on the response.

    Examples
    --------
    >>> cost_function("quadratic-effort", beta=0.75)(1.0, 2.0)
    1.75
    """
    kind = find_cost(name)
    if sorted(parameters) != sorted(kind.parameters()):
        raise UserError(f"The cost '{name}' takes: {', '.join(kind.parameters()) or 'nothing'}.")
    return kind().given(**parameters)


def find_cost(name: str) -> type[Cost]:
    name, own = name.replace("_", "-"), _OWN.names()
    if name not in own:
        if name not in SHIPPED:
            raise UserError(f"There is no cost '{name}'. {suggest(name, [*SHIPPED, *own])}")
        return SHIPPED[name]
    if name in (*SHIPPED, "gain"):
        raise UserError(f"belieflab has a model '{name}'. Give your own another name.")
    kind = _OWN.load(name)
    lead = f"The cost '{name}' in {getfile(kind)}"
    if not hasattr(kind, "cost") or not set(_arguments(kind.cost)) >= set(_GIVEN[:2]):
        raise UserError(f"{lead} needs a method cost(self, target, response).")
    for taken in set(kind.parameters()) & set(SHARED_PARAMETERS):
        raise UserError(f"{lead} has a parameter '{taken}', as the model has. Rename yours.")
    with naming_mistakes(), np.errstate(all="ignore"):
        _rehearse(kind, lead)
    return kind


def _rehearse(kind: type[Cost], lead: str) -> None:
    """Meet a mistake in the formula here, and not deep inside a fit."""
    targets, responses = np.array([[0.7, 1.0, 1.6], [0.9, 0.6, 1.5]])

    def costs(count: int) -> Any:
        parameters = dict.fromkeys(kind.parameters(), np.full(count, 0.7))
        return kind().charged(1.0, 1.0, parameters)(targets[:count], responses[:count])

    three, two = costs(3), costs(2)
    if np.shape(three) != (3,) or not np.allclose(three[:2], two, equal_nan=True):
        raise UserError(
            f"{lead} must return one cost for each pair of target and response. Take no mean or "
            "sum: belieflab works out the expectation."
        )


@lru_cache(maxsize=64)
def _arguments(method: Callable[..., Any]) -> list[str]:
    return list(signature(method).parameters)[1:]


def _weight(settings: CostPriors | None) -> dict[str, Any]:
    assert settings
    return {"beta": _pm().Beta.dist(settings.beta.a, settings.beta.b)}


def _pm() -> Any:
    from belieflab.analysis.libraries import pm  # It is slow to load.

    return pm
