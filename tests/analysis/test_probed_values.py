"""Values to probe at, as users type them."""

import polars as pl
import pytest
from studies import simulated

import betaweight as bw

DATA = simulated(n=40).with_columns(income=pl.int_range(40) * 2_000.0)


@pytest.mark.parametrize("typed", ["25,000", "12,500", "10,000, 20,000", "1,000,000"])
def test_a_comma_that_may_group_thousands_is_refused(typed):
    with pytest.raises(bw.InputError, match="for one value"):
        bw.regress(DATA, "y ~ x1 * income", at={"income": typed})


@pytest.mark.parametrize(("typed", "meant"), [("12, 500", [12, 500]), ("100,200", [100, 200]), ("5,2500", [5, 2500])])
def test_other_commas_make_a_list(typed, meant):
    slopes = bw.regress(DATA, "y ~ x1 * income", at={"income": typed}).slopes
    assert slopes.filter(moderator="income")["at"].to_list() == meant
