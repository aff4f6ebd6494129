"""Results as users hold them: an analysis that can also show, plot and save itself, and a collection of those."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from betaweight.analysis.analysis import Analysis, section
from betaweight.analysis.coefficients import coefficient_table
from betaweight.analysis.diagnostics import case_statistics
from betaweight.analysis.finding import Finding
from betaweight.analysis.frames import plain
from betaweight.analysis.models import Model
from betaweight.analysis.record import to_record
from betaweight.caching import cached_property
from betaweight.data.source import Variable
from betaweight.errors import InputError, Unavailable
from betaweight.files import check_outputs
from betaweight.fitting.imputation.imputed import ImputedData
from betaweight.presenting import JSON_FORMAT, Presentable
from betaweight.report.document import Document
from betaweight.sections import REGISTRY
from betaweight.wording.messages import named
from betaweight.wording.words import listing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from betaweight.report.prose import WrittenResults


# Where to find what statsmodels, scikit-learn and R call by these names.
_ELSEWHERE = {
    "print(result)": ("summary",),
    "result.coefficients": ("params", "coef", "coef_", "coefs", "bse", "pvalues", "tvalues", "conf_int", "beta", "vif"),
    "result.models[-1].fit": ("fit", "r2", "adj_r2", "rsquared", "rsquared_adj", "aic", "bic", "fvalue", "anova"),
    "result.cases": ("resid", "residuals", "fitted", "fittedvalues"),
    "result.sample.n": ("n", "nobs"),
}


class Result:
    """One regression. Each key of the JSON result is an attribute, computed on first use and then kept."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.spec = analysis, analysis.spec
        self.outcome, self.group, self.sample = analysis.outcome, analysis.group, analysis.sample
        self.error = analysis.error and str(analysis.error)  # why this group could not be fitted

    @property
    def command(self) -> str:
        """The command of SPSS syntax that asked for it, or "fit"."""
        return self.analysis.command

    @property
    def line(self) -> int | None:
        """Of that command."""
        return self.analysis.line

    @property
    def models(self) -> list[Model]:
        return self.analysis.models

    @property
    def coefficients(self) -> pl.DataFrame:
        """Of the final model."""
        return coefficient_table(self.analysis.fit)

    @property
    def findings(self) -> list[Finding]:
        """The most serious first."""
        from betaweight.analysis.findings.review import findings

        return findings(self.analysis, self.spec.sections)

    def test(self, *hypotheses: str) -> pl.DataFrame:
        """One row for each hypothesis, such as "optimism = support" or "age = 0, stress = 0"."""
        from betaweight.analysis.model.hypotheses import hypothesis_tests

        return hypothesis_tests(self.analysis.fit, hypotheses)

    def predict(self, data: Any) -> pl.DataFrame:
        """Predictions with confidence and prediction intervals, for new cases in any form that `regress` takes."""
        from betaweight.analysis.prediction.score import score_of

        return score_of(self.analysis.fit).predict(data)

    def case_statistics(self, *names: str) -> pl.DataFrame:
        """Only these columns of `cases`, which is quicker; also dffit, dfbeta, ci_low, ci_high, pi_low and pi_high."""
        return case_statistics.case_table(self.analysis.fit, names or case_statistics.ALL)

    @cached_property
    def text(self) -> "WrittenResults":
        """The results in APA style: `short` and `long`."""
        from betaweight.report.prose import written_results

        return written_results(self.analysis)

    @property
    def plots(self) -> list[str]:
        """The names that `plot` takes for this model."""
        from betaweight.report.plots import figures

        return list(figures(self.analysis))

    def plot(self, name: str = "coefficients", path: str | Path | None = None) -> "Figure":
        """One of `plots` as a Matplotlib figure, also saved as PNG, SVG or PDF if a path is given."""
        from betaweight.report.plots import figure

        return _saved(figure(self.analysis, name).draw(), path)

    def to_dict(self) -> dict[str, Any]:
        record = to_record(self.analysis)
        if "text" in self.spec.sections and not self.error:
            record["text"] = {"short": self.text.short, "long": self.text.long}
        return record

    def save(self, path: str | Path) -> None:
        """Write a report in the format of the extension: .html, .docx, .xlsx, .md, .tex, .txt or .json."""
        Results([self]).save(path)

    def save_cases(self, path: str | Path) -> None:
        """Write the data with the case statistics added, as .csv, .xlsx, .sav or .parquet."""
        Results([self]).save_cases(path)

    def save_predictions(self, path: str | Path) -> None:
        """Write the new cases of `predict` with their predictions added, in the same formats."""
        Results([self]).save_predictions(path)

    def save_model(self, path: str | Path) -> None:
        """Write the final model, and no row of data, as a .json file for `betaweight.load` and `betaweight predict`."""
        Results([self]).save_model(path)

    def save_imputations(self, path: str | Path) -> None:
        """Write the original cases and each imputation below them, numbered in Imputation_, as SPSS does."""
        Results([self]).save_imputations(path)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(key for listing in REGISTRY for key in section(listing).keys)]

    def __getattr__(self, name: str) -> Any:
        """A key of a section."""
        if not name.startswith("_") and any(name in section(listing).keys for listing in REGISTRY):
            return self.analysis.value(name)
        hint = "".join(f" Use {place}." for place, names in _ELSEWHERE.items() if name in names)
        raise AttributeError(f"A Result has no '{name}'.{hint}")

    def __repr__(self) -> str:
        return repr(Results([self]))

    def _repr_html_(self) -> str:
        return Results([self])._repr_html_()


