"""One analysis as a report sees it. Tables, sentences and plots are all plain functions of this."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from betaweight.analysis.analysis import Analysis
from betaweight.analysis.finding import Finding
from betaweight.analysis.findings.review import findings
from betaweight.analysis.models import Model
from betaweight.caching import cached_property
from betaweight.design.design import Design
from betaweight.design.formula import Formula
from betaweight.fitting.analysed import AnalysedData
from betaweight.fitting.fit import Capability, Fit
from betaweight.fitting.imputation.imputed import ImputedData
from betaweight.report.document import Interval, Text
from betaweight.report.labels import Labels
from betaweight.report.names import Names
from betaweight.report.numbers import shared_decimals, telling_sizes
from betaweight.spec import Spec

SHEET_ROWS = 10_000


def size_key(value: float) -> str:
    """The same for two routes to one estimate, whatever its sign."""
    return f"{abs(value):.7g}"


@dataclass(frozen=True, eq=False)
class Context:
    """Making one computes nothing. What a `remembered` function of it works out is kept on it.

    `full` is for a report file, and `sheet` for a spreadsheet, which has room for far longer tables. In a `paper`,
    a table or figure has only what a journal would print.
    If `introduced`, a text gives a long label once, and then the name. `printed` has the decimals that a
    paper's tables give each estimate, under its `size_key`.
    """

    analysis: Analysis
    sections: tuple[str, ...] = ()
    full: bool = False
    sheet: bool = False
    introduced: bool = False
    paper: bool = False
    stepped: bool = False
    printed: Mapping[str, int] = field(default_factory=dict)

    @property
    def spec(self) -> Spec:
        return self.analysis.spec

    @property
    def fit(self) -> Fit:
        """The final model."""
        return self.analysis.fit

    @property
    def data(self) -> AnalysedData:
        return self.analysis.data

    @property
    def design(self) -> Design:
        return self.data.design

    @property
    def formula(self) -> Formula:
        return self.data.formula

    @property
    def model(self) -> Model:
        """The final one."""
        return self.analysis.models[-1]

    @property
    def perfect(self) -> bool:
        return self.fit.perfect

    @property
    def has_cases(self) -> bool:
        return self.fit.has(Capability.CASES)

    @property
    def has_residuals(self) -> bool:
        return self.has_cases and self.fit.has(Capability.DIAGNOSTICS) and not self.perfect

    @property
    def imputations(self) -> tuple[int, ...]:
        """The numbers of those that are pooled, if any. Checks and plots show the first."""
        return self.data.origin.numbers if isinstance(self.data, ImputedData) else ()

    @property
    def examined_note(self) -> str:
        numbers = self.imputations
        return f"This shows imputation {numbers[0]} of the {len(numbers)}." if numbers else ""

    @property
    def selected(self) -> bool:
        """Whether a search looked at any term."""
        return bool(self.analysis.path.screened)

    @cached_property
    def labels(self) -> Labels:
        return Labels(self.analysis, calm=self.analysis.command == "fit")

    @cached_property
    def short_labels(self) -> Labels:
        """Cut to the room that a table has."""
        longest = None if self.sheet else 64 if self.full else 44
        return Labels(self.analysis, longest, self.stepped, calm=self.analysis.command == "fit")

    @property
    def in_steps(self) -> "Context":
        """For a table that passes its slopes through `per_step`. A paper gives them for round numbers of units."""
        return replace(self, stepped=True) if self.paper and not self.spec.penalised else self

    def per_step(self, record: dict[str, Any], coefficient: str) -> dict[str, Any]:
        if not self.stepped or (step := self.labels.step_of(coefficient)) == 1:
            return record
        known = {key: value for key, value in record.items() if value is not None}
        slopes = {key: known[key] * step for key in known.keys() & ("b", "se", "ci_low", "ci_high")}
        return record | slopes | {key: known[key] ** step for key in known if key.startswith("ratio")}

    @cached_property
    def names(self) -> Names:
        return Names(self.analysis, Labels(self.analysis), self.introduced)

    @property
    def findings(self) -> list[Finding]:
        return findings(self.analysis, self.sections)

    @property
    def has_products(self) -> bool:
        """Whether the final model has a product or a power."""
        return any(self.formula.terms[term].degree > 1 for term in self.fit.terms)

    @property
    def group(self) -> str:
        """Of a split analysis, as in "sex = Male"."""
        return ", ".join(f"{name} = {level}" for name, level in (self.analysis.group or {}).items())

    @property
    def is_one_of_several(self) -> bool:
        return bool(self.analysis.group or self.analysis.siblings)

    def in_group(self, title: Text) -> Text:
        return [title, f" ({self.group})"] if self.group else title

    def records(self, key: str) -> list[dict[str, Any]]:
        """The rows of one table of the JSON result."""
        return self.analysis.table(key).to_dicts()

    def decimals(self, value: float, *beside: float | Interval | None) -> int:
        """For an estimate in the text: those that it has in a table, or else those that it would have alone in one."""
        limits = (each.low for each in beside if isinstance(each, Interval) and each.low)  # two tables may have it
        found = (self.printed.get(size_key(each)) for each in (*limits, value))
        return next(filter(None, found), None) or shared_decimals(telling_sizes([value, *beside]))

    def predictors(self, terms: Iterable[int] | None = None) -> list[str]:
        """Those in these terms, or in the final model."""
        own = self.fit.terms if terms is None else terms
        return list(dict.fromkeys(name for term in own for name, _ in self.formula.terms[term].parts))

    def reference(self, name: str) -> str:
        factor = self.design.factors[name]
        return factor.levels[factor.reference]

    def significant(self, p: float | None) -> bool:
        return p is not None and p < self.spec.alpha

    def most(self, terminal: int, file: int, sheet: int = SHEET_ROWS) -> int:
        return sheet if self.sheet else file if self.full else terminal
