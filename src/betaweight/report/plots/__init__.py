"""The plots of an analysis. Listing them is cheap: Matplotlib is imported, and cases are read, only to draw one."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from betaweight.analysis.analysis import Analysis
from betaweight.analysis.diagnostics import plot_lines
from betaweight.errors import InputError
from betaweight.report.context import Context
from betaweight.report.document import Figure, join
from betaweight.report.plots import (
    calibration,
    confounding,
    effects,
    estimates,
    focus,
    forest,
    grids,
    imputation,
    mediation,
    normality,
    residuals,
    search,
    shares,
    shrinkage,
)
from betaweight.report.plots.readings import largest
from betaweight.report.plots.sheet import with_banner
from betaweight.report.writers.figures import drawing
from betaweight.wording.messages import Words, named, setting
from betaweight.wording.words import listing

MOST_OF_A_KIND = 12
_OF_CASES = ("descriptives", "checks", "flagged")  # the entries whose plots draw cases
_RESIDUALS = "the cases, and a fit that is not perfect"
_SLOPES = f"a predictor, {_RESIDUALS}"


class Kind(NamedTuple):
    """`make` yields its figures where they apply, and may yield those of other kinds too."""

    make: Callable[[Context], Iterable[Figure]]
    after: str  # the key of the entry that it follows in a report
    needs: Words  # told to someone who asks for it in vain


# In the order of a report.
KINDS = {
    "focus": Kind(focus.figures, "focus", named("focus") + ", and a fit that has tests"),
    "imputed": Kind(imputation.figures, "imputed_values", "imputed values, and the original cases"),
    "chains": Kind(imputation.figures, "imputed_values", setting(missing="impute") + ", and missing values"),
    "scatterplot_matrix": Kind(grids.matrix_figures, "descriptives", "the cases, and a numeric predictor"),
    "coefficients": Kind(estimates.coefficient_figures, "coefficients", "a predictor"),
    "penalty_path": Kind(shrinkage.figures, "shrinkage", "ridge, lasso or elastic net"),
    "penalty_curve": Kind(shrinkage.figures, "shrinkage", "a penalty that cross-validation chose"),
    "curve": Kind(effects.spline_figures, "curves", "a spline, such as spline(x)"),
    "calibration": Kind(
        calibration.figures, "accuracy", "new cases that hold the outcome, or " + setting(show="validation")
    ),
    "forest": Kind(forest.block_figures, "models", "two blocks or more"),
    "paths": Kind(mediation.figures, "mediation", "a mediator, and few enough arrows to draw"),
    "indirect_effect": Kind(mediation.figures, "mediation", "a mediator, and a moderator of its path"),
    "importance": Kind(shares.figures, "importance", "two terms or more"),
    "shared_variance": Kind(shares.figures, "commonality", "two terms or more"),
    "means": Kind(estimates.mean_figures, "means", "a categorical predictor"),
    "interaction": Kind(effects.figures, "interactions", "a product such as a:b, or a square such as x^2"),
    "johnson_neyman": Kind(
        effects.figures, "interactions", "a product with a numeric moderator, and a fit that is not perfect"
    ),
    "selection_path": Kind(search.figures, "path", "a forward, backward or stepwise search that took a step"),
    "subsets": Kind(search.figures, "subsets", setting(method="subsets")),
    "residuals": Kind(residuals.figures, "checks", _SLOPES),
    "studentized": Kind(
        residuals.figures, "checks", f"predictions that vary, two residual degrees of freedom, {_RESIDUALS}"
    ),
    "scale_location": Kind(residuals.figures, "checks", _SLOPES),
    "histogram": Kind(normality.figures, "checks", _RESIDUALS),
    "pp": Kind(normality.figures, "checks", _RESIDUALS),
    "qq": Kind(normality.figures, "checks", _RESIDUALS),
    "mediator_residuals": Kind(mediation.figures, "equation_checks", "a mediator, and the cases"),
    "influence": Kind(residuals.figures, "flagged", _SLOPES),
    "added_variable": Kind(grids.added_figures, "flagged", _SLOPES),
    "confounding": Kind(confounding.figures, "confounding", "a least-squares fit, and " + named("focus")),
}


def figures(analysis: Analysis, paper: bool = False) -> dict[str, Figure]:
    """Those that apply, in the order of a report. A kind that can occur several times is named as in "means:site".

    Of a kind with more than `MOST_OF_A_KIND`, the rest can be had from `figure`.
    """
    if analysis.error:
        return {}
    context = Context(analysis, paper=paper)
    return {each.name: each for found in _by_kind(context).values() for each in _strongest(context, found)}


def figure(analysis: Analysis, name: str) -> Figure:
    """One plot by name. A bare kind means the first of it, and "added_variable:NAME" is one predictor's plot."""
    context = Context(analysis)
    kinds = _by_kind(context)
    known = {each.name: each for found in kinds.values() for each in found}
    if name in known:
        return known[name]
    kind, _, rest = name.partition(":")
    kind = kind.strip().lower().replace("-", "_")
    if kind == "added_variable" and rest and kind in known:
        return grids.added_variable(context, rest)
    for each in kinds.get(kind, ()):
        if not rest or _parts(rest) == _parts(each.name.partition(":")[2]):
            return each
    if kinds.get(kind) == []:
        problem = f"This analysis has no plot '{name}', which needs " + KINDS[kind].needs + "."
    else:
        problem = f"There is no plot named '{name}'."
    raise InputError(problem + f" Choose from {listing(known, 'or', 40)}." if known else problem)


def _by_kind(context: Context) -> dict[str, list[Figure]]:
    kinds: dict[str, list[Figure]] = {kind: [] for kind in KINDS}
    makers = dict.fromkeys(kind.make for kind in KINDS.values())
    for made in (each for make in makers for each in make(context)):
        kind, each = made.name.partition(":")[0], _in_group(context, made) if context.group else made
        noted = context.imputations and KINDS[kind].after in _OF_CASES
        kinds[kind].append(replace(each, reading=join(" ", [each.reading, context.examined_note])) if noted else each)
    return kinds


def _in_group(context: Context, found: Figure) -> Figure:
    """The picture names its group too, as it may be saved with no title."""

    def draw() -> Any:
        with drawing():
            return with_banner(found.draw(), context.group)

    return replace(found, title=context.in_group(found.title), draw=draw)


def _strongest(context: Context, found: list[Figure]) -> list[Figure]:
    if len(found) <= MOST_OF_A_KIND:
        return found
    unique = {_parts(term): share for term, share, _ in plot_lines.unique_and_shared(context.fit).iter_rows()}
    shares = [unique.get(_parts(each.name.partition(":")[2]), 0) for each in found]
    first, *others = (found[at] for at in largest(shares, MOST_OF_A_KIND))
    note = f"Of {len(found):,} such plots, only the {MOST_OF_A_KIND} whose terms add most to the fit are shown."
    return [replace(first, reading=join(" ", [first.reading, note])), *others]


def _parts(names: str) -> tuple[str, ...]:
    """So that a product can be named in any order."""
    return tuple(sorted(name.strip().casefold() for name in names.split(":")))
