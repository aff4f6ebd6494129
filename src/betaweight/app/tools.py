"""The views that each show one document: the paper, power, a saved model's predictions and a syntax file's output.

All but the paper stand apart from the analysis: they neither change it nor have a place in its Undo.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, replace
from functools import partial
from pathlib import Path

from betaweight.app import controls, planning
from betaweight.app.documents import DocumentJob, Output
from betaweight.app.jobs import Job
from betaweight.app.run import Run
from betaweight.app.voice import PageVoice
from betaweight.errors import IncompleteRun, InputError
from betaweight.frozen import frozen
from betaweight.report.build import paper_document
from betaweight.spec import OPTIONS, READING, Spec

TITLES = {"power": "Power and sample size", "score": "Predict with a saved model", "syntax": "Run SPSS syntax"}
TABS = (*TITLES, "paper")
READ_BY = [name for name in READING if name != "scheduler"]
_SUFFIXES = {".json": "score", ".sps": "syntax"}
_READING_TITLES = {name: controls.title(name) for name in READ_BY}
_FIELDS = {
    "power": {name: title for name, (title, _) in planning.FIELDS.items()},
    "score": _READING_TITLES | {"id": controls.title("id")},
    "syntax": _READING_TITLES | {"data": "Add data files"},
    "paper": {},
}


@frozen
class ToolForm:
    values: Mapping[str, str] = field(default_factory=dict)  # as typed
    main: Path | None = None  # the model or the syntax
    data: tuple[Path, ...] = ()  # the latest first

    @property
    def reading(self) -> dict[str, str | int]:
        given = {name: self.values[name] for name in READ_BY if self.values.get(name)}
        return {name: _as_option(name, text) for name, text in given.items()}


def tool_for(paths: Sequence[Path]) -> str | None:
    """The tool that one of these files is meant for."""
    return next(filter(None, (_SUFFIXES.get(path.suffix.lower()) for path in paths)), None)


class Tools:
    def __init__(self, changed: Callable[[], None]) -> None:
        self.forms = {"power": ToolForm(planning.START), "score": ToolForm(), "syntax": ToolForm()}
        self.jobs: dict[str, DocumentJob] = {}
        self._changed = changed

    def fill_in(self, tool: str, values: Mapping[str, str]) -> None:
        self.forms[tool] = replace(self.forms[tool], values={**self.forms[tool].values, **values})

    def open(self, tool: str, paths: Sequence[Path]) -> None:
        main = [path for path in paths if _SUFFIXES.get(path.suffix.lower()) == tool]
        data, form = [path for path in paths if path not in main], self.forms[tool]
        if len(main) > 1 or (tool == "score" and len(data) > 1):
            raise InputError(
                f"Open one {'syntax file' if tool == 'syntax' else 'model and one file of cases'} at a time."
            )
        names = {path.name.casefold() for path in data}
        if tool == "syntax" or not data:
            data += [path for path in form.data if path.name.casefold() not in names]
        # Answers about how one file is read say nothing of the next.
        same = {path.name for path in data} == {path.name for path in form.data}
        self.forms[tool] = ToolForm(form.values if same else {}, main[0] if main else form.main, tuple(data))

    def remove(self, tool: str, name: str) -> None:
        form = self.forms[tool]
        main = None if form.main and form.main.name == name else form.main
        self.forms[tool] = replace(form, main=main, data=tuple(path for path in form.data if path.name != name))

    def job(self, tool: str, run: Run) -> DocumentJob:
        """The document for the form as it now is, which is started if need be."""
        file = run.state.file
        in_app = Path(file.path) if file and tool == "syntax" else None
        asked = run if tool == "paper" else (self.forms[tool], in_app)
        before = self.jobs.get(tool)
        if before is None or before.asked != asked:
            make = partial(_paper, run) if tool == "paper" else partial(_make, tool, self.forms[tool], in_app)
            self.jobs[tool] = job = DocumentJob(make, asked, PageVoice(None, tool, _FIELDS[tool]), self._changed)
            if before:
                job.follow(before)
            job.start()
        return self.jobs[tool]


def _paper(run: Run, job: Job) -> Output | None:
    job.wait_for(run)
    if run.cancelled:
        job.cancel()
        job.check()
    if run.error:
        raise InputError("The analysis has an error, which the Analysis tab explains.")
    if not (run.results and run.state.file):
        return None
    analyses = [each.analysis for each in run.results]
    if all(each.error for each in analyses):
        raise InputError("No group could be fitted, so there is no paper. The Analysis tab says why.")
    return Output(f"{Path(run.state.file.name).stem}-paper", paper_document(analyses), numbered=True)


def _make(tool: str, form: ToolForm, in_app: Path | None, _: Job) -> Output | None:
    if tool == "power":
        return planning.plan(form.values)
    if form.main is None:
        return None
    return _scores(form.main, form) if tool == "score" else _output(form.main, form, in_app)


def _scores(path: Path, form: ToolForm) -> Output:
    from betaweight.report.scoring import model_document
    from betaweight.saved_model import SavedModel

    model = SavedModel(path)
    if not form.data:
        return Output(path.stem, model_document(model.stored), columns=model.columns)
    scored = model.scored(form.data[0], form.values.get("id") or None, **form.reading)
    name, document = f"{form.data[0].stem}-predictions", scored.document(full=True)
    return Output(name, document, save_predictions=scored.save_predictions, columns=scored.new.names)


def _output(path: Path, form: ToolForm, in_app: Path | None) -> Output:
    """The syntax may come from anyone. So it is given no folder to write to, and reads only what the user opened."""
    from betaweight.spss import run_syntax

    opened, options = [*form.data, *filter(None, [in_app])], Spec.of("", **form.reading).read_options
    data = form.data[0] if len(form.data) == 1 else None  # which then stands in, whatever its name
    try:
        results, warning = run_syntax(path, data, read_options=options, save_folder=None, opened=opened), None
    except IncompleteRun as error:
        results, warning = error.results, InputError("Some commands failed. Each says why in its place, below.")
    return Output(f"{path.stem}-output", results.document(full=True), read=frozenset(results.inputs), warning=warning)


def _as_option(name: str, text: str) -> str | int:
    return int(text) if OPTIONS[name].kind == "integer" and text.isdecimal() else text
