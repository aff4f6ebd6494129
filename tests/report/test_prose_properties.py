"""On simulated models, every number in a predictor's clause is that predictor's, and its direction is earned."""

import re

import numpy as np
import polars as pl
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import betaweight as bw
from betaweight.report.document import plain
from betaweight.report.prose import summary

NUMBERS = ["amber", "birch", "cedar", "dune", "elm"]
LEVELS = {"tint": ["Aqua", "Blue", "Cyan"], "kind": ["Oak", "Pine"]}
NUMBER = r"(−?[\d,]*\.?\d+(?:e[−+]\d+)?)"
UP = re.compile(r"\b(higher|an increase|positive)\b(?! values)")
DOWN = re.compile(r"\b(lower|a decrease|negative)\b")


@st.composite
def results(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n = draw(st.sampled_from([40, 150]))
    columns = {name: rng.normal(size=n) for name in NUMBERS}
    y = rng.normal(size=n) + sum(rng.choice([0, 0.2, -0.2, 0.8, -0.8]) * x for x in columns.values())
    columns = {name: x * 10.0 ** rng.integers(-3, 5) for name, x in columns.items()}
    for name, levels in LEVELS.items():
        codes = rng.permutation(n) % len(levels)
        columns[name], y = np.array(levels)[codes], y + rng.choice([0, 1, -1], len(levels))[codes]
    columns |= {"score": y * 10.0 ** rng.integers(-2, 3), "w": rng.uniform(0.5, 2, n), "copy": columns["amber"]}
    terms = draw(st.permutations([*NUMBERS, *LEVELS]))[: draw(st.integers(1, 7))]
    if "amber" in terms and draw(st.booleans()):  # an aliased row shifts every position after it
        terms.insert(terms.index("amber") + 1, "copy")
    choices = [{}, {"se": "hc3"}, {"weights": "w"}, {"method": "backward"}, {"center": True}, {"bootstrap": 100}]
    level = draw(st.sampled_from([0.9, 0.95, 0.99]))
    return bw.regress(
        pl.DataFrame(columns), "score ~ " + " + ".join(terms), level=level, **draw(st.sampled_from(choices))
    )


def slopes(result):
    """Each estimated coefficient, under the word that stands for it in the text."""
    rows = result.coefficients.drop_nulls("beta").to_dicts()
    return {re.sub(r".*\[|\]", "", row["name"]): row for row in rows}


def rounds_to(shown, value):
    digits, _, power = shown.replace("−", "-").replace(",", "").partition("e")
    step = 10.0 ** (int(power or 0) - len(digits.partition(".")[2]))
    return abs(float(digits) * 10.0 ** int(power or 0) - value) <= 0.5001 * step


def check_numbers(clause, row):
    per = re.search(rf"B = \S+ per {NUMBER}", clause)
    size = float(per[1].replace(",", "").replace("−", "-")) if per else 1
    row = row | {key: row[key] * size for key in ("b", "se", "ci_low", "ci_high")}
    for symbol, key in (("B", "b"), ("SE", "se"), ("β", "beta"), (r"t\(\d+\)", "t"), ("p", "p")):
        for shown in re.findall(rf"\b{symbol} = {NUMBER}", clause):
            assert rounds_to(shown, row[key]), (key, clause)
    for sign, shown in re.findall(rf"\bp ([<>]) {NUMBER}", clause):
        assert (row["p"] < float(shown)) == (sign == "<"), clause
    low, high = re.search(rf"% CI \[{NUMBER}, {NUMBER}\]", clause).groups()
    assert rounds_to(low, row["ci_low"]) and rounds_to(high, row["ci_high"]), clause


def earned(row, alpha):
    """Whether the words for up and for down may be used."""
    return row["p"] < alpha and row["b"] > 0, row["p"] < alpha and row["b"] < 0


@given(results())
@settings(derandomize=True, max_examples=60, deadline=None, phases=[Phase.generate])
def test_the_long_text(result):
    rows, seen = slopes(result), []
    for clause in re.split(r"(?<!vs)\.\s+|; |(?<=\d), (?=and |or )", result.text.long):
        if "B = " not in clause:
            continue
        clause = re.sub(r".*(relative to|adjusted for) the \w+( group)?", "", clause)
        (word,) = (word for word in rows if re.search(rf"\b{word}\b", clause))
        row = rows[word]
        seen.append(word)
        check_numbers(clause, row)
        assert (bool(UP.search(clause)), bool(DOWN.search(clause))) == earned(row, result.spec.alpha), clause
        if amount := re.search(rf"{NUMBER} units (?:higher|lower)", clause):
            step = re.search(rf"ach increase of {NUMBER} units", clause)
            size = float(step[1].replace(",", "").replace("−", "-")) if step else 1
            assert rounds_to(amount[1], abs(row["b"]) * size), clause
    is_paired = re.search(r"mean of score was \S+ in the", result.text.long)
    assert sorted(seen) == sorted(rows) or (is_paired and set(rows) - set(seen) <= set(LEVELS["tint"]))


@given(results())
@settings(derandomize=True, max_examples=40, deadline=None, phases=[Phase.generate])
def test_the_short_text_and_the_summary(result):
    short, brief = result.text.short, plain(summary(result.analysis))
    for word, row in slopes(result).items():
        if word not in NUMBERS:
            continue
        found = re.search(rf"\b{word} (\(B = [^)]*\))", short)
        check_numbers(found[1], row)
        lead = re.findall(r"higher|lower|no clear", short[: found.start()])[-1]
        assert (lead == "higher", lead == "lower") == earned(row, result.spec.alpha), short
        for trend, nouns in re.findall(r"(higher|lower) at higher values of (.*?)(?= but |differed|[.;])", brief):
            if word in nouns:
                assert (trend == "higher", trend == "lower") == earned(row, result.spec.alpha), brief
        if word in brief.partition("no clear evidence")[2]:
            assert row["p"] >= result.spec.alpha
