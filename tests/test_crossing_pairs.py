"""Every pair of options is refused for a reason that is pinned here, or gives the right numbers.

The pairs that run are packed into a few analyses. Each is held to the same analysis with its data prepared by hand, to
NumPy, to its saved model, and to itself saved, reopened and streamed.
"""

import json
import random
import re
from itertools import combinations

import polars as pl
import pytest
from crossing_options import OPTIONS, alternatives, done_by_hand, job_of
from crossing_reference import Reference, check_record
from studies import close, same

import betaweight as bw
from betaweight.data.execution import chunks
from betaweight.saved import dump_analysis

MEDIATORS, SHRUNK = "mediator, moderated mediator, mediator of groups", "lasso, ridge"
# Any of the first with any of the second is refused, with the phrase.
REFUSED = [
    ("require", "nothing to impute, pairwise, mean, impute", "applies only to listwise"),
    ("sampling weights", "frequency, weights", "cannot be used together"),
    ("strata", "frequency, weights", "Give a survey's weight"),
    ("strata", "bootstrap", "does not draw within strata"),
    ("hc3", "cluster, strata", "its own standard errors"),
    ("pairwise", f"compare, {MEDIATORS}", "share one sample"),
    ("pairwise", "sampling weights, hc3, cluster, cr2, strata, bootstrap, lasso", "whole cases"),
    ("pairwise", "no intercept", "not positive definite"),
    (MEDIATORS, f"remove, stepwise, subsets, tolerance, {SHRUNK}", "fitted as typed"),
    (MEDIATORS, "no intercept", "needs its intercept"),
    ("moderated mediator", "spline", "all share one coding"),
    (SHRUNK, "hc3, cr2, bootstrap, test, reliability, population SD, type 3, tukey, dunnett", "biased on purpose"),
    (SHRUNK, "tolerance", "keeps no term out"),
    ("impute", f"stepwise, subsets, bootstrap, {SHRUNK}", "cannot be pooled"),
    ("impute", "cr2", "no rule pools"),
    ("impute", "reliability, population SD", "no standard errors to pool"),
    ("moderator", "population SD", "straight-line relations"),
    ("remove", "test", "not in the final model"),
]
PHRASES = {
    frozenset((one, other)): phrase
    for ones, others, phrase in REFUSED
    for one in ones.split(", ")
    for other in others.split(", ")
}
PAIRS = [pair for pair in combinations(OPTIONS, 2) if not alternatives(*pair) and frozenset(pair) not in PHRASES]


def packed(pairs, rng):
    """Greedily, into lists of options that all go together."""
    allowed, left = set(map(frozenset, pairs)), set(map(frozenset, pairs))
    for pair in pairs:
        if frozenset(pair) not in left:
            continue
        names = list(pair)
        while True:
            free = [name for name in OPTIONS if all(frozenset((name, each)) in allowed for each in names)]
            gains = [(sum(frozenset((name, each)) in left for each in names), rng.random(), name) for name in free]
            gain, _, best = max((each for each in gains if possible([*names, each[2]])), default=(0, 0, ""))
            if not gain:
                break
            names.append(best)
        left -= set(map(frozenset, combinations(names, 2)))
        yield names


def possible(names):
    """A missing code makes something to impute."""
    names = {*names, "impute"} if {"missing code", "nothing to impute"} <= set(names) else set()
    return not any(pair <= names for pair in PHRASES)


PACKS = list(packed(PAIRS, random.Random(1)))


@pytest.fixture(autouse=True)
def few_repeats(monkeypatch):
    for name, count in {
        "analysis.stability.validation.RESAMPLES": 2,
        "analysis.stability.validation.SHUFFLES": 2,
        "analysis.stability.confounding.MOST_EXAMINED": 1,
        "analysis.stability.fragility.MOST_REMOVED": 3,
        "analysis.stability.bootstrap.DEFAULT_RESAMPLES": 100,
        "analysis.mediation.draws.RESAMPLES": 100,
        "analysis.mediation.draws.SIMULATIONS": 100,
        "fitting.imputation.impute.LEAST_IMPUTATIONS": 2,
    }.items():
        monkeypatch.setattr(f"betaweight.{name}", count)


