"""Options that are out of range, or that cannot go together. No option is ever ignored in silence."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from betaweight import limits
from betaweight.spec.options import SHRINKAGE, Options
from betaweight.wording.messages import Message, listed, named, phrase, setting

Conflicts = Iterator[tuple[str, Message]]
"""Each is the option at fault, and the message."""

_NEED_TESTS = ("se", "bootstrap", "test", "reliability", "population_sd", "adjust", "ss_type")
_NEED_CASES = (
    "where", "exclude_row", "by", "id", "weights", "frequency", "sampling_weights", "missing_code", "cluster",
    "bootstrap", "categorical", "reference", "ordinal", "scheduler", "missing", "imputed",
    "compute", "scale", "levels", "exclude_id", "strata", "require",
)  # fmt: skip

_STEP_LIMITS = ("p_enter", "p_remove", "f_enter", "f_remove")

# Each option that not every number suits: the test, and what it takes.
_RANGES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "level": (lambda level: 0 < level < 1, "a value between 0 and 1, such as 0.95"),
    "ss_type": (lambda kind: kind in (1, 2, 3), "1, 2 or 3"),
    "seed": (lambda seed: seed >= 0, "a number that is not negative"),
    "bootstrap": (lambda n: 100 <= n <= limits.RESAMPLES, f"from 100 to {limits.RESAMPLES:,} resamples, such as 5000"),
    "imputations": (lambda m: 2 <= m <= limits.IMPUTATIONS, f"from 2 to {limits.IMPUTATIONS:,}, such as 50"),
    "exclude_row": (lambda rows: min(rows) >= 1, "rows counted from 1"),
    "max_steps": (lambda steps: steps >= 1, "at least 1"),
    "tolerance": (lambda tolerance: 0 < tolerance < 1, "a value between 0 and 1"),
    "scale_minimum": (lambda share: 0 <= share <= 1, "a share of the items, from 0 to 1, such as 0.8"),
    "mix": (lambda mix: 0 < mix < 1, "a value between 0, which would be ridge, and 1, which would be the lasso"),
    **dict.fromkeys(_STEP_LIMITS[:2], (lambda p: 0 < p <= 1, "a probability above 0, such as 0.05")),
    **dict.fromkeys(_STEP_LIMITS[2:], (lambda f: f > 0, "a number above 0")),
}

# Options that would do nothing alone: what they apply to, whether a Spec has that, and what would bring it.
_DEPENDENT: tuple[tuple[tuple[str, ...], str, Callable[[Options], object], Message], ...] = (
    (("percentile",), "the bootstrap", lambda spec: spec.bootstrap, named("bootstrap")),
    (("predict_reading",), "a file of new cases", lambda spec: spec.predict, named("predict")),
    (("scale_minimum", "scale_range"), "scales", lambda spec: spec.scale, named("scale")),
    (("exclude_id",), "cases with labels", lambda spec: spec.id, named("id")),
    (("criterion",), "a search", lambda spec: spec.searches, setting(method="stepwise")),
    (_STEP_LIMITS, "stepping by p", lambda spec: _steps_by_p(spec), setting(method="stepwise", criterion=None)),
    (("max_steps", "reconsider"), "stepping", lambda spec: spec.steps, setting(method="stepwise")),
    (("penalty",), "shrinkage", lambda spec: spec.penalised, setting(method="lasso")),
    (("mix",), "the elastic net", lambda spec: spec.methods[-1] == "elastic-net", setting(method="elastic-net")),
    (("focus_coding",), "mediation", lambda spec: spec.mediator, named("mediator")),
    (("imputations", "auxiliary"), "imputing", lambda spec: spec.missing == "impute", setting(missing="impute")),
    (("lone_clusters",), "a survey's strata", lambda spec: spec.strata, named("strata")),
    (("require",), "listwise deletion", lambda spec: spec.missing == "listwise", setting(missing="listwise")),
)


def conflicts(spec: Options) -> Conflicts:
    for rules in (_declared, _selection, _shrinkage, _mediation, _weights, _survey, _errors, _matrix):
        yield from rules(spec)


def _declared(spec: Options) -> Conflicts:
    given = spec.changed()
    for name, (suits, expected) in _RANGES.items():
        if name in given and not suits(given[name]):
            yield name, named(name) + f" takes {expected}."
    for names, what, has_it, remedy in _DEPENDENT:
        for name in (name for name in names if name in given and not has_it(spec)):
            yield name, named(name) + f" applies only to {what}. Add " + remedy + ", or drop it."


def _steps_by_p(spec: Options) -> bool:
    return spec.steps and spec.criterion in (None, "p")


def _selection(spec: Options) -> Conflicts:
    if spec.methods[0] == "remove":
        yield "method", phrase("The first block has nothing to remove. Add a block with {then}.")
    if spec.criterion == "p" and "subsets" in spec.methods:
        yield (
            "criterion",
            "Best subsets cannot be chosen by p. Use " + setting(criterion="bic") + ", aic, cp or adj-r2.",
        )
    enter, remove = spec.f_limits or (-spec.p_enter, -spec.p_remove)
    if "stepwise" in spec.methods and _steps_by_p(spec) and enter < remove:
        problem = "The limit to enter is looser than the limit to remove, so a term could enter and leave for ever. "
        remedy = phrase("Keep {p_remove} at or above {p_enter}, and {f_remove} at or below {f_enter}.")
        yield "p_remove", problem + remedy


def _shrinkage(spec: Options) -> Conflicts:
    if set(spec.methods[:-1]) & set(SHRINKAGE) or (spec.penalised and set(spec.methods[:-1]) - {"enter"}):
        yield "method", phrase("Only the last block can be shrunk, after blocks that are entered. Change {method}.")
    if spec.fixed_penalty is not None and not 0 < spec.fixed_penalty < math.inf:
        yield "penalty", phrase("{penalty} takes a number above 0, min or 1se, but got {:.40}.", spec.penalty)
    if not spec.penalised:
        return
    if spec.fixed_penalty is None and (spec.matrix or spec.missing == "pairwise"):
        problem = "Cross-validation needs whole cases, and here there are only correlations."
        yield "penalty", phrase("{} Give a number with {penalty}.", problem)
    if spec.tolerance:
        yield "tolerance", phrase("Shrinkage keeps no term out for its overlap with others. Drop {tolerance}.")
    for name in filter(spec.has, _NEED_TESTS if spec.cluster else (*_NEED_TESTS, "strata")):  # folds use clusters
        problem = "A shrunken coefficient is biased on purpose, so it has no standard error, test or correction."
        yield (
            name,
            phrase("{} Drop {}, or use {}.", problem, named(name), setting(method="enter", penalty=None, mix=None)),
        )


def _mediation(spec: Options) -> Conflicts:
    if not spec.mediator:
        return
    if not spec.focus:
        yield "focus", phrase("A mediator carries the effect of one predictor. Name that with {focus}.")
    for name in filter(spec.has, ("method", "tolerance")):
        if name == "tolerance" or set(spec.methods) != {"enter"}:
            yield name, phrase("The paths of a mediation model are all fitted as typed. Drop {}.", named(name))
    if spec.missing == "pairwise":
        problem = "All the equations of a mediation model share one sample, which pairwise deletion does not give."
        yield "missing", phrase("{} Use {}.", problem, setting(missing="listwise"))


def _weights(spec: Options) -> Conflicts:
    weights = list(filter(spec.has, ("sampling_weights", "weights", "frequency", "unweighted")))
    if len(weights) > 1 and weights != ["weights", "frequency"]:
        yield weights[0], listed(map(named, weights)) + " cannot be used together. Choose one."


def _survey(spec: Options) -> Conflicts:
    if not spec.strata:
        return
    if spec.se:
        yield "se", phrase("A survey's design brings its own standard errors. Drop {se} or {strata}.")
    for name in filter(spec.has, ("weights", "frequency")):
        yield name, phrase("Give a survey's weight with {sampling_weights}, in place of {}.", named(name))
    if spec.bootstrap:
        yield "bootstrap", phrase("The bootstrap does not draw within strata. Drop {bootstrap} or {strata}.")


def _errors(spec: Options) -> Conflicts:
    if spec.cluster and spec.se not in (None, "cr2"):
        yield "se", phrase("{cluster} brings its own standard errors. Drop {se} or {cluster}.")
    if spec.se == "cr2" and not spec.cluster:
        yield "se", phrase("CR2 standard errors need {cluster}. Without clusters they are {}.", setting(se="hc2"))
    if spec.sampling_weights and spec.se == "classical":
        yield (
            "se",
            phrase("Sampling weights need robust standard errors. Drop {se}, or use {weights} for classical ones."),
        )
    if spec.missing == "pairwise" and (spec.se_kind != "classical" or spec.bootstrap):
        problem = "Robust standard errors and the bootstrap need whole cases, which pairwise deletion does not have."
        yield "missing", phrase("{} Use {}.", problem, setting(missing="listwise"))


def _matrix(spec: Options) -> Conflicts:
    if spec.matrix:
        for name in (*filter(spec.has, _NEED_CASES), *(["se"] if spec.se_kind.startswith("hc") else [])):
            remedy = phrase("Drop {}, or open the cases without {matrix}.", named(name))
            yield name, "A table of correlations has no cases. " + remedy
