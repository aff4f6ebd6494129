"""ONEWAY, with its contrasts and post hoc tests."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from betaweight.analysis.descriptives import post_hoc
from betaweight.analysis.descriptives.counted import Counted
from betaweight.analysis.descriptives.group_means import GroupMeans, Record, t_test
from betaweight.report.document import Block, Table
from betaweight.spss import lists
from betaweight.spss.post_hoc import NOT_RUN, TITLES, control_place, subsets_table
from betaweight.spss.procedure_data import Cases
from betaweight.spss.procedures.columns import GROUP, about, anova_table, levene_table, levene_tests, listed
from betaweight.spss.procedures.running import Made, run_procedure
from betaweight.spss.reading import Asked, Reader, any_of, keywords, number_after, read_subcommands, unbuilt, whole
from betaweight.spss.session import Session
from betaweight.spss.table_cells import DF, F_TEST, SIG, Shown, interval, table, three
from betaweight.spss.tokens import Cursor
from betaweight.spss.workspace import Column, shown
from betaweight.wording.numbers import format_limit

_STATISTICS = ("DESCRIPTIVES", "HOMOGENEITY", "WELCH", "BROWNFORSYTHE")
_SIZES = {
    "eta_squared": "Eta-squared",
    "epsilon_squared": "Epsilon-squared",
    "omega_squared": "Omega-squared, fixed effect",
    "omega_squared_random": "Omega-squared, random effect",
}
_MOST_COMPARED = 50  # groups, as in SPSS


def oneway(cursor: Cursor, session: Session) -> None:
    readers: dict[str, Reader] = {
        "VARIABLES": partial(_variables, session),
        "STATISTICS": keywords(session, (*_STATISTICS, "NONE"), ("EFFECTS",), ALL=(*_STATISTICS, "EFFECTS")),
        "POSTHOC": keywords(session, (*TITLES, "ALPHA"), NOT_RUN),
        "CONTRAST": lambda cursor: [cursor.until_break(Cursor.number)],
        "POLYNOMIAL": whole(1, 5),
        "PLOT": any_of("MEANS", "NONE"),
        "MISSING": any_of("ANALYSIS", "LISTWISE", "INCLUDE", "EXCLUDE"),
        "CRITERIA": keywords(session, ("CILEVEL",)),
        "ES": keywords(session, ("OVERALL", "NONE"), ("CONTRAST",)),
        **unbuilt(session, "RANGES", "TEMPLATE", "FORMAT", "HARMONIC"),
    }
    asked = read_subcommands(cursor, readers, session.workspace)
    if "VARIABLES" not in asked:
        raise cursor.expected("numeric variables, BY and a factor")
    request = _Oneway(asked, cursor, session)
    columns = [*request.variables, request.factor]
    run_procedure(cursor, session, "Oneway", columns, asked.get("MISSING", ()), request.make)


def _variables(session: Session, cursor: Cursor) -> tuple[list[Column], Column]:
    variables = lists.numbers(cursor, session.workspace)
    cursor.need("BY")
    factor = lists.variable(cursor, session.workspace)
    if cursor.each_bracketed(Cursor.number):
        session.skip_part(cursor, "the range of values after the factor")
    return variables, factor


class _Oneway:
    def __init__(self, asked: Asked, cursor: Cursor, session: Session) -> None:
        self.asked, self.skip = asked, partial(session.skip, cursor)
        self.variables, self.factor = asked["VARIABLES"]
        self.level = cursor.level(number_after(asked.get("CRITERIA", {}), "CILEVEL", 0.95, cursor))
        self.statistics, self.post_hoc = asked.get("STATISTICS", {}), asked.get("POSTHOC", {})
        self.alpha = number_after(self.post_hoc, "ALPHA", 0.05, cursor)
        if not 0 < self.alpha < 1:
            raise cursor.error("ALPHA must lie between 0 and 1, as 0.05 does.")

    def make(self, cases: Cases) -> Made:
        listwise = self.variables if "LISTWISE" in self.asked.get("MISSING", ()) else []
        rows = [self._row(cases.complete(column, self.factor, *listwise), column) for column in self.variables]
        yield {"rows": rows}
        yield from self._tables(rows)
        if "MEANS" in self.asked.get("PLOT", ()):
            yield partial(self._plots, rows)

    def _row(self, cases: Cases, column: Column) -> Record:
        cells = cases.cells([self.factor])
        counted, levels = [cell.counted(column) for cell in cells], [cell.levels[0] for cell in cells]
        groups = GroupMeans.of(counted, whole_df=True)
        codes = np.array([cell.codes[0] for cell in cells]) if self.factor.type == "number" else np.arange(len(cells))
        row = about(column) | {"by": self.factor.name} | groups.f_test()
        row["groups"] = list(map(self._group, [*levels, "Total"], [*counted, cases.counted(column)]))
        if len(cells) < 2:
            self.skip(f"could not test {column.name}, which has fewer than two groups")
            return row
        row["anova"] = groups.anova(codes, self.asked.get("POLYNOMIAL", 0), unweighted=True)
        if "HOMOGENEITY" in self.statistics:
            row["homogeneity"] = levene_tests(counted)
        robust = {"WELCH": ("Welch", groups.welch), "BROWNFORSYTHE": ("Brown-Forsythe", groups.brown_forsythe)}
        row["robust"] = [{"test": name, **test()} for word, (name, test) in robust.items() if word in self.statistics]
        if "OVERALL" in self.asked.get("ES", ()):
            row["effect_sizes"] = [
                {"measure": _SIZES[key], "estimate": estimate, "ci_low": low, "ci_high": high}
                for key, (estimate, low, high) in groups.effect_sizes(self.level).items()
            ]
        return row | {"contrasts": list(self._contrasts(groups))} | self._post_hoc(groups, levels)

    def _group(self, level: str, counted: Counted) -> Record:
        found = counted.described
        found = found | t_test(found["mean"], found["se_mean"], counted.n - 1, self.level)
        return {"level": level, **{key: found[key] for key in (*GROUP, "min", "max", "ci_low", "ci_high")}}

    def _contrasts(self, groups: GroupMeans) -> Iterator[Record]:
        for coefficients in self.asked.get("CONTRAST", ()):
            name = " ".join(map(shown, coefficients))
            if len(coefficients) != len(groups.n):
                self.skip(f"left out the contrast {name}, as there are {len(groups.n)} groups")
                continue
            for variances, pooled in (("Assumed equal", True), ("Not assumed equal", False)):
                test = groups.contrast(np.array(coefficients), self.level, pooled)
                yield {"contrast": name, "variances": variances, **test}

    def _post_hoc(self, groups: GroupMeans, levels: Sequence[str]) -> Record:
        if not (methods := [method for method in TITLES if method in self.post_hoc]):
            return {}
        if not 3 <= len(levels) <= _MOST_COMPARED:
            self.skip(f"left out POSTHOC, which needs 3 to {_MOST_COMPARED} groups")
            return {}
        control = control_place("DUNNETT", self.post_hoc.get("DUNNETT", ()), self.factor.name, len(levels))
        seen = post_hoc.Observed(groups.n, groups.n, groups.mean, groups.variance, groups.ms_within, groups.df_within)
        pairs, subsets = list[Record](), []
        for method in methods:
            if method in post_hoc.ADJUSTMENTS:
                pairs += _pairs(seen, levels, method, 1 - self.alpha, control)
            if method in post_hoc.WITH_SUBSETS:
                for places, p in post_hoc.homogeneous_subsets(seen, method, 1 - self.alpha):
                    subsets.append({"method": TITLES[method], "levels": [levels[at] for at in places], "p": p})
        return {"comparisons": pairs, "subsets": subsets}

    def _tables(self, rows: Sequence[Record]) -> Iterator[Block]:
        ends = interval(self.level)
        if "DESCRIPTIVES" in self.statistics:
            columns: Shown = {**GROUP, **ends, "min": "Minimum", "max": "Maximum"}
            yield listed("Descriptives", rows, "groups", {"level": self.factor.label}, columns)
        yield levene_table(rows)
        yield anova_table(rows)
        columns = {"estimate": "Point Estimate", **ends}
        yield listed("ANOVA Effect Sizes", rows, "effect_sizes", {"measure": ""}, columns)
        yield listed("Robust Tests of Equality of Means", rows, "robust", {"test": ""}, F_TEST)
        columns = {"difference": "Value of Contrast", "se": "Std. Error", "t": "t", "df": DF, "p": SIG, **ends}
        yield listed("Contrast Tests", rows, "contrasts", {"contrast": "Contrast", "variances": "Variances"}, columns)
        for row in rows:
            yield self._comparisons_table(row)
            for method in dict.fromkeys(each["method"] for each in row.get("subsets", ())):
                yield _subsets_table(row, method)

    def _comparisons_table(self, row: Record) -> Table:
        lines = []
        for pair in row.get("comparisons", ()):
            marked = {"difference": three(pair["difference"], "*" if pair["p"] < self.alpha else "")}
            lines.append([pair["method"], pair["first"], pair["second"], pair | marked])
        columns: Shown = {
            "difference": "Mean Difference (I-J)",
            "se": "Std. Error",
            "p": SIG,
            **interval(1 - self.alpha),
        }
        stubs, note = ["", f"(I) {self.factor.label}", "(J)"], f"* Significant at the {format_limit(self.alpha)} level."
        return table(f"Multiple Comparisons: {row['label']}", "comparisons", stubs, columns, lines, note)

    def _plots(self, rows: Sequence[Record]) -> Iterator[Block]:
        from betaweight.report.plots import variables

        return (variables.means_plot(row["label"], self.factor.label, row["groups"][:-1], self.level) for row in rows)


def _pairs(
    groups: post_hoc.Observed, levels: Sequence[str], method: str, level: float, control: int
) -> Iterator[Record]:
    pairs = post_hoc.differences(groups, method, level, control, earlier_first=True)
    found = {"difference": pairs.found.b, "se": pairs.found.se}
    found |= pairs.adjusted(post_hoc.ADJUSTMENTS[method], np.ones(len(pairs.first), bool))
    for at, (first, second) in enumerate(zip(pairs.first, pairs.second, strict=True)):
        named = {"method": TITLES[method], "first": levels[first], "second": levels[second]}
        yield named | {key: float(values[at]) for key, values in found.items()}


def _subsets_table(row: Record, method: str) -> Table:
    subsets = [(each["levels"], each["p"]) for each in row["subsets"] if each["method"] == method]
    groups = ((group["level"], group["n"], group["mean"]) for group in row["groups"][:-1])
    note = "The cells hold group means. The tests use the harmonic mean of the group sizes."
    return subsets_table(f"Homogeneous Subsets, {method}: {row['label']}", "", groups, subsets, note)
