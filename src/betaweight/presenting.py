"""What all that users hold has in common: it shows and saves itself, as a document or as JSON."""

import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from betaweight.errors import InputError
from betaweight.files import replacing
from betaweight.report import writers
from betaweight.report.document import Document
from betaweight.wording.messages import phrase
from betaweight.wording.voices import PYTHON
from betaweight.wording.words import listing

JSON_FORMAT = 1


class Presentable(ABC):
    @abstractmethod
    def document(self, full: bool = False) -> Document:
        """A `full` one is for a file."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    @property
    def input_paths(self) -> list[Path]:
        """The files that must never be written over."""
        return []

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), allow_nan=False)

    def save(self, path: str | Path) -> None:
        """Write a report in the format of the extension: .html, .docx, .xlsx, .md, .tex, .txt or .json."""
        check_report_path(path)
        if Path(path).suffix.lower() != ".json":
            writers.save(self.document(full=True), path, self.input_paths)
            return
        with replacing(path, self.input_paths) as file:
            file.write_text(self.to_json() + "\n", encoding="utf-8")

    def __repr__(self) -> str:
        from betaweight.report.writers import terminal

        return terminal.render(self.document(), color=False, voice=PYTHON)

    def _repr_html_(self) -> str:
        from betaweight.report.writers import html

        return html.fragment(self.document().blocks, css=True, voice=PYTHON)


def check_report_path(path: str | Path) -> None:
    suffix, formats = Path(path).suffix.lower(), (*writers.FORMATS, ".json")
    if suffix == ".pdf":
        raise InputError(f"Cannot write {path}. For a PDF, write .docx or .html, and print that to PDF.")
    if suffix in (".csv", ".sav"):
        words = "A report cannot be a {} file, but its tables can be an .xlsx. For rows of data, use {save_cases} or "
        raise InputError(phrase(words + "{save_predictions}.", suffix))
    if suffix not in formats:
        raise InputError(f"Cannot tell which format to write {path} in. End its name in {listing(formats, 'or')}.")
    if suffix in (".md", ".tex"):
        from betaweight.report.writers.folder import figure_folder

        figure_folder(Path(path).expanduser())
