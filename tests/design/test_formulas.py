import contextlib
import datetime
import random

import polars as pl
import pytest
from studies import close, simulated

import betaweight as bw
from betaweight.expressions.grammar import parse
from betaweight.expressions.parser import parse_tree

DATA = simulated(n=60)


def names(formula, data=DATA, **options):
    return bw.regress(data, formula, **options).coefficients["name"].to_list()


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("y ~ x2 + x1", "x2 x1"),
        ("y~X1*x2", "x1 x2 x1:x2"),
        ("y ~ x1:x2 + x2:x1 + x1", "x1:x2 x1"),
        ("y ~ (x1 + x2 + x3)^2 - x2:x3", "x1 x2 x3 x1:x2 x1:x3"),
        ("y ~ x1 + x1^2 + x1**3", "x1 x1^2 x1^3"),
        ("y ~ x1:x1", "x1^2"),
        ("y ~ x1*x1^2 - x1^3 + x1:x1^2:x1", "x1 x1^2 x1^4"),
        ("y ~ x2*x1*I(x1^2)", "x2 x1 I(x1^2) x2:x1 x2:x1^2 x1^3 x2:x1^3"),
        ("y ~ (x1 + x1^2 + x2)^3", "x1 x1^2 x2 x1^3 x1:x2 x1^2:x2 x1^3:x2"),
        ("y ~ x1 + I(x1^2) + x1^2", "x1 I(x1^2)"),
        ("y ~ LOG(w) + log(w)^2 + I(x1/w) + sqrt(w+1)", "log(w)|log(w)^2|I(x1 / w)|sqrt(w + 1)"),
        ("y ~ C(f) + h:x1", "f[2] f[3] h[no]:x1 h[yes]:x1"),
        ("y ~ . - g - h - w - f - school - x3", "x1 x2 x4"),
        ("y ~ 1", ""),
        ("y ~ w + (x1 to x3) + x4", "w x1 x2 x3 x4"),
    ],
)
def test_terms_and_their_names(formula, expected):
    assert names(formula) == ["(Intercept)", *expected.split("|" if "|" in expected else None)]


@pytest.mark.parametrize("terms", ["g*x*I(x^2)*I(x^3)", "I(x^3)*I(x^2)*x*g", "g:a:b:c:d:e:f"])
def test_a_model_past_the_limit_on_columns_is_refused_however_it_is_typed(terms):
    levels = [f"g{n % 1000}" for n in range(2000)]
    data = {"y": range(2000), "x": [n % 7 for n in range(2000)], **dict.fromkeys("gabcdef", levels)}
    with pytest.raises(bw.InputError, match=r"has (6,999|1,000,000,000,000,000,000,000) columns, and the limit"):
        bw.regress(data, f"y ~ {terms}")


def test_the_dot_leaves_out_columns_with_other_roles():
    assert names("y ~ . - g - h", weights="w", frequency="f", cluster="school")[1:] == ["x1", "x2", "x3", "x4"]


@pytest.mark.parametrize(
    "name", ["class", "C", "Intercept", "2nd wave", "âge", "^a$", "*", "a`b", "log", "in", "not", "x:y"]
)
def test_any_column_name(name):
    data = pl.DataFrame([DATA["y"], DATA["x1"].alias(name), DATA["x2"].alias("a")])
    typed = "`" + name.replace("`", "``") + "`"
    result = bw.regress(data, f"y ~ {typed} + exp({typed}) + a", where=f"{typed} > -1", test=f"{typed} = 0", show="all")
    plain = bw.regress(DATA, "y ~ x1 + exp(x1) + x2", where="x1 > -1")
    close(result.coefficients["t"], plain.coefficients["t"])
    close(result.tests["f"], [plain.coefficients["t"][1] ** 2])
    assert result.to_dict()["models"][0]["terms"][0] == name


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y x1", "not expected"),
        ("y ~ w + x1 to x3", "in brackets"),
        ("y ~ x1 + (1 | school)", "no random effects"),
        ("x1 + x2", "no ~"),
        ("y ~ x1 +", "ends too soon"),
        ("y ~ schol", "Did you mean 'school'"),
        ("y ~ __import__(x1)", "no function named '__import__'"),
        ("y ~ x1 / x2", r"I\(x1 / x2\)"),
        ("y ~ x1 - x2", "removes a term that is not there"),
        ("y ~ x1^0.5", "whole number"),
        ("y ~ g^2", "g is categorical"),
        ("y ~ log(g)", "g is text"),
        ("y ~ log(x1)", r"log\(x1\) has no value in row \d"),
        ("y ~ y + x1", "both the outcome and a predictor"),
        ("y + x1 ~ x2", "one outcome"),
        ("g ~ x1", "outcome g is text"),
        ("y ~ " + "(" * 500 + "x1" + ")" * 500, "nested more than"),
        ("y ~ " + "*".join(f"exp(x1 + {i})" for i in range(19)), "more than 5,000 terms"),
    ],
    ids=lambda value: value[:25],
)
def test_a_bad_formula_says_why(formula, words):
    with pytest.raises(bw.InputError, match=words):
        bw.regress(DATA, formula)


