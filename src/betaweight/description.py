"""A description of data as users hold it: it can show and save itself."""

from pathlib import Path
from typing import Any

import polars as pl

from betaweight.analysis.descriptives.overview import Overview
from betaweight.analysis.finding import Finding
from betaweight.analysis.frames import plain
from betaweight.presenting import JSON_FORMAT, Presentable
from betaweight.report.document import Document
from betaweight.report.overview import describe_document
from betaweight.wording.voices import COMMAND_LINE, PYTHON


class Description(Presentable):
    """The variables as they were understood, the reliability of any scales, and the table of the sample."""

    def __init__(self, overview: Overview) -> None:
        self._overview, self.notes = overview, overview.table.notes

    @property
    def variables(self) -> pl.DataFrame:
        return self._overview.variables(PYTHON)

    @property
    def scales(self) -> pl.DataFrame:
        return self._overview.reliabilities.scales

    @property
    def scale_items(self) -> pl.DataFrame:
        return self._overview.reliabilities.items

    @property
    def characteristics(self) -> pl.DataFrame:
        return self._overview.characteristics

    @property
    def findings(self) -> list[Finding]:
        return self._overview.findings

    def document(self, full: bool = False) -> Document:
        return describe_document(self._overview)

    def to_dict(self) -> dict[str, Any]:
        overview = self._overview
        record: dict[str, Any] = {"format": JSON_FORMAT, "rows": overview.table.frame.height}
        record |= {"variables": overview.variables(COMMAND_LINE)}
        record |= {"scales": self.scales, "scale_items": self.scale_items} if overview.spec.scale else {}
        record |= {"characteristics": self.characteristics} if overview.characterises else {}
        return {**plain(record), "notes": plain(list(self.notes)), "findings": plain(self.findings)}

    @property
    def input_paths(self) -> list[Path]:
        return list(self._overview.table.paths)