def record_of(result):
    return json.loads(json.dumps(result.to_dict(), allow_nan=False))


def shared(record, other):
    """Without the sections that only it was asked for."""
    if isinstance(record, dict) and isinstance(other, dict):
        return {key: shared(value, other[key]) for key, value in record.items() if key in other}
    if isinstance(record, list) and isinstance(other, list):
        return [*map(shared, record, other), *record[len(other) :]]
    return record


def agree(record, other, differs=()):
    first, second = (
        {key: value for key, value in each.items() if key not in {"findings", *differs}} for each in (record, other)
    )
    same(shared(first, second), shared(second, first), 1e-7, {"checks", *differs})


@pytest.mark.parametrize("pair", PHRASES, ids=lambda pair: " and ".join(sorted(pair)))
def test_the_pairs_that_are_refused(pair):
    with pytest.raises(bw.InputError, match=PHRASES[pair]):
        job_of(pair).run(show="none")


def test_strata_without_clusters_would_do_nothing_for_shrinkage():
    with pytest.raises(bw.InputError, match="biased on purpose"):
        job_of(["lasso"]).run(strata="region")


@pytest.mark.parametrize("names", PACKS, ids=[f"{at} {names[0]}, {names[1]}" for at, names in enumerate(PACKS)])
def test_the_pairs_that_run(names, tmp_path, monkeypatch):
    job = job_of(names)
    result = job.run(show="all", predict=job.frame.head(9))[0]
    record = record_of(result)
    assert not re.search(r"\b(nan|inf)\b|\bNone\b(?!\s+[a-z])", repr(result))
    check_by_hand(names, record, tmp_path / "imputations.parquet")

    result.save_model(tmp_path / "model.json")
    numbers = "predicted", "se", "pi_low"
    close(bw.load(tmp_path / "model.json").predict(job.frame)[numbers], result.predict(job.frame)[numbers], rtol=1e-12)

    job.frame.write_parquet(tmp_path / "data.parquet")
    saved = dump_analysis(bw.Spec(job.formula, **job.options, show="none,terms,effects"), "data.parquet")
    (tmp_path / "saved.toml").write_text(saved, encoding="utf-8")
    for name, value in {"HOLD_BYTES": 0, "KEEP_BYTES": 0, "CHUNK_ROWS": 50}.items():
        monkeypatch.setattr(chunks, name, value)
    agree(record_of(bw.run(tmp_path / "saved.toml")[0]), record)


def check_by_hand(names, record, path):
    plain, differs = done_by_hand(names)
    result = plain.run(show="none,terms,effects,descriptives,characteristics")[0]
    by_hand, frame = record_of(result), plain.frame
    if by_hand.get("imputation"):  # other rows give other random numbers, so only the pooling is checked
        result.save_imputations(path)
        frame = pl.read_parquet(path).filter(pl.col("Imputation_") > 0)
    elif not record.get("imputation"):
        agree(by_hand, record, differs)
    if "mean" not in names:
        frame = frame.drop_nulls(["x1", "x3", "m"] if "mediator" in plain.options else ["x1", "x3"])
    if "pairwise" not in names:
        check_record(by_hand, Reference(frame, plain.options))


@pytest.mark.parametrize("coding", ["center", "reference"])
@pytest.mark.parametrize("other", ["moderated mediator", "mediator", "impute", "strata", "cr2", "mean", "frequency"])
def test_another_coding_moves_no_prediction_and_no_effect(coding, other):
    for model in ("moderator", "square"):
        jobs = job_of([model, other]), job_of([model, other, coding])
        first, second = (record_of(job.run(show="none,effects", predict=job.frame.head(9))[0]) for job in jobs)
        for key, fields in (("predictions", "predicted se"), ("means", "mean se"), ("mediation", "effect")):
            found = ([[row[name] for name in fields.split()] for row in each.get(key, ())] for each in (first, second))
            close(*found, rtol=1e-7)
