"""Planning a study: the cases, the power or the smallest detectable effect of the F test of R² or ΔR²."""

import math
from bisect import bisect_left
from contextlib import suppress
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np
from scipy.special import betainc, betaincc, betainccinv, betaincinv, gammaln, xlogy

from betaweight import limits
from betaweight.core.arrays import Array
from betaweight.core.distributions import riley
from betaweight.core.distributions.roots import rising_root
from betaweight.errors import InputError
from betaweight.frozen import frozen
from betaweight.wording.messages import listed, named, phrase


@dataclass(frozen=True, repr=False)
class Power:
    """A study's plan. `power` is what `n` cases reach, which can be a little more than was asked for.

    `r2` is f²/(1 + f²): the model's R² when all predictors are tested, else the partial R² of those that are.
    `rules` holds the cases that each rule of thumb asks for, and `prediction` those that each of Riley's criteria
    asks of a prediction model with this R². It is empty unless all the predictors are tested.
    """

    n: int
    power: float
    f2: float
    r2: float
    predictors: int
    tested: int
    alpha: float
    solved: Literal["n", "power", "f2", "prediction"]
    rules: tuple[tuple[str, int], ...]
    prediction: tuple[tuple[str, int], ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {
            key: [{"name": name, "n": n} for name, n in getattr(self, key)] for key in ("rules", "prediction")
        }

    def __repr__(self) -> str:
        return (
            f"Power(n={self.n}, power={self.power:.4g}, f2={self.f2:.4g}, predictors={self.predictors}, "
            f"tested={self.tested}, alpha={self.alpha:g}, solved={self.solved!r})"
        )


def power(
    predictors: int,
    *,
    tested: int | None = None,
    f2: float | None = None,
    r2: float | None = None,
    r2_change: float | None = None,
    n: int | None = None,
    power: float | None = None,
    alpha: float = 0.05,
    prediction: bool = False,
    mean: float | None = None,
    sd: float | None = None,
) -> Power:
    """Given two of the effect, the number of cases `n` and the `power`, find the third.

    The test is of `tested` of the model's `predictors` (all, by default), where a factor counts once for each dummy.
    Give the effect as Cohen's `f2`, as the model's `r2`, or as `r2_change` together with the full model's `r2`.
    As in G*Power, the noncentrality is f²·n.

    With `prediction`, `n` is what a prediction model needs by Riley's criteria, given the adjusted `r2` that is
    expected. The outcome's `mean` and `sd` add the criterion for the intercept.
    """
    predictors = _count(predictors, "predictors", limits.PLANNED_PREDICTORS)
    tested = predictors if tested is None else _count(tested, "tested", limits.PLANNED_PREDICTORS)
    if tested > predictors:
        raise _refusal(
            "tested",
            "{tested} is {}, but {predictors} is only {}. Count the tested ones in {predictors} too.",
            tested,
            predictors,
        )
    alpha = _alpha(alpha)
    effect = "f2" if f2 is not None else "r2" if r2_change is None else "r2_change"
    f2 = _effect(f2, r2, r2_change, predictors, tested)
    n = None if n is None else _cases(n, predictors)
    power = None if power is None else _target(power, alpha)

    test = _FTest(predictors, tested, alpha)
    solved: Literal["n", "power", "f2", "prediction"]
    outcome = _outcome(mean, sd)
    if prediction:
        needs = _riley(predictors, f2, outcome) if f2 and tested == predictors else ()
        if not needs or f2 is None or n is not None or power is not None:
            words = "{prediction} works out the cases from {predictors} and an {r2} above 0. Give just those."
            raise _refusal("prediction", words)
        solved, n = "prediction", max(each for _, each in needs)
    elif f2 is not None and n is not None and power is None:
        solved = "power"
    elif f2 is not None and n is None and power is not None:
        solved, n = "n", test.least_cases(f2, power, effect)
    elif f2 is None and n is not None and power is not None:
        solved, f2 = "f2", test.least_effect(n, power)
    else:
        given = [named(name) for name, value in [(effect, f2), ("n", n), ("power", power)] if value is not None]
        found = "none" if not given else "only " + given[0] if len(given) == 1 else listed(given)
        raise _refusal(
            None,
            "Give two of an effect ({f2} or {r2}), {n} and {power}, and the third is worked out. You gave {}.",
            found,
        )
    needs = _riley(predictors, f2, outcome) if tested == predictors else ()
    reached = power if solved == "f2" and power else test.power(f2, n)
    return Power(n, reached, f2, f2 / (1 + f2), predictors, tested, alpha, solved, _rules(predictors), needs)


def _outcome(mean: float | None, sd: float | None) -> tuple[float, float] | None:
    if mean is None and sd is None:
        return None
    if mean is None or sd is None or not 1e-6 < _number(sd, "sd") / (abs(_number(mean, "mean")) or np.nan) < 1e4:
        raise _refusal("sd", "Give both the outcome's {mean}, well away from 0, and its {sd}, above 0.")
    return mean, sd


def _riley(k: int, f2: float, outcome: tuple[float, float] | None) -> tuple[tuple[str, int], ...]:
    r2 = f2 / (1 + f2)
    if not 1e-6 < r2 < 1 - 1e-9:
        return ()
    criteria = {
        "Slopes need shrinking by 10% at most": riley.little_shrinkage(k, r2),
        "R² is optimistic by .05 at most": riley.little_optimism(k, r2),
        "The residual SD is known to 10%": riley.precise_sd(k),
    }
    if outcome:
        criteria["The mean outcome is known to 10%"] = riley.precise_mean(k, r2, *outcome)
    return tuple(criteria.items())


def _rules(k: int) -> tuple[tuple[str, int], ...]:
    return (
        ("10 cases per predictor", 10 * k),
        ("15 cases per predictor", 15 * k),
        ("Green's 50 + 8k, to test R²", 50 + 8 * k),
        ("Green's 104 + k, to test one predictor", 104 + k),
        ("50 cases per candidate, for stepwise", 50 * k),
    )


@frozen
class _FTest:
    predictors: int
    tested: int
    alpha: float

    def power(self, f2: float, n: int) -> float:
        """The noncentral F's tail, as a Poisson mixture of beta tails. SciPy's own fails at a large noncentrality."""
        a, b = self.tested / 2, (n - self.predictors - 1) / 2
        mean = min(f2 * n / 2, 1e100)
        sd = math.sqrt(mean)
        # The terms change smoothly, so where there are many, an evenly spaced few give the same average.
        stride = max(sd // 4, 1)
        j = max((mean - 10 * sd) // 1, 0) + stride * np.arange((20 * sd + 40) // stride)
        log_weights = _log_poisson(j, mean)
        weights = np.exp(log_weights - log_weights.max())
        # Work with the critical partial R² or with 1 minus it, whichever is small and so keeps its digits.
        critical = betainccinv(a, b, self.alpha)
        tails = betaincc(a + j, b, critical) if critical < 0.5 else betainc(b, a + j, betaincinv(b, a, self.alpha))
        return float(np.sum(weights * tails) / np.sum(weights))

    def least_cases(self, f2: float, target: float, effect: str) -> int:
        low = high = self.predictors + 2
        while self.power(f2, high) < target:
            if high == limits.PLANNED_CASES:
                raise _refusal(
                    effect,
                    "The effect in {} (f² = {:g}) is too small: even {:,} cases would not reach {power} {:g}. "
                    "Give the smallest effect that would matter.",
                    named(effect),
                    f2,
                    high,
                    target,
                )
            low, high = high + 1, min(2 * high, limits.PLANNED_CASES)
        return low + bisect_left(range(low, high), target, key=lambda n: self.power(f2, n))

    def least_effect(self, n: int, target: float) -> float:
        def surplus(log_f2: float) -> float:
            return self.power(math.exp(log_f2), n) - target

        return math.exp(rising_root(surplus, math.log(10 / n), 1.0, -200.0, 200.0, 1e-13))


def _log_poisson(j: Array, mean: float) -> Array:
    """Up to a constant. For a large mean it is Stirling's series, as the plain terms would cancel to noise."""
    if mean < 1e4:
        return np.asarray(xlogy(j, mean) - gammaln(j + 1))
    return np.asarray(j - mean - (j + 0.5) * np.log1p((j - mean) / mean) - 1 / (12 * j))


def _effect(f2: float | None, r2: float | None, r2_change: float | None, predictors: int, tested: int) -> float | None:
    """Cohen's f², from whichever form the effect was given in."""
    if f2 is not None:
        if r2 is not None or r2_change is not None:
            other = named("r2" if r2_change is None else "r2_change")
            raise _refusal("f2", "{f2} and {} both give the effect. Leave one out.", other)
        if (f2 := _number(f2, "f2")) < 0:
            raise _refusal("f2", "{f2} is {:g}, but cannot be negative. Cohen's medium effect is 0.15.", f2)
        return f2
    if r2 is None:
        if r2_change is not None:
            raise _refusal("r2", "{r2_change} needs {r2} as well: the R² of the model with all the predictors.")
        return None
    r2 = _proportion(r2, "r2", "0.13", zero=True)
    if r2_change is None:
        if tested < predictors:
            raise _refusal(
                "r2_change",
                "{r2} is the R² of all {} predictors, but {tested} is {}. Give what the tested ones add as "
                "{r2_change} too, or use {f2}.",
                predictors,
                tested,
            )
        return r2 / (1 - r2)
    r2_change = _proportion(r2_change, "r2_change", "0.05", zero=True)
    if r2_change > r2:
        raise _refusal(
            "r2_change",
            "{r2_change} is {:g}, more than {r2} ({:g}). Give as {r2} the R² of the full model, with the tested"
            " predictors in it.",
            r2_change,
            r2,
        )
    if tested == predictors and r2_change < r2:
        raise _refusal(
            "tested",
            "{r2_change} is less than {r2}, so only some of the predictors are tested. Say how many with "
            "{tested}, and count them all in {predictors}.",
        )
    return r2_change / (1 - r2)


def _cases(value: int, predictors: int) -> int:
    n = _count(value, "n", limits.PLANNED_CASES)
    if n < predictors + 2:
        raise _refusal(
            "n", "{n} is {}, but with {predictors} {} it must be at least {}.", n, predictors, predictors + 2
        )
    return n


def _alpha(value: float) -> float:
    alpha = _proportion(value, "alpha", "0.05")
    if alpha < limits.SMALLEST_ALPHA:
        raise _refusal("alpha", "{alpha} is {:g}, but must be at least {:g}.", alpha, limits.SMALLEST_ALPHA)
    return alpha


def _target(value: float, alpha: float) -> float:
    target = _proportion(value, "power", "0.8")
    if target <= alpha:
        raise _refusal(
            "power",
            "{power} is {:g}, but must be above {alpha} ({:g}), which is the power with no effect at all.",
            target,
            alpha,
        )
    return target


def _proportion(value: float, option: str, example: str, zero: bool = False) -> float:
    number = _number(value, option)
    if not (0 < number < 1 or (zero and number == 0)):
        least = "at least 0" if zero else "above 0"
        hint = f"For {number:g}%, write {number / 100:g}." if 1 < number < 100 else f"An example is {example}."
        raise _refusal(option, "{} is {:g}, but must be {} and below 1. {}", named(option), number, least, hint)
    return number


def _count(value: int, option: str, most: int) -> int:
    number = _number(value, option)
    if not number.is_integer() or not 1 <= number <= most:
        raise _refusal(option, "{} is {}, but must be a whole number from 1 to {:,}.", named(option), value, most)
    return int(number)


def _number(value: object, option: str) -> float:
    if isinstance(value, Real) and not isinstance(value, bool):
        with suppress(OverflowError):
            if math.isfinite(number := float(value)):
                return number
    raise _refusal(option, "{} is {}, but must be a finite number.", named(option), repr(value))


def _refusal(option: str | None, template: str, *values: object) -> InputError:
    return InputError(phrase(template, *values), option)
