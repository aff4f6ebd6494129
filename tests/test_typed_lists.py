"""Lists as users type them, and requests that these options cannot meet."""

import polars as pl
import pytest
from studies import simulated

import betaweight as bw

DATA = simulated(n=40)


@pytest.mark.parametrize("items", ["x1-x3", "x1 x2 x3", "x4, x1:x3", "x1 + x3"])
def test_items_without_commas_are_told_how(items):
    with pytest.raises(bw.InputError, match="write a range as x1 to x3"):
        bw.regress(DATA, "y ~ s", scale=f"s = {items}")


def test_mediators_may_be_listed_with_commas():
    one, two = (bw.regress(DATA, "y ~ x1", focus="x1", mediator=each) for each in ("x2, x3", ["x2", "x3"]))
    assert one.mediation.equals(two.mediation)


def test_a_refusal_names_what_was_asked_for(tmp_path):
    with pytest.raises(bw.InputError, match="case statistics cannot be made"):
        bw.regress(DATA, "y ~ x1 + x2", method="lasso", save_cases=tmp_path / "cases.csv")
    table = pl.DataFrame({"name": ["y", "x", "mean", "sd", "n"], "y": [1.0, 0.5, 0, 1, 50], "x": [0.5, 1, 0, 1, 50]})
    with pytest.raises(bw.InputError, match="no percentiles"):
        bw.regress(table, "y ~ x", matrix=True, at="x=percentiles")


@pytest.mark.parametrize("options", [{"population_sd": "x1=15,000"}, {"method": "ridge", "penalty": "1,000"}])
def test_a_comma_that_may_group_thousands_is_refused(options):
    with pytest.raises(bw.InputError, match="but got"):
        bw.Spec("y ~ x1", **options)
    assert bw.Spec("y ~ x1", population_sd="x1=0,125", level="0,9").population_sd == (("x1", 0.125),)


CODED = DATA.with_columns(q=pl.Series([7, 9, -8, -9, 99.9, *range(10, 45)], strict=False))


@pytest.mark.parametrize(("codes", "lost"), [("7, 9", 2), ("7,8,9", 2), ("-9,-8", 2), ("99,9", 1)])
def test_missing_codes_with_one_reading(codes, lost):
    assert bw.regress(CODED, "y ~ q", missing_code=f"q={codes}").sample.incomplete == lost


@pytest.mark.parametrize("codes", ["7,9", "9,99", "998,999"])
def test_missing_codes_that_could_be_a_decimal_are_refused(codes):
    with pytest.raises(bw.InputError, match="two numbers or one"):
        bw.regress(CODED, "y ~ q", missing_code=f"*={codes}")


def test_the_questions_of_a_form_can_be_shortened():
    names = {"x1": "[1. How calm, today?]", "x2": "[2. How glad, today?]", "x3": "[3. Ready to go?]", "x4": "4. Age?"}
    form = DATA.rename(names)
    short = bw.regress(
        form, "y ~ s + age + `4.*`^2", scale="s = [1.* to [3.*", compute="age = `*age?`", where="`*calm*` > -9"
    )
    plain = bw.regress(DATA, "y ~ s + x4 + x4^2", scale="s = x1 to x3", where="x1 > -9")
    assert short.coefficients["b"].to_list() == pytest.approx(plain.coefficients["b"].to_list())
    with pytest.raises(bw.InputError, match="Type enough of it"):
        bw.regress(form, "y ~ `*today*`")
    with pytest.raises(bw.InputError, match=r"Did you mean '\[2. How glad"):
        bw.regress(form, "y ~ glad")