def test_a_name_with_spaces_gets_the_hint_about_backticks():
    with pytest.raises(bw.InputError, match="`Age \\(years\\)` in backticks"):
        bw.regress(DATA.rename({"x1": "Age (years)"}), "y ~ Age (years) + x2")


@pytest.mark.parametrize(
    ("where", "condition"),
    [
        ('x1 >= 0 and g != "north"', (pl.col("x1") >= 0) & (pl.col("g") != "north")),
        ("g = 'EAST' | !(x1 < 0)", (pl.col("g") == "east") | (pl.col("x1") >= 0)),
        ("-1 < x1 <= 1", pl.col("x1").is_between(-1, 1)),
        ("f not in (1, 3) or g in ['west']", (pl.col("f") == 2) | (pl.col("g") == "west")),
        ("not missing(gap)", pl.col("gap").is_not_null()),
        ("gap > 0", pl.col("gap") > 0),
        ("flag", pl.col("flag")),
        ("flag == false", ~pl.col("flag")),
        ('day < "2024-01-15"', pl.col("day") < datetime.date(2024, 1, 15)),
        ("f / 10 == 0.3", pl.col("f") == 3),
        ("(f - 1) / (f - 1) > 0", pl.col("f") > 1),
    ],
)
def test_where(where, condition):
    day = pl.date(2024, 1, pl.col("school") + 1)
    data = DATA.with_columns(gap=pl.when(pl.col("f") > 1).then("x3"), flag=pl.col("x4") > 0, day=day)
    expected = data.with_row_index("row", 1).filter(condition)["row"]
    assert bw.regress(data, "y ~ x2", where=where).cases["row"].to_list() == expected.to_list()


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ('g != "nort"', "Did you mean 'north'"),
        ("g = east", "in quotes: 'east'"),
        ("x1", "not a condition"),
        ('x1 == "a"', "is text"),
    ],
)
def test_a_bad_filter_says_why(where, words):
    with pytest.raises(bw.InputError, match=words):
        bw.regress(DATA, "y ~ x2", where=where)


def test_hypotheses_find_names_with_awkward_levels():
    data = DATA.with_columns(pl.col("g").replace({"north": "a, b = c", "west": "18-29 [young]"}))
    result = bw.regress(data, "y ~ g * x1 + x1^2", reference={"g": "east"})
    plain = bw.regress(DATA, "y ~ g * x1 + x1^2")
    typed = "g[a, b = c]:x1 = G[18-29 [young]]:x1, x1^2 / 2 = intercept"
    close(result.test(typed)["f"], plain.test("g[north]:x1 - g[west]:x1, 0.5 * x1^2 - (Intercept) = 0")["f"])
    close(plain.test("x1 = g[north] = g[west], x1 = g[west]")["df1"], [2])
    for text, words in (
        ("g[nort] = 0", "g\\[north\\]"),
        ("x1 * x1^2 = 0", "not a sum of coefficients"),
        ("x1 = 0, x1 = 1", "contradict"),
    ):
        with pytest.raises(bw.InputError, match=words):
            plain.test(text)


@pytest.mark.parametrize(
    "text",
    [
        "y~a",
        " y ~ a_1+ . + in ",
        "a + b",
        "a",
        "y ~ note + or",
        "Y ~ e5",
        "`a ~ b`~`c+ d`+ no.x$ + `.`",
        "a>=1.50",
        " `a b` != 2",
    ],
)
def test_the_shortcut_for_plain_sums_gives_the_parsers_tree(text):
    assert parse(text, "formula") == parse_tree(text, "terms with +")


def test_generated_text_gives_a_result_or_an_input_error():
    rng = random.Random(1)
    values = ["x1", "x2", "g", "h", "w", "f", "y", ".", "1", "0", "2", "1e400", '"east"', "`x3`", "true", "g[west]"]
    joins = ["+", "+", "-", "*", ":", "^", "/", "==", "<", " and ", " in ", ",", "~", "", "`", "("]
    wraps = ["({})", "log({})", "I({})", "factor({})", "-{}", "not {}", "missing({})", "exp({})"]

    def text(depth):
        if not depth or rng.random() < 0.3:
            return rng.choice(values)
        if rng.random() < 0.4:
            return rng.choice(wraps).format(text(depth - 1))
        return text(depth - 1) + rng.choice(joins) + text(depth - 1)

    fitted = 0
    for _ in range(700):
        for formula, options in (
            (f"y ~ {text(3)}", {}),
            (f"{text(2)} ~ x4", {}),
            ("y ~ x1", {"where": text(3)}),
            ("y ~ x1 + x2 + g", {"test": text(3)}),
        ):
            with contextlib.suppress(bw.InputError):
                fitted += bw.regress(DATA, formula, **options).coefficients is not None
    assert fitted > 200  # or the generator would be testing little but the refusals
