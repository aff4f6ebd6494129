"""The job that writes a file for the user to download."""

import secrets
import shutil
from collections.abc import Callable
from pathlib import Path

from betaweight.app.documents import DocumentJob
from betaweight.app.folder import new_place
from betaweight.app.jobs import Job
from betaweight.app.run import Run
from betaweight.app.state import State
from betaweight.errors import InputError
from betaweight.report import writers
from betaweight.saved import dump_analysis
from betaweight.spec import Spec

REPORT_FORMATS = {
    ".docx": "Word", ".html": "Web page", ".xlsx": "Excel", ".tex": "LaTeX", ".md": "Markdown", ".txt": "Plain text",
    ".json": "JSON",
}  # fmt: skip
DOCUMENT_FORMATS = {suffix: REPORT_FORMATS[suffix] for suffix in (".docx", ".html", ".xlsx", ".tex", ".md")}
CASE_FORMATS = {".sav": "SPSS", ".xlsx": "Excel", ".csv": "CSV", ".parquet": "Parquet"}
_WRITERS = {"report": "save", **{what: f"save_{what}" for what in ("cases", "predictions", "imputations")}}


class Export(Job):
    """`kind` is what to write and in which format, as in "report.docx". It describes the analysis at the click."""

    def __init__(self, kind: str, source: Run | DocumentJob, folder: Path, changed: Callable[[], None]) -> None:
        super().__init__(changed, "Preparing the download")
        self.kind, self.source, self.folder = kind, source, folder
        self.key = secrets.token_hex(8)
        self.file: Path | None = None

    def work(self) -> None:
        path = self._of_run(self.source) if isinstance(self.source, Run) else self._of_document(self.source)
        if len(list(path.parent.iterdir())) > 1:  # LaTeX and Markdown keep their figures in a folder
            path = _zipped(path, self.folder)
        self.file = path

    def _of_document(self, job: DocumentJob) -> Path:
        self.wait_for(job)
        if not (made := job.made):
            raise job.error or InputError("It is unfinished or was stopped, so there is nothing to download.")
        what, _, suffix = self.kind.partition(".")
        path = new_place(self.folder, f"{made.name}.{suffix}")
        if what == "predictions" and made.save_predictions:
            made.save_predictions(path)
        else:
            writers.save(made.document, path)
        return path

    def _of_run(self, run: Run) -> Path:
        what = self.kind.partition(".")[0]
        self.wait_for(run, lambda: what == "analysis" and run.spec)
        file, fits, spec = run.state.file, run.fits, run.spec
        if not (file and fits and spec):
            raise run.error or InputError("Choose an outcome and a predictor first.")
        path = new_place(self.folder, f"{Path(file.name).stem}-{self.kind}")
        if what == "analysis":
            path.write_text(_saved(run.state, spec), encoding="utf-8")
        elif what == "model":  # the one on show
            if run.result is None:
                raise run.error or InputError("The model has not been fitted yet.")
            run.result.save_model(path)
        else:
            results = fits.get(spec, run.state.new_cases)[1]
            getattr(results, _WRITERS[what])(path)
        return path

    def discard(self) -> None:
        self.cancel()
        if self.file:
            shutil.rmtree(self.file.parent, ignore_errors=True)


def _saved(state: State, spec: Spec) -> str:
    if spec.predict and state.new_cases:
        spec = Spec.of(spec, predict=state.new_cases.saved_as)
    data = state.file.saved_as if state.file else None
    return dump_analysis(spec, data, state.draft.marks, state.draft.waiting(spec))


def _zipped(path: Path, folder: Path) -> Path:
    archive = shutil.make_archive(str(new_place(folder, path.stem)), "zip", path.parent)
    shutil.rmtree(path.parent, ignore_errors=True)
    return Path(archive)
