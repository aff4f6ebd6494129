"""The model corrected for restricted range and for measurement error, by correcting the summary."""

from collections.abc import Sequence
from math import factorial

import numpy as np
import polars as pl

from betaweight.analysis.analysis import Analysis, Section
from betaweight.analysis.frames import frame
from betaweight.core.arrays import Array, ratio
from betaweight.core.linear.solve import Solver
from betaweight.core.linear.summary import Summary, correlations
from betaweight.design.encodings import Part
from betaweight.errors import InputError, Unavailable
from betaweight.fitting.fit import Capability
from betaweight.fitting.least_squares import LeastSquares, least_squares
from betaweight.fitting.study import find_predictor
from betaweight.frozen import frozen
from betaweight.wording.messages import named

Values = Sequence[tuple[str, float]]


@frozen
class Corrected:
    """It has no standard errors: the plain formulas would be too hopeful."""

    r2: float
    coefficients: pl.DataFrame  # name, b, beta, their plain values, and the reliability that each column came to have


def correct(fit: LeastSquares, reliabilities: Values) -> Corrected:
    """Range comes first: error variance is the same in the sample and the population, while reliability is not."""
    data, solution = fit.data, fit.solution
    if not (fit.spec.reliability or fit.spec.population_sd):
        raise Unavailable(
            "There is nothing to correct for. Give " + named("reliability") + " or " + named("population_sd") + "."
        )
    index = [0, *fit.slopes, fit.design.outcome]
    parts = [fit.design.columns[column].parts for column in index]
    summary = Summary(data.summary.n, data.summary.shift[index], data.summary.gram[np.ix_(index, index)])
    observed = _unrestricted(fit, summary, parts) if data.spec.population_sd else summary
    true = _without_error(fit, observed, parts, reliabilities) if data.spec.reliability else observed
    solver = Solver(true, solution.intercept)
    fitted = solver.solve(range(1, len(index) - 1))
    if data.spec.reliability and (fitted.aliased or fitted.perfect):
        raise InputError(
            "These reliabilities are too low for these data: without that much error, the variables would correlate "
            "beyond 1. A reliability must exceed the R² of its variable on the others. Check the values.",
            "reliability",
        )
    plain, own = fit.coefficients.b, solver.cross.diagonal()
    is_slope = np.where(np.array(fitted.columns) > 0, 1.0, np.nan)
    kept = ratio(true.centred.diagonal(), observed.centred.diagonal())[fitted.columns] * is_slope
    table = {
        "name": fit.names,
        "b": fitted.b + 0 * plain,
        "beta": fitted.b * np.sqrt(own[fitted.columns] * is_slope / own[solver.outcome]),
        "plain_b": plain,
        "plain_beta": fit.effect_sizes.beta,
        "reliability": kept if data.spec.reliability else kept * np.nan,
    }
    return Corrected(fitted.r2, frame(table))


def reliabilities(analysis: Analysis) -> Values:
    """As they were given, with a scale's own in place of the word alpha or omega."""
    return [
        (typed, _own_reliability(analysis, typed, value) if isinstance(value, str) else value)
        for typed, value in analysis.spec.reliability
    ]


def _own_reliability(analysis: Analysis, typed: str, kind: str) -> float:
    name = find_predictor(typed, analysis.data.formula, "reliability")
    scales = analysis.table("scales").to_dicts() if analysis.spec.scale else []
    found: list[float | None] = [each[kind] for each in scales if each["name"] == name]
    if not found:
        raise InputError(
            f"{name} has no {kind}, as it is no scale. Give a number, or define it with " + named("scale") + ".",
            "reliability",
        )
    if found[0] is None:
        raise InputError(f"The {kind} of {name} is undefined in these cases. Give a number.", "reliability")
    return found[0]


