"""Whatever the options in use, each remedy that a finding offers gives a valid Spec, and one that can be fitted."""

from contextlib import nullcontext
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import betaweight as bw
from betaweight.analysis.finding import TITLES
from betaweight.api import analyse
from betaweight.core.imputation.chains import Chains
from betaweight.data import Table
from betaweight.data.source import Variable
from betaweight.spec import Spec


def troubled():
    """Simulated, with as many things wrong as will fit in one table."""
    random, n = np.random.default_rng(3), 120
    x, z = random.normal(size=(2, n))
    y = np.exp(x + random.normal(size=n) * 0.6) - 0.5
    y[5] = 60
    return pl.DataFrame(
        {
            "y": y,
            "passed": (y > 0.5) * 1.0,
            "x": x,
            "twin": x + random.normal(size=n) * 0.03,
            "gappy": np.where(np.arange(n) % 6 == 1, np.nan, z),
            "age": np.where(np.arange(n) % 40 == 3, 999, random.integers(20, 60, n)),
            "region": random.integers(1, 5, n),
            "arm": ["a"] * 3 + ["b", "c", "c"] * 39,
            "subject": np.arange(n) // 2,
            "school": np.arange(n) % 8,
            "stratum": np.arange(n) % 2,
            "w": random.uniform(0.5, 2.5, n),
            "p": random.uniform(0.5, 2.5, n),
        }
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"missing": "pairwise"},
        {"missing": "mean"},
        {"missing": "impute", "imputations": 2},
        {"frequency": "w"},
        {"frequency": "w", "weights": "p"},
        {"frequency": "w", "se": "classical"},
        {"frequency": "w", "missing": "pairwise"},
        {"sampling_weights": "w", "strata": "stratum"},
        {"cluster": "school"},
        {"cluster": "school", "missing": "impute", "imputations": 2},
        {"se": "hc3", "id": "subject"},
        {"missing": "pairwise", "id": "subject"},
        {"method": "stepwise"},
        {"method": "ridge", "penalty": "0.1"},
        {"focus": "x", "mediator": "p", "bootstrap": 100},
        {"by": "stratum"},
    ],
    ids=str,
)
def test_every_remedy_works(options):
    data, tried = troubled(), 0
    for formula in ("y ~ x + gappy + age + region + arm", "passed ~ x + twin + gappy"):
        spec = Spec(formula, **options)
        remedies = {remedy for result in analyse(data, spec) for each in result.findings for remedy in each.remedies}
        for remedy in remedies:
            assert not analyse(data, spec.remedied(remedy))[0].error
        tried += len(remedies)
    assert tried


# Simulated: a to e are independent and standard normal.
a, b, c, d, e, row = map(pl.col, (*"abcde", "row"))
BASE = pl.DataFrame(np.random.default_rng(4).normal(size=(120, 5)), list("abcde")).with_row_index("row")
BASE = BASE.with_columns(row.cast(int), y=a + b + e, g=pl.Series(["p", "q", "r"] * 40))
AB, IMPUTE = "y ~ a + b", {"missing": "impute", "imputations": 2}
DEGREES = {1.0: "Low", 2.0: "Medium", 3.0: "High"}


def where(condition, value, otherwise):
    return pl.when(condition).then(value).otherwise(otherwise)


def changed(**columns):
    return BASE.with_columns(**columns)


def weighted(weights):
    return Table(changed(w=weights), weight="w")


