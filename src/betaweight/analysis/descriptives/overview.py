"""What can be said of data without a model: the variables as they are understood, their scales, and Table 1."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from betaweight.analysis.descriptives import characteristics
from betaweight.analysis.descriptives.scales import Reliabilities, item_moments
from betaweight.analysis.finding import Finding
from betaweight.analysis.findings.coding import answers_in_words
from betaweight.analysis.findings.missing_codes import code_findings, count_codes
from betaweight.caching import cached_property
from betaweight.data import Table, describe
from betaweight.data.source import Variable, Wishes
from betaweight.design.cases import Cases, Recipe
from betaweight.errors import InputError, match_name
from betaweight.fitting.imputed_files import each_case_once, imputation_column
from betaweight.fitting.profile import profile_sums
from betaweight.fitting.study import missing_codes
from betaweight.prepare.plan import read_plan
from betaweight.prepare.source import Prepared
from betaweight.spec import Spec
from betaweight.wording.messages import Voice, named
from betaweight.wording.numbers import as_typed

_MOST_LEVELS = 20  # text with more, such as a name or a comment, is no characteristic


class Overview:
    """Every row counts once. A column that a model would refuse is described by its problem, unless it is needed."""

    def __init__(self, table: Table, spec: Spec) -> None:
        if not imputation_column(spec.by):
            table = each_case_once(table)
        self.table, self.spec = table, (spec := spec.for_columns(table.names))
        source = Prepared(table, read_plan(spec, table.names))
        if len(spec.by) > 1:
            raise InputError("The sample is described by one variable at a time. Give " + named("by") + " once.", "by")
        self.by = match_name(spec.by[0], source.names, option="by") if spec.by else None
        self._categorical = {match_name(name, source.names, option="categorical") for name in spec.categorical}
        self._categorical.update(filter(None, [self.by]))
        self._codes = missing_codes(spec, source.names, table.names)
        if set(spec.show) - {"characteristics", "all"}:
            raise InputError("Without a model, the only section to show is characteristics.", "show")
        self.names, self.characterises = source.names, bool(spec.by or spec.show)
        usable = [name for name in source.names if name in source.plan.levels or self._is_usable(name)]
        self.data = source.load_as(usable, Wishes(self._categorical, (), self._codes, {}))

    def _is_usable(self, name: str) -> bool:
        if name in self.table.names and name not in self._categorical:
            return not self.table.describe_variable(name, codes=self._codes.get(name, ()))["problem"]
        return True

    @cached_property
    def _frame(self) -> pl.DataFrame:
        assert self.data.frame is not None
        return self.data.frame

    def variables(self, voice: Voice) -> pl.DataFrame:
        """As `Table.describe`, with each variable's unit and its labelled codes."""
        known = [self.data.variables.get(name) or Variable(name) for name in self.names]
        codes = [
            [{"code": as_typed(code), "label": text} for code, text in each.value_labels.items()] for each in known
        ]
        return describe.table_of([self._row(name, voice) for name in self.names]).with_columns(
            unit=pl.Series([each.unit for each in known], dtype=pl.String),
            codes=pl.Series(codes, dtype=pl.List(pl.Struct({"code": pl.String, "label": pl.String}))),
        )

    def _row(self, name: str, voice: Voice) -> dict[str, Any]:
        if name not in self.data.variables:
            return self.table.describe_variable(name, codes=self._codes.get(name, ()), voice=voice)
        return describe.of_column(self._frame.get_column(name), self.data.variables[name], self.table.origin)

    def _cases(self, names: list[str], categorical: frozenset[str] = frozenset()) -> Cases:
        frame = pl.DataFrame([self._frame.get_column(name) for name in names])
        return Recipe({name: name for name in names}, categorical, listwise=False)(frame, 0)

    @cached_property
    def reliabilities(self) -> Reliabilities:
        scales, cases = self.data.plan.scales, Cases(self._frame.height, 0, {}, {}, carried=self._frame.to_dict())
        return Reliabilities(scales, item_moments(scales, False, cases), self.spec.level)

    @cached_property
    def characteristics(self) -> pl.DataFrame:
        """Of every variable but dates, a scale's items, case numbers and text with many values."""
        items = {item for scale in self.data.plan.scales.values() for item in scale.items}
        known = {name: self.data.variables[name] for name in self.names if name in self.data.variables}
        known = {
            name: each
            for name, each in known.items()
            if name in self._categorical
            or (
                name not in items
                and each.kind != "date"
                and len(each.levels) <= _MOST_LEVELS
                and not self._numbers_cases(name)
            )
        }
        categorical = [name for name, each in known.items() if each.categorical or name in self._categorical]
        cases = self._cases(list(known), frozenset(categorical))
        characteristics.refuse_too_many(len(cases.categories[self.by].values) if self.by else 1, 0)
        counted = characteristics.count_values(self.by, (), False, cases)
        return characteristics.characteristics_table(counted, known, categorical, self.by)

    def _numbers_cases(self, name: str) -> bool:
        """Whole numbers that never repeat, and leave few gaps."""
        values = self._frame.get_column(name).to_physical().cast(pl.Float64).to_numpy()
        dense = len(values) > _MOST_LEVELS and np.ptp(values) < 2 * len(values)
        return bool(dense and not (values % 1).any() and len(np.unique(values)) == len(values))

    @cached_property
    def findings(self) -> list[Finding]:
        ranked = {*self.data.plan.levels, *self.data.plan.inputs}
        read = [each for name, each in self.data.variables.items() if name not in ranked]
        found = [*self._suspicious(read), *self.reliabilities.findings(), *answers_in_words(read, self.table.names)]
        return sorted(found, key=lambda finding: finding.rank)

    def _suspicious(self, variables: list[Variable]) -> Iterator[Finding]:
        for each in (each for each in variables if each.kind == "number"):  # as a level, Refused does no harm
            cases = replace(self._cases([each.name]), gaps=True)
            for profile in profile_sums("", cases).values():
                yield from code_findings(each, profile, partial(count_codes, each.name, cases=cases))
