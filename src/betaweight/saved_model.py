"""A model that was saved to a file, as users hold it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from betaweight.analysis.finding import Finding
from betaweight.analysis.frames import plain
from betaweight.analysis.prediction.accuracy import Accuracy, accuracy, accuracy_findings, holds_outcome
from betaweight.analysis.prediction.model_file import Stored, read_model
from betaweight.analysis.prediction.outline import Outline, outline, outline_findings
from betaweight.caching import cached_property
from betaweight.data.source import Source
from betaweight.design.new_cases import NewCases, open_new_cases
from betaweight.errors import Unavailable, match_name
from betaweight.files import check_outputs
from betaweight.fitting.study import missing_codes
from betaweight.presenting import JSON_FORMAT, Presentable
from betaweight.report.document import Document
from betaweight.spec import Spec, reading_only


class SavedModel(Presentable):
    """It predicts as the result that saved it did. Each method takes `missing_code` and the options of `read`."""

    def __init__(self, path: Path) -> None:
        self.path, self.stored = path, read_model(path)
        self.outcome, self.n = self.stored.outcome, self.stored.n
        self.columns = [each.name for each in self.stored.score.predictors.raw_columns]  # that new cases must have

    @property
    def input_paths(self) -> list[Path]:
        return [self.path]

    @property
    def coefficients(self) -> pl.DataFrame:
        b = self.stored.coefficients
        return pl.DataFrame({"name": list(b), "b": list(b.values())}, {"name": pl.String, "b": pl.Float64})

    def predict(self, data: Any, **options: Any) -> pl.DataFrame:
        """Predictions with confidence and prediction intervals, for new cases in any form that `regress` takes."""
        scored = self.scored(data, **options)
        return scored.stored.score.predict(scored.new)

    def accuracy(self, data: Any, **options: Any) -> Accuracy:
        """How well it predicts new cases that hold the outcome."""
        scored = self.scored(data, **options)
        return accuracy(scored.stored.score, scored.new)

    def save_predictions(self, data: Any, path: str | Path, **options: Any) -> None:
        """Write the new cases with their predictions added, as .csv, .xlsx, .sav or .parquet."""
        self.scored(data, **options).save_predictions(path)

    def scored(self, data: Any, id: str | None = None, missing_code: Any = (), **options: Any) -> "Scored":
        score, spec = self.stored.score, Spec("", missing_code=missing_code, **reading_only(options))
        new = open_new_cases(data, score.reading, spec.read_options)
        names = [each.name for each in score.with_outcome.raw_columns]
        stored = replace(self.stored, score=score.with_codes(missing_codes(spec.for_columns(names), names, names)))
        return Scored(stored, new, id and match_name(id, new.names, option="id"), self.path)

    def to_dict(self) -> dict[str, Any]:
        record = {"outcome": self.outcome, "n": self.n, "columns": self.columns, "coefficients": self.coefficients}
        return {"format": JSON_FORMAT, **plain(record)}

    def document(self, full: bool = False) -> Document:
        from betaweight.report.needs import needs_table
        from betaweight.report.scoring import model_document

        document = model_document(self.stored)
        return replace(document, blocks=[needs_table(self.stored.score), *document.blocks])


@dataclass(frozen=True, repr=False)
class Scored(Presentable):
    """What `betaweight predict` shows."""

    stored: Stored
    new: Source
    id: str | None
    path: Path  # of the model

    @property
    def input_paths(self) -> list[Path]:
        return [self.path, *self.new.paths]

    def save_predictions(self, path: str | Path) -> None:
        from betaweight.analysis.prediction.saving import save_predictions

        check_outputs([path], self.input_paths)
        save_predictions(self.stored.score, self.new, path)

    @cached_property
    def _cases(self) -> NewCases:
        return NewCases(self.new, self.stored.score.predictors)

    @cached_property
    def _outline(self) -> Outline:
        return outline(self.stored.score, self._cases)

    @cached_property
    def _accuracy(self) -> Accuracy | Unavailable | None:
        try:
            return accuracy(self.stored.score, self.new) if holds_outcome(self.stored.score, self.new) else None
        except Unavailable as reason:
            return reason

    @property
    def _findings(self) -> list[Finding]:
        found = [*outline_findings(self._outline)]
        if isinstance(self._accuracy, Unavailable):
            found.append(Finding("unavailable", "note", ("accuracy",), self._accuracy.message))
        elif self._accuracy:
            found += accuracy_findings(self._accuracy)
        return sorted(found, key=lambda each: each.rank)

    def to_dict(self) -> dict[str, Any]:
        whole = len(self._outline.first) == self._outline.count
        record = {
            "outcome": self.stored.outcome,
            "predictions": self._outline.first if whole else pl.concat(self.stored.score.chunks(self._cases)),
            "accuracy": self._accuracy if isinstance(self._accuracy, Accuracy) else None,
            "findings": self._findings,
        }
        return {"format": JSON_FORMAT, "analyses": [plain(record)], "tables": [], "findings": []}

    def document(self, full: bool = False) -> Document:
        from betaweight.report.scoring import scoring_document

        found = self._accuracy if isinstance(self._accuracy, Accuracy) else None
        return scoring_document(self.stored, self.new, self._outline, found, self._findings, self.id, full)
