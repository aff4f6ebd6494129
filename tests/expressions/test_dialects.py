"""What the dialects share, and where each has a rule of its own."""

import subprocess
import sys

import polars as pl
import pytest

from betaweight.data.source import Variable
from betaweight.errors import InputError
from betaweight.expressions.compute import compute, resolve
from betaweight.expressions.functions.across import ACROSS
from betaweight.expressions.functions.arithmetic import ARITHMETIC
from betaweight.expressions.functions.dates import DATES
from betaweight.expressions.functions.distributions import DISTRIBUTIONS
from betaweight.expressions.functions.strings import STRINGS
from betaweight.expressions.grammar import parse
from betaweight.expressions.stretches import columns_between
from betaweight.expressions.tree import Call, Constant, to_polars
from betaweight.spss.functions import FUNCTIONS, SPELLINGS
from betaweight.spss.program import Program

CODES = ("1.1", "1.10", "2.50", "-3", "123456789012345678", "123456789012345679", "none")


def kept(where):
    test = compute(parse(where, "where"), {"code": Variable("code", "text", levels=CODES)}, "logical", "where")
    codes = pl.Series(CODES)
    return codes.filter(test({"code": codes}, len(codes))).to_list()


def test_each_function_is_declared_once_and_each_spelling_names_one():
    names = [*ARITHMETIC, *ACROSS, *STRINGS, *DATES, *DISTRIBUTIONS]
    assert len(names) == len(set(names))
    assert set(SPELLINGS.values()) <= FUNCTIONS.keys()


@pytest.mark.parametrize(("name", "in_spss"), [("/", 0.0), ("mod", 0.0), ("^", None)])
def test_only_spss_lets_zero_win_over_a_missing_value(name, in_spss):
    node = Call(name, (Constant(0.0), Call("no value", ())))
    assert pl.select(to_polars(node, pl.col, FUNCTIONS)).item() == in_spss
    assert pl.select(to_polars(node, pl.col, ARITHMETIC)).item() is None


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("code == 1.1", ["1.1"]),
        ("1.10 == code", ["1.10"]),
        ("code in (2.5, -3)", ["2.50", "-3"]),
        ("code == 123456789012345679", ["123456789012345679"]),
    ],
)
def test_a_number_is_compared_with_codes_as_typed(where, expected):
    assert kept(where) == expected


@pytest.mark.parametrize("number", ["1.100", "123456789012345677"])
def test_a_number_that_is_no_one_code_is_refused(number):
    with pytest.raises(InputError, match=f"no level of code named '{number}'"):
        kept(f"code == {number}")


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("number", ("2,5", "F8"), 2.5),
        ("number", ("2.5", "F8"), None),
        ("number", ("2.5", "COMMA8"), 2.5),
        ("string", (2.5, "F4.2"), "2,50"),
        ("is convertible", ("2,5",), True),
    ],
)
def test_a_decimal_comma_reaches_the_functions_that_read_and_write(name, arguments, expected, monkeypatch):
    monkeypatch.setattr(Program, "hold", lambda _, node: node)
    node = Program(decimal=",").call(name, *map(Constant, arguments))
    assert pl.select(to_polars(node, pl.col, FUNCTIONS)).item() == expected


def test_a_plain_formula_loads_neither_the_parser_nor_the_rest_of_the_table():
    script = (
        "import sys, betaweight as bw; bw.regress({'y': [1, 3, 2, 5], 'x': [1, 2, 3, 4]}, 'y ~ x').coefficients;"
        "print(*sorted(name for name in sys.modules if name == 'lark' or 'expressions.functions.' in name))"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert [name.rpartition(".")[2] for name in loaded.split()] == ["across", "arithmetic", "signature"]


@pytest.mark.parametrize(
    ("columns", "ends", "meant"),
    [
        ("id q1 q3 q2 q4 q5", "q1 q4", "q1 q3 q2 q4"),
        ("q1 q2 q3r q4", "q1 q4", "q1 q2 q3r q4"),
        ("q3 q1 age q2", "q1 q3", "q1 q2 q3"),
        ("q3 q2 q1", "q3 q1", "q3 q2 q1"),
        ("w1_q1 w1_q2 w2_q1 w2_q2", "w1_q1 w2_q2", "w1_q1 w1_q2 w2_q1 w2_q2"),
        ("calm sad glad", "calm glad", "calm sad glad"),
    ],
)
def test_a_stretch_of_columns_with_one_reading(columns, ends, meant):
    assert columns_between(*ends.split(), columns.split(), "scale") == meant.split()


@pytest.mark.parametrize(
    ("columns", "words"),
    [("q1 q3 q2", "leaves out q2"), ("q1 q9 q3", "takes in q9"), ("q1 q2 q2_text q3", "takes in q2_text.*q1, q2, q3")],
)
def test_a_stretch_of_shuffled_items_is_refused(columns, words):
    with pytest.raises(InputError, match=words):
        columns_between("q1", "q3", columns.split(), "scale")


@pytest.mark.parametrize(("typed", "words"), [("MEAN.2(a, b)", "min=2"), ("ns(a, 3)", "spline"), ("poly(a, 2)", "x")])
def test_a_function_of_another_program_points_the_way(typed, words):
    with pytest.raises(InputError, match=f"rite .*{words}"):
        resolve(parse(typed, "compute"), ["a", "b"], "compute")