def _named(fit: LeastSquares, option: str, given: Values, parts: list[tuple[Part, ...]]) -> dict[str, float]:
    found = {}
    for typed, value in given:
        name = find_predictor(typed, fit.design.formula, option)
        if name in fit.design.knots:
            raise InputError(named(option) + f" assumes a straight line, and {name} is a spline.", option)
        if name in fit.design.factors or (Part(name),) not in parts:
            problem = "is categorical" if name in fit.design.factors else "is not a term of the final model"
            raise InputError(named(option) + f" applies to numbers in the model, and {name} {problem}.", option)
        if not 0 < value <= (1 if option == "reliability" else np.inf):
            expected = "above 0 and at most 1" if option == "reliability" else "above 0"
            raise InputError(named(option) + f" of {name} is {value:g}, but must be {expected}.", option)
        found[name] = value
    return found


def _unrestricted(fit: LeastSquares, summary: Summary, parts: list[tuple[Part, ...]]) -> Summary:
    """Pearson and Lawley: regressions on the selection variables hold in the population too.

    Only their SDs are known there, so their correlations with each other, and all means, stay as in the sample.
    """
    sds = _named(fit, "population_sd", fit.spec.population_sd, parts)
    for column in parts:
        if sum(part.power for part in column) > 1 and (inside := sds.keys() & {part.predictor for part in column}):
            raise InputError(
                named("population_sd")
                + f" cannot correct {min(inside)}, which is in a product or power: the correction "
                "assumes straight-line relations. Drop that term, or the option.",
                "population_sd",
            )
    covariance, at = summary.covariance[1:, 1:], [parts.index((Part(name),)) - 1 for name in sds]
    selected, wanted = covariance[np.ix_(at, at)], np.array(list(sds.values()))
    slopes = np.linalg.solve(selected, covariance[at])
    widened = covariance + slopes.T @ (correlations(selected) * np.outer(wanted, wanted) - selected) @ slopes
    return Summary.from_moments(summary.n, summary.means[1:], widened, summary.weight)


def _without_error(fit: LeastSquares, summary: Summary, parts: list[tuple[Part, ...]], given: Values) -> Summary:
    """With normal error of variance v in x, the mean of any polynomial in the true x is the mean of exp(-v/2 d²/dx²)
    of it in the observed x. So a product's error, and its reliability, follow from those of its parts."""
    gram = summary.gram
    for name, reliability in _named(fit, "reliability", given, parts).items():
        place = fit.design.names.index(name)
        variance = (1 - reliability) * fit.data.summary.centred[place, place] / summary.weight
        derivative = _derivative(name, parts)
        derivative[:, 0] += derivative @ summary.shift  # from raw columns to shifted ones
        highest = max(part.power for column in parts for part in column if part.predictor == name)
        powers = [np.linalg.matrix_power(derivative, order) for order in range(highest + 1)]
        across = sum((-variance) ** i / factorial(i) * power @ gram @ power.T for i, power in enumerate(powers))
        within = sum((-variance / 2) ** i / factorial(i) * power for i, power in enumerate(powers[::2]))
        gram = np.asarray(within) @ across @ np.transpose(within)
    return Summary(summary.n, summary.shift, gram)


def _derivative(name: str, parts: list[tuple[Part, ...]]) -> Array:
    """Row j is the derivative of column j by `name`, as weights on the columns."""
    place = {frozenset(column): index for index, column in enumerate(parts)}
    matrix = np.zeros((len(parts),) * 2)
    for index, column in enumerate(parts):
        for part in (part for part in column if part.predictor == name):
            lower = frozenset(column) - {part} | ({Part(name, part.power - 1)} if part.power > 1 else set())
            if lower not in place:
                raise InputError(
                    named("reliability")
                    + f" of {name} needs every lower-order part of its products and powers in the model. "
                    "Write a*b in place of a:b.",
                    "reliability",
                )
            matrix[index, place[lower]] = part.power
    return matrix


CORRECTED = Section(
    {"corrected": lambda analysis: correct(least_squares(analysis.fit), reliabilities(analysis))},
    needs=(Capability.SUMS_OF_SQUARES,),
    eager=True,
)
