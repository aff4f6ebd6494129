"""T-TEST: of one sample, of two groups, and of pairs."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, combinations, product
from typing import NamedTuple

import numpy as np

from betaweight.analysis.descriptives.counted import Counted
from betaweight.analysis.descriptives.group_means import GroupMeans, Record, levene, standardized, t_test
from betaweight.analysis.descriptives.plain_statistics import correlate
from betaweight.report import document
from betaweight.report.document import Block
from betaweight.spss import lists
from betaweight.spss.procedure_data import Cases
from betaweight.spss.procedures.columns import GROUP, about, by_variable, listed
from betaweight.spss.procedures.running import Made, run_procedure
from betaweight.spss.reading import Asked, Reader, any_of, keywords, number_after, one_of, read_subcommands
from betaweight.spss.session import Session
from betaweight.spss.table_cells import DF, SIG, N, Shown, interval, table
from betaweight.spss.tokens import Cursor
from betaweight.spss.workspace import Column, shown

_Pair = tuple[Column, Column]


class _Groups(NamedTuple):
    factor: Column
    values: Sequence[float | str]  # two, a cut point, or none


def t_tests(cursor: Cursor, session: Session) -> None:
    pairs, workspace = list[_Pair](), session.workspace

    def unnamed(cursor: Cursor) -> list[Column]:
        """A list without its keyword goes on with the pairs, if there are any."""
        if pairs and cursor.peek(-1).word == "/":
            return read_pairs(cursor)
        return lists.numbers(cursor, workspace)

    def read_pairs(cursor: Cursor) -> list[Column]:
        pairs.extend(_pairs(cursor, session))
        return []

    readers: dict[str, Reader] = {
        "VARIABLES": unnamed,
        "GROUPS": partial(_groups, session),
        "TESTVAL": Cursor.number,
        "PAIRS": read_pairs,
        "CRITERIA": keywords(session, ("CI", "CIN")),
        "MISSING": any_of("ANALYSIS", "LISTWISE", "INCLUDE", "EXCLUDE"),
        "ES": keywords(session, ("DISPLAY", "STANDARDIZER")),
        "HOMOGENEITY": keywords(session, ("DISPLAY",)),
        "FORMAT": one_of("LABELS", "NOLABELS"),
    }
    asked = read_subcommands(cursor, readers, workspace)
    test = _TTest(asked, pairs, cursor)
    if bool(test.variables) != (bool(test.groups) or "TESTVAL" in asked) or not (test.variables or pairs):
        raise cursor.error("T-TEST expected PAIRS, or VARIABLES with GROUPS or TESTVAL.")
    if test.sizes.get("STANDARDIZER", ["SD"]) != ["SD"]:
        session.skip(cursor, "skipped STANDARDIZER, and used the standard deviation of the differences")
    columns = [*test.variables, *chain(*pairs), *([test.groups.factor] if test.groups else [])]
    run_procedure(cursor, session, "T-Test", columns, test.missing, test.make)


def _groups(session: Session, cursor: Cursor) -> _Groups:
    factor = lists.variable(cursor, session.workspace)
    lists.refuse_spoiled([factor], cursor)

    def value(cursor: Cursor) -> float | str:
        lacks_quotes = factor.type == "text" and cursor.peek().kind == "number"
        return cursor.next().typed if lacks_quotes else cursor.value(factor.type)

    values = cursor.each_bracketed(value)
    if len(values) > 2 or (factor.type == "text" and len(values) < 2):
        raise cursor.expected(f"two values of {factor.name} in brackets", cursor.peek(-1))
    return _Groups(factor, values or (1.0, 2.0))


def _pairs(cursor: Cursor, session: Session) -> list[_Pair]:
    firsts = lists.variables(cursor, session.workspace, "number")
    if not cursor.take("WITH"):
        if len(firsts) < 2:
            raise cursor.expected("a second variable")
        return list(combinations(firsts, 2))
    seconds = lists.variables(cursor, session.workspace, "number")
    if not cursor.each_bracketed(one_of("PAIRED")):
        return list(product(firsts, seconds))
    if len(firsts) != len(seconds):
        session.skip(cursor, "left out the variables that have no partner")
    return list(zip(firsts, seconds, strict=False))


class _TTest:
    def __init__(self, asked: Asked, pairs: Sequence[_Pair], cursor: Cursor) -> None:
        self.variables, self.pairs = lists.distinct(asked.get("VARIABLES", [])), pairs
        self.groups: _Groups | None = asked.get("GROUPS")
        self.value, self.missing = asked.get("TESTVAL", 0), asked.get("MISSING", ())
        self.sizes, criteria = asked.get("ES", {"DISPLAY": ["FALSE"]}), asked.get("CRITERIA", {})
        self.level = cursor.level(number_after(criteria, next(iter(criteria), ""), 0.95, cursor))
        sides = {"p_one_sided": "One-Sided p", "p": "Two-Sided p"}
        ps = {key: document.Column(header, "p", "Significance") for key, header in sides.items()}
        difference = {"difference": "Mean Difference", "se": "Std. Error Difference"}
        self.columns: Shown = {"t": "t", "df": DF, **ps, **difference, **interval(self.level)}

    def make(self, cases: Cases) -> Made:
        alone = cases.complete(*self.variables) if "LISTWISE" in self.missing else cases
        paired = cases.complete(*chain(*self.pairs)) if "LISTWISE" in self.missing else cases
        if self.groups:
            split = _split(alone, self.groups)
            rows = [self._independent(split, column) for column in self.variables]
            yield from self._independent_tables(rows, self.groups.factor)
        else:
            rows = [self._one_sample(alone.counted(column), column) for column in self.variables]
            yield listed("One-Sample Statistics", rows, "groups", {}, GROUP)
            yield by_variable("One-Sample Test", "t_test", self.columns, rows, f"Test value = {shown(self.value)}.")
        pairs = [self._paired(paired.complete(*pair), pair) for pair in self.pairs]
        yield from self._paired_tables(pairs)
        if self.sizes.get("DISPLAY") != ["FALSE"]:
            sizes: Shown = {"standardizer": "Standardizer", "estimate": "Point Estimate", **interval(self.level)}
            yield listed("Effect Sizes", [*rows, *pairs], "effect_sizes", {"measure": ""}, sizes)
        yield {"rows": [*rows, *pairs]}

    def _sizes(self, difference: float, sd: float, df: float, n: float) -> list[Record]:
        kinds = {"Cohen's d": False, "Hedges' correction": True}
        return [
            {"measure": name, **standardized(difference, sd, df, n, self.level, how)} for name, how in kinds.items()
        ]

    def _against(self, value: float, counted: Counted) -> Record:
        found, df = counted.described, max(counted.n - 1, 0)
        sizes = self._sizes(found["mean"] - value, found["sd"], df, counted.n)
        test = t_test(found["mean"] - value, found["se_mean"], df, self.level)
        return {"n": counted.n, "sd": found["sd"], **test, "effect_sizes": sizes}

    def _one_sample(self, counted: Counted, column: Column) -> Record:
        record = {"test": "one_sample", "test_value": self.value, "groups": [_group(column.label, counted)]}
        return about(column) | record | self._against(self.value, counted)

    def _paired(self, both: Cases, pair: _Pair) -> Record:
        found = correlate(values := both.matrix(pair), both.weights)
        return {
            "name": " - ".join(column.name for column in pair),
            "label": " - ".join(column.label for column in pair),
            "test": "paired",
            "groups": [_group(column.label, both.counted(column)) for column in pair],
            "r": found.r[0, 1],
            "r_p": found.p[0, 1],
            **self._against(0, Counted.of(values[0] - values[1], both.weights)),
        }

    def _independent(self, split: Sequence[tuple[str, Cases]], column: Column) -> Record:
        counted = [cases.counted(column) for _, cases in split]
        record = about(column) | {"test": "independent"} | dict.fromkeys(("t", "p", "welch_df", "welch_p"))
        record["groups"] = [_group(name, each) for (name, _), each in zip(split, counted, strict=True)]
        if not all(each.n for each in counted):
            return record
        groups, spread = GroupMeans.of(counted), levene(counted)
        pooled, welch = (groups.contrast(np.array([1, -1]), self.level, each) for each in (True, False))
        record |= pooled | {f"welch_{key}": value for key, value in welch.items()}
        difference, n = pooled["difference"], 1 / (1 / groups.n).sum()
        glass = standardized(difference, math.sqrt(groups.variance[1]), groups.n[1] - 1, n, self.level)
        sizes = self._sizes(difference, math.sqrt(groups.ms_within), groups.df_within, n)
        sizes.append({"measure": "Glass's delta", **glass})
        return record | {"levene_f": spread["f"], "levene_p": spread["p"], "effect_sizes": sizes}

    def _paired_tables(self, rows: Sequence[Record]) -> Iterator[Block]:
        numbered = [row | {"label": f"Pair {number}"} for number, row in enumerate(rows, 1)]
        yield listed("Paired Samples Statistics", numbered, "groups", {"level": ""}, GROUP)
        columns: Shown = {"n": N, "r": "Correlation", "r_p": SIG}
        yield by_variable("Paired Samples Correlations", "paired_correlations", columns, rows)
        yield by_variable("Paired Samples Test", "t_test", {**self.columns, "sd": "Std. Deviation"}, rows)

    def _independent_tables(self, rows: Sequence[Record], factor: Column) -> Iterator[Block]:
        tested = [row for row in rows if "df" in row]
        notes = ["There is no t test where a group has no cases."] if len(tested) < len(rows) else []
        yield listed("Group Statistics", rows, "groups", {"level": factor.label}, GROUP, *notes)
        spread: Shown = {"levene_f": "F", "levene_p": SIG}
        yield by_variable("Levene's Test for Equality of Variances", "levene", spread, tested)
        kinds = {"Equal variances assumed": "", "Equal variances not assumed": "welch_"}
        lines = (
            [row["label"], kind, [row[start + key] for key in self.columns]]
            for row, (kind, start) in product(tested, kinds.items())
        )
        yield table("Independent Samples Test", "t_test", ["", ""], self.columns, lines)


def _split(cases: Cases, groups: _Groups) -> list[tuple[str, Cases]]:
    factor, values = groups
    valid = cases.complete(factor)
    codes = cases.data.stored(factor).gather(valid.rows)
    if len(values) == 2:
        return [(factor.level(value), valid.where((codes == value).to_numpy())) for value in values]
    above = (codes >= values[0]).to_numpy()
    return [(f">= {shown(values[0])}", valid.where(above)), (f"< {shown(values[0])}", valid.where(~above))]


def _group(level: str, counted: Counted) -> Record:
    return {"level": level, **{key: counted.described[key] for key in GROUP}}