# Each has the codes that it must raise, the data, the formula and the options.
CASES = [
    ("group_failed", BASE, AB, {"by": "g", "where": 'g != "r" or row < 4'}),
    ("perfect_fit", changed(y=a + b), AB, {}),
    ("suspicious_code", changed(a=where(row < 2, 999, a)), AB, {}),
    ("item_reversed", changed(p=a + b / 2, q=a + c / 2, r=d / 2 - a), "y ~ s", {"scale": {"s": "p, q, r"}}),
    ("low_reliability", changed(p=a + c, q=a + 2 * d), "y ~ s", {"scale": {"s": "p, q"}}),
    ("item_repeated", changed(p=a + b, q=a + b, r=a + c), "y ~ s", {"scale": {"s": "p, q, r"}}),
    ("nominal_as_number", changed(region=row % 4), "y ~ a + region", {}),
    ("aliased", changed(c=a + b), "y ~ a + b + c", {}),
    ("binary_outcome", changed(y=(a + e > 0) * 1), AB, {}),
    ("selection_optimism cases_per_candidate", BASE, "y ~ a + b + c + d", {"method": "forward"}),
    ("shrunken", BASE, AB, {"method": "ridge", "penalty": "0.1"}),
    ("small_sample", BASE[:9], AB, {}),
    ("repeated_cases", changed(who=row // 2), AB, {"id": "who"}),
    ("influential not_robust", changed(a=where(row == 7, 25, a)), AB, {"show": ["checks", "robustness"]}),
    ("outlier", changed(y=where(row == 7, 12, a + e)), AB, {}),
    ("missed_interaction", changed(y=a * b + e), AB, {}),
    ("nonlinearity", changed(y=a * a + e), AB, {}),
    ("mediator_interaction", changed(y=a * b + e), AB, {"focus": "a", "mediator": "b", "bootstrap": 100}),
    ("autocorrelation", changed(y=a + e + 2 * (row / 9).sin()), AB, {}),
    ("unequal_variance", changed(y=a + e * (0.7 * b).exp()), AB, {}),
    ("missing_main_effect", BASE, "y ~ a + a:b", {}),
    ("collinearity no_unique_contribution", changed(c=a + c / 100), "y ~ a + c", {}),
    ("floor_ceiling", changed(y=(a + e).clip(0)), AB, {}),
    ("non_normal skewed_outcome", changed(y=e.exp() + 9 + a / 9), AB, {}),
    ("cases_lost", changed(a=where(row % 3 > 0, a, None)), AB, {}),
    ("much_imputed", changed(a=where(row % 6 == 0, a, None)), AB, IMPUTE | {"imputations": 5}),
    ("few_imputations", changed(a=where(row % 2 > 0, a, None), y=a / 3 + e), AB, IMPUTE),
    (
        "auxiliary_unused",
        changed(a=(gappy := where(row % 3 > 0, a, None)), c=gappy * 2),
        AB,
        IMPUTE | {"auxiliary": "c"},
    ),
    ("chains_unsettled", changed(a=gappy), AB, IMPUTE),
    ("mean_substitution", changed(a=gappy), AB, {"missing": "mean"}),
    ("pairwise_deletion", changed(a=gappy), AB, {"missing": "pairwise"}),
    ("fractional_frequencies", changed(w=c.exp()), AB, {"frequency": "w"}),
    ("few_clusters", changed(school=row % 8), AB, {"cluster": "school"}),
    ("miscalibrated extrapolation", BASE, AB, {"predict": changed(a=3 * a)}),
    ("lone_case lost_resamples", changed(c=(row == 3) * 1), "y ~ a + c", {"bootstrap": 100}),
    ("fragile", changed(a=where(row < 2, 9, a), y=where(row < 2, 9, e)), AB, {"show": "sensitivity"}),
    ("suppression", changed(c=a + d / 2, y=d + e), "y ~ a + c", {}),
    ("multivariate_power", changed(c=a + d / 20, y=a - (a + d / 20) + e / 20), "y ~ a + c", {}),
    ("null_washout", changed(y=e + a * 0.2), "y ~ a + b + c + d + g", {}),
    ("trivial_block", changed(y=20 * a + b + e), "y ~ a", {"then": "b"}),
    ("reference_group", changed(g=where(row < 3, pl.lit("a few"), "g")), "y ~ a + g", {}),
    ("answers_in_words", changed(g=pl.Series(["Never", "Sometimes", "Always"] * 40)), "y ~ a + g", {}),
    ("levels_merged", changed(g=pl.Series(["North", "north"] + ["North", "South"] * 59)), "y ~ a + g", {}),
    (
        "labelled_as_categories",
        Table(changed(f=row % 3 + 1.0), {"f": Variable("f", value_labels=DEGREES)}),
        "y ~ f",
        {},
    ),
    ("file_weight", weighted(c.exp()), AB, {}),
    ("file_weight", weighted(row + 100), AB, {}),
    ("survey_weight", changed(survey_weight=c.exp()), AB, {"weights": "survey_weight"}),
    ("unchecked", BASE, AB, {"show": "none"}),
    ("undefined", BASE, "y ~ g", {"frequency": "row"}),
    ("unavailable", changed(f=row // 2)[:30], "y ~ a + factor(f)", {"bootstrap": 100}),
    ("reading", changed(g=where(row == 0, pl.lit("P"), "g")), "y ~ a + g", {"categorical": "g"}),
]


@pytest.mark.parametrize(("codes", "data", "formula", "options"), CASES, ids=[each[0] for each in CASES])
def test_the_remedies_of_each_finding_work(codes, data, formula, options, monkeypatch):
    if codes == "chains_unsettled":  # chains on so small a table do not drift
        monkeypatch.setattr(Chains, "settled", np.array([False]))
    results = analyse(data, formula, **options)
    found = [(result, each) for result in results for each in result.findings if each.code in codes.split()]
    assert {each.code for _, each in found} == set(codes.split())
    for result, finding in found:
        specs = [result.spec.remedied(remedy) for remedy in finding.remedies]
        specs += [Spec.of(result.spec, then=term) for term in finding.terms if "spline" not in term]
        for spec in specs:
            assert not analyse(data, spec)[0].error


def test_those_are_all_the_findings_of_a_model():
    """The others are about syntax, which has no Spec for a remedy to change."""
    package = Path(bw.__file__).parent
    files = [path for part in ("analysis", "data") for path in (package / part).rglob("*.py") if path.stem != "finding"]
    source = "".join(path.read_text(encoding="utf-8") for path in files)
    assert {code for code in TITLES if f'"{code}"' in source} == {code for each in CASES for code in each[0].split()}


def test_a_remedy_brings_what_it_needs_or_says_what_is_in_its_way():
    def message(code, formula, **options):
        return next(each.message for each in analyse(troubled(), formula, **options)[0].findings if each.code == code)

    assert 'se="hc3", missing="listwise"' in message("binary_outcome", "passed ~ x + gappy", missing="pairwise")
    assert "`bootstrap` (not possible with `strata`)" in message("skewed_outcome", "y ~ x", strata="stratum")


@pytest.mark.parametrize(
    ("columns", "formula", "mediator", "term", "offered"),
    [
        ({"y": b * b + e}, AB, "b", "b^2", False),
        ({"y": a * a + e}, AB, "b", "a^2", True),
        ({"y": a * a + e}, "y ~ a * b", "b", "a^2", False),  # natural effects need a straight focus
        ({"b": a * a + b}, "y ~ a * b", "b", "a^2", False),
        ({"b": a * a + b}, AB, "b", "a^2", True),
        ({"y": a * b + e}, "y ~ a + b + c", ["b", "c"], "a:b", False),
        ({"y": a * d + e}, "y ~ a * c + b + d", "b", "a:d", True),
        ({"y": a * d + e}, "y ~ a * c + a * g + b + d", "b", "a:d", False),  # a third moderator
    ],
)
def test_a_term_is_offered_only_if_the_mediation_model_can_take_it(columns, formula, mediator, term, offered):
    data, options = changed(**columns), {"focus": "a", "bootstrap": 100}
    found = analyse(data, formula, mediator=mediator, **options)[0].findings
    finding = next(each for each in found if f"Add {term}" in each.message)
    assert (term in finding.terms) == offered == ("cannot take that term" not in finding.message)
    if "b" in columns:
        mediator = f"b ~ a + {term}"
    else:
        formula += f" + {term}"
    with nullcontext() if offered else pytest.raises(bw.InputError, match=r"split into paths|may have two"):
        analyse(data, formula, mediator=mediator, **options)