@dataclass(frozen=True, repr=False, eq=False)
class Results(Presentable):
    """Several analyses: the groups of `regress_by`, the models of `compare`, or all that a syntax file ran.

    `tables` and `findings` hold what belongs to no one regression. `build_document` replaces the usual report; it is
    told whether a full one, for a file, is wanted. `inputs` are further files that must never be written over.
    """

    analyses: Sequence[Result]
    tables: Sequence[Mapping[str, Any]] = ()
    findings: Sequence[Finding] = ()
    build_document: Callable[[bool], Document] | None = None
    inputs: Sequence[Path] = field(default=())

    def __len__(self) -> int:
        return len(self.analyses)

    def __iter__(self) -> Iterator[Result]:
        return iter(self.analyses)

    def __getitem__(self, key: int | str) -> Result:
        """By position, by a group's level, or by an outcome that has one model."""
        if not isinstance(key, str):
            return self.analyses[key]
        names = [", ".join(each.group.values()) if each.group else each.outcome for each in self.analyses]
        counts = Counter(names)
        pairs = zip(names, self.analyses, strict=True)
        groups = {name: each for name, each in pairs if (counts[name] == 1 if each.analysis.siblings else each.group)}
        if key not in groups:
            raise KeyError(f"There is no group '{key}'. Use {listing([*map(repr, groups), 'a position'], 'or')}.")
        return groups[key]

    @cached_property
    def coefficients(self) -> pl.DataFrame:
        """The final coefficients of every analysis that could be fitted, after its `outcome` and `group`."""
        return pl.concat(
            each.coefficients.select(
                pl.lit(each.outcome).alias("outcome"),
                pl.lit(each.group and ", ".join(each.group.values()), pl.String).alias("group"),
                *([pl.lit(each.spec.formula).alias("formula")] if each.analysis.siblings else []),
                pl.all(),
            )
            for each in self.analyses
            if not each.error
        )

    @cached_property
    def slope_differences(self) -> pl.DataFrame:
        """The tests that each term's slopes differ between the groups and, with no `term`, that any do."""
        from betaweight.analysis.comparing.slopes import slope_differences

        return slope_differences([each.analysis for each in self.analyses])

    def plot(self, name: str = "forest", path: str | Path | None = None) -> "Figure":
        """The forest plot of all the analyses, also saved as PNG, SVG or PDF if a path is given."""
        from betaweight.report.context import Context
        from betaweight.report.plots import forest
        from betaweight.report.sides import of_analyses

        analyses = [each.analysis for each in self.analyses]
        found = list(forest.figures(of_analyses(Context(analyses[0]), analyses))) if analyses else []
        if name != "forest" or not found:
            raise InputError("Two analyses or more share one plot, 'forest'. For the others, call results[0].plot.")
        return _saved(found[0].draw(), path)

    def document(self, full: bool = False) -> Document:
        if self.build_document:
            return self.build_document(full)
        from betaweight.report.build import build_document

        return build_document([each.analysis for each in self.analyses], self.findings, full)

    def to_dict(self) -> dict[str, Any]:
        analyses = [each.to_dict() for each in self.analyses]
        record = {"format": JSON_FORMAT, "analyses": analyses, "tables": self.tables, "findings": self.findings}
        if not self.build_document and any(each.spec.by for each in self.analyses):
            try:
                record["slope_differences"] = self.slope_differences
            except Unavailable:
                record["slope_differences"] = None
        return {key: each if key == "analyses" else plain(each) for key, each in record.items()}

    def save_cases(self, path: str | Path) -> None:
        """Write the data with the case statistics added. With groups, each row has those of its own group's model."""
        from betaweight.data.writing.contents import aligned, free_name
        from betaweight.data.writing.source_copy import Reading
        from betaweight.data.writing.write import write_with_columns
        from betaweight.prepare.saving import new_columns

        fitted = [each.analysis for each in self.analyses if not each.error]
        if not fitted or any(not each.group or each.data.study is not fitted[0].data.study for each in fitted[1:]):
            raise InputError("Case statistics can be saved for one regression only. In syntax, use /SAVE and SAVE.")
        if any(
            each.data.frequency and isinstance(each.data, ImputedData) and each.data.origin.drawn for each in fitted
        ):
            raise InputError("The cases of one row were imputed apart, so the row has no statistics of its own.")
        chunks = case_statistics.saved_columns([each.fit for each in fitted])
        first = next(chunks)
        labels: dict[str, str | Variable] = {name: case_statistics.label(name) for name in first.columns[1:]}
        columns = (chunk.drop("row") for chunk in chain([first], chunks))
        study = fitted[0].data.study
        if study.plan and study.plan.inputs:
            made, described = new_columns(study.plan, study.dataset, path)
            named_apart = {name: free_name(name, {each.casefold() for each in described}) for name in labels}
            columns = (own.hstack(more.rename(named_apart, strict=False)) for own, more in aligned(made, columns))
            labels = {**{named_apart[name]: label for name, label in labels.items()}, **described}
        reading = Reading(study.missing_codes, study.raw, study.number_columns)
        check_outputs([path], self.input_paths)
        write_with_columns(path, study.source, columns, labels, reading)

    def save_imputations(self, path: str | Path) -> None:
        """Write the original cases and each imputation below them, numbered in Imputation_, as SPSS does."""
        from betaweight.data.writing.write import write_table
        from betaweight.fitting.imputation.saving import stacked_table

        fitted = [each.analysis for each in self.analyses if not each.error]
        if any(each.data.study is not fitted[0].data.study for each in fitted):
            raise InputError("Imputations can be saved for one model only.")
        check_outputs([path], self.input_paths)
        write_table(path, stacked_table([each.data for each in fitted], path))

    def save_predictions(self, path: str | Path) -> None:
        """Write the new cases with their predictions added. With groups, each has that of its own group's model."""
        from betaweight.analysis.prediction.saving import save_by_group, save_predictions
        from betaweight.analysis.prediction.score import score_of

        first = self.analyses[0].analysis if self.analyses else None
        if not (first and first.new_cases) or first.siblings or (len(self.analyses) > 1 and not first.spec.by):
            raise no_predictions()
        check_outputs([path], self.input_paths)
        if first.spec.by:
            save_by_group([each.analysis for each in self.analyses], path)
        else:
            save_predictions(score_of(first.fit), first.new_cases, path)

    def save_model(self, path: str | Path) -> None:
        """Write the final model of the only analysis."""
        from betaweight.analysis.prediction.model_file import write_model
        from betaweight.report.context import Context

        check_model_path(path, several=len(self.analyses) != 1)
        analysis = self.analyses[0].analysis
        write_model(analysis.fit, Context(analysis).short_labels.outcome, path, self.input_paths)

    @property
    def input_paths(self) -> list[Path]:
        sources = (
            source for each in self.analyses for source in (each.analysis.source, each.analysis.new_cases) if source
        )
        return list({*self.inputs, *(path for source in sources for path in source.paths)})


def _saved(figure: "Figure", path: str | Path | None) -> "Figure":
    from betaweight.report.writers.figures import save_figure

    if path is not None:
        save_figure(figure, path)
    return figure


def no_predictions() -> InputError:
    return InputError("Saving predictions needs one model, and new cases from " + named("predict") + ".", "predict")


def check_model_path(path: str | Path, several: bool) -> None:
    if several:
        raise InputError(
            "A model file holds one model. To save that of a group, choose it with " + named("where") + "."
        )
    if Path(path).suffix.lower() != ".json":
        raise InputError(f"A model file is JSON, so end the name of {path} in .json.")
