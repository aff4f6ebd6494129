import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from studies import as_typed

from betaweight.analysis.power import power
from betaweight.errors import InputError

ORACLE = json.loads((Path(__file__).parents[1] / "oracles" / "distributions.json").read_text())


@pytest.mark.parametrize("case", ORACLE["power"], ids=lambda case: case["n"])
def test_each_unknown_matches_r(case):
    test = {"predictors": case["k"], "tested": case["q"], "alpha": case["alpha"]}
    plan = power(**test, f2=case["f2"], power=case["target"])
    assert (plan.solved, plan.n) == ("n", case["n"])
    assert plan.power == pytest.approx(case["power"], abs=2e-9)  # R sums its series to 1e-9.
    assert power(**test, f2=case["f2"], n=case["n"]).power == plan.power
    assert power(**test, n=case["n"], power=plan.power).f2 == pytest.approx(case["f2"], rel=1e-8)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(1, 10**6), st.floats(0, 11), st.floats(-30, -1), st.floats(0.11, 0.999999), st.booleans())
def test_the_smallest_effect_has_the_power_asked_for(k, log_df, log_alpha, target, everything):
    test = {"predictors": k, "tested": k if everything else 1, "alpha": 10**log_alpha, "n": k + 1 + int(10**log_df)}
    assert power(**test, f2=power(**test, power=target).f2).power == pytest.approx(target, rel=1e-8)


@pytest.mark.parametrize("f2", [1e15, 3.3e15, 1e16, 2e16])
def test_power_keeps_its_digits_at_a_noncentrality_of_1e16(f2):
    """With one df each, the numerator is all but constant, and the power is P(|Z| < √λ / t) for Cauchy's t."""
    exact = math.erf(math.sqrt(3 * f2 / 2) * math.tan(math.pi * 3e-9 / 2))
    assert power(1, n=3, f2=f2, alpha=3e-9).power == pytest.approx(exact, rel=1e-12)


def test_a_huge_noncentrality():
    # With 1 error df and λ this large, the test rejects when one χ²(1) falls below λ/F.
    plan = power(1, n=3, power=0.8, alpha=1e-6)
    assert 3 * plan.f2 == pytest.approx(stats.chi2.ppf(0.8, 1) / math.tan(math.pi * 1e-6 / 2) ** 2, rel=1e-8)
    assert power(3, f2=1e300, n=10**12).power == 1
    assert power(3, f2=1e300, power=0.99).n == 5


def test_a_huge_sample_gives_the_chi_square_test():
    expected = stats.ncx2.sf(stats.chi2.isf(0.05, 4), 4, 10)
    assert power(4, f2=1e-11, n=10**12).power == pytest.approx(expected, rel=1e-9)


def test_no_effect_has_the_power_alpha():
    assert power(4, f2=0, n=50, alpha=1e-20).power == pytest.approx(1e-20, rel=1e-10, abs=0)


def test_effects_given_as_r2():
    assert power(4, r2=0.2, n=50).f2 == pytest.approx(0.25)
    assert power(4, r2=0.2, r2_change=0.2, n=50).f2 == pytest.approx(0.25)
    change = power(4, tested=2, r2=0.6, r2_change=0.1, n=50)
    assert (change.f2, change.r2) == pytest.approx((0.25, 0.2))


def test_json_and_repr():
    plan = power(np.int64(4), f2=np.float32(0.25), n=50.0)
    found = json.loads(json.dumps(plan.to_dict()))
    assert (found["n"], found["f2"], found["solved"]) == (50, 0.25, "power")
    assert [rule["n"] for rule in found["rules"]] == [40, 60, 82, 108, 200]
    assert repr(plan).startswith("Power(n=50, power=0.7")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "You gave none"),
        ({"n": 50}, "only --n"),
        ({"r2": 0.1, "n": 50, "power": 0.8}, "--r2, --n, and --power"),
        ({"predictors": 0, "f2": 0.1, "n": 50}, "--predictors is 0"),
        ({"tested": 5, "f2": 0.1, "n": 50}, "--tested is 5"),
        ({"f2": 0.1, "n": 5}, "--n is 5.*at least 6"),
        ({"f2": 0.1, "n": 50.5}, "--n is 50.5"),
        ({"f2": 0.1, "n": 10**400}, "--n is"),
        ({"f2": -0.1, "n": 50}, "--f2 is -0.1"),
        ({"f2": math.nan, "n": 50}, "--f2 is nan"),
        ({"f2": "big", "n": 50}, "--f2 is 'big'"),
        ({"f2": 0, "power": 0.8}, "--f2.*too small"),
        ({"r2": 1e-15, "power": 0.8}, "--r2.*too small"),
        ({"f2": 0.1, "power": 80}, "--power is 80.*write 0.8"),
        ({"f2": 0.1, "power": 1}, "--power is 1"),
        ({"n": 50, "power": 0.05}, "above --alpha"),
        ({"f2": 0.1, "n": 50, "alpha": 0}, "--alpha is 0"),
        ({"f2": 0.1, "n": 50, "alpha": 1e-99}, "--alpha is 1e-99"),
        ({"f2": 0.1, "r2": 0.1, "n": 50}, "--f2 and --r2"),
        ({"r2": 1, "n": 50}, "--r2 is 1"),
        ({"r2_change": 0.1, "n": 50}, "needs --r2"),
        ({"tested": 1, "r2": 0.3, "n": 50}, "--r2-change"),
        ({"r2": 0.3, "r2_change": 0.1, "n": 50}, "--tested"),
        ({"tested": 1, "r2": 0.1, "r2_change": 0.3, "n": 50}, "more than --r2"),
    ],
)
def test_refusals_name_the_option(arguments, words):
    with pytest.raises(InputError) as refusal:
        power(**{"predictors": 4} | arguments)
    assert re.search(words, as_typed(refusal.value))
