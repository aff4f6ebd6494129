"""The job that follows each change: read the file if need be, fit the model, and fill in the page a part at a time."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace

from betaweight.app import comparing
from betaweight.app.data import Data, Info, sheets_of
from betaweight.app.draft import Draft
from betaweight.app.fits import ASKING, Fits, Fitted
from betaweight.app.jobs import Job
from betaweight.app.sections import Section, fill, kept_part, page_parts, section_id, urgency
from betaweight.app.state import File, State, example_state
from betaweight.app.typed_case import Prediction, predict_typed
from betaweight.core.threads import one_blas_thread
from betaweight.errors import InputError
from betaweight.report import shells
from betaweight.report.document import Figure
from betaweight.report.reproduce import command, python_call
from betaweight.report.writers import html
from betaweight.result import Result, Results
from betaweight.saved import lost_cases
from betaweight.spec import Spec

_FEW_VALUES = 500_000
_COURTESY = 0.2  # seconds for the job before to stop, so that quick clicks do not pile up


class Run(Job):
    """It starts out showing what the run before it showed, marked as stale.

    The event loop reads its attributes while it works, so each is replaced whole and never changed in place. That
    goes for `state` too, in which it renumbers the rows left out if their cases have moved.
    """

    def __init__(
        self,
        state: State,
        before: "Run | None",
        changed: Callable[[], None],
        group: str = "",
        data: Data | None = None,
    ) -> None:
        """`group` names the one that the user chose to see. `data` are the file's, if they have just been read."""
        super().__init__(changed)
        self.state, self._before, self._chosen = state, before, group
        same = before if before and before.state.file == state.file else None
        self.retry: bool = bool(same and same.fits is None and (same.retry or not same.running))  # of an unread file
        self.fits: Fits | None = Fits(data) if data else same.fits if same else None
        self.sheets: list[str] = data.sheets if data else same.sheets if same else []
        self.variables: dict[str, Info] = same.variables if same else {}
        self.sections: list[Section] = [each._replace(stale=True) for each in same.sections] if same else []
        self.groups: dict[str, str] = same.groups if same else {}  # their titles, by name
        self.group: str = before.group if before else ""  # the one on show
        self.lost: list[int] = []  # the rows left out whose cases these data lack
        self.levels: dict[str, list[str]] = same.levels if same else {}  # those that the analysed cases have
        self.code: dict[str, str] = same.code if same else {}
        self.case_names: tuple[str, ...] = same.case_names if same else ()
        self.result: Result | None = None  # the one on show
        self.results: Results | None = None
        self.spec: Spec | None = None
        self.fit: Fitted | None = None

    @property
    def data(self) -> Data | None:
        fits = self.fits
        return fits.data if fits else None

    def figure(self, key: str) -> Figure | None:
        return next((each.figure[1] for each in self.sections if each.figure and each.figure[0] == key), None)

    def prediction(self, case: Mapping[str, str]) -> Prediction:
        result = self.result
        return predict_typed(result, case) if result else Prediction(self.case_names)

    def work(self) -> None:
        before, self._before = self._before, None
        if before:
            before.wait(_COURTESY)
        del before
        self.check()
        state, draft = self.state, self.state.draft
        if state.file is None or state.wanted is not None:
            return
        fits = self._read()
        self.variables = fits.data.variables(draft)
        draft, self.lost = fits.data.following(draft)
        self.state = replace(state, draft=draft)
        if self.lost:
            raise InputError(lost_cases(self.lost), "exclude_row")
        if not draft.finished:
            self.sections, self.groups, self.code, self.case_names, self.levels = [], {}, {}, (), {}
            return
        self.spec = spec = draft.spec(fits.data.names)
        self.code = _commands("Command", spec, state.file) | {"Python": python_call(spec, state.file.called)}
        for title, kept in comparing.apart(draft).items():
            with suppress(InputError):  # its table says so
                self.code = self.code | _commands(f"Command for {title}", self._kept_spec(kept), state.file)
        self.changed()
        self.check()
        # On so few cases BLAS's threads gain nothing, and they wait by spinning on the core that the browser needs.
        with one_blas_thread() if 0 < fits.data.rows * len(draft.variables) <= _FEW_VALUES else nullcontext():
            self._analyse(fits, spec)

    def _analyse(self, fits: Fits, spec: Spec) -> None:
        state, draft = self.state, self.state.draft
        self.fit, results = fits.get(spec, state.new_cases)
        self.levels = _levels(results)
        names, titles = [_name(each, {}) for each in results], comparing.titles(draft)
        self.groups = {name: _name(each, titles) for name, each in zip(names, results, strict=True) if name}
        # Of several models, the one on show is that in the form, and not the one that has just been kept.
        own = [name for name, each in zip(names, results, strict=True) if each.spec.formula == draft.formula]
        own = own if spec.compare and own else names
        self.group = self._chosen if self._chosen in names else self.group if self.group in own else own[0]
        self.results = results
        at = names.index(self.group)
        self._fill(results, results[at], f"{self.fit.serial}.{at}")

    def _read(self) -> Fits:
        assert self.state.file
        try:
            reading = self.state.draft.reading()
            if self.fits is None or self.fits.data.reading != reading or self.fits.data.outdated:
                self.fits = Fits(Data(self.state.file, reading))
                self.sheets = self.fits.data.sheets
        except BaseException as error:
            self.fits, self.variables, self.sections = None, {}, []
            if isinstance(error, InputError) and error.option:  # a doubt, and not a file that is too large to open
                self.sheets = sheets_of(self.state.file)
            raise
        return self.fits

    def _kept_spec(self, kept: Draft) -> Spec:
        assert self.data
        if lost := self.data.following(kept)[1]:
            raise InputError(lost_cases(lost))
        draft = comparing.on_data_of(kept, self.state.draft).with_options(**dict.fromkeys(ASKING))
        return draft.spec(self.data.names)

    def _kept_results(self, kept: Draft) -> Results:
        assert self.fits
        return self.fits.get(self._kept_spec(kept), None)[1]

    def _fill(self, results: Results, result: Result, model: str) -> None:
        parts = [*kept_part(self.state.draft, result, self._kept_results), *page_parts(results, result)]
        old = {each.id: each for each in self.sections}
        sections: dict[str, Section] = {}
        for before, part in zip([None, *parts], parts, strict=False):
            key, chapter = section_id(part), "" if before and before.chapter == part.chapter else part.chapter
            sections[key] = old.get(key, Section(key))._replace(chapter=chapter, title=part.title)
        self.sections = list(sections.values())
        self.case_names = predict_typed(result, {}).names
        self.result = result
        for part in sorted(parts, key=urgency):
            self.check()
            key = section_id(part)
            sections[key] = fill(sections[key], part, model, self.state.draft, result)
            self.sections = list(sections.values())
            self.changed()


def warm_up() -> None:
    """Import and prepare what the first model and plot need, while the user is still choosing them."""
    run = Run(example_state(), None, lambda: None)
    run.work()
    html.fragment([next(each.figure[1] for each in run.sections if each.figure)])


def _commands(title: str, spec: Spec, file: File) -> dict[str, str]:
    """One, if this computer's shells take the same."""
    found = {command(spec, file.called, shell): shells.TITLES[shell] for shell in shells.HERE}
    return {f"{title} ({where})" if len(found) > 1 else title: text for text, where in found.items()}


def _levels(results: Results) -> dict[str, list[str]]:
    found: dict[str, dict[float, str]] = {}
    for result in (each for each in results if not each.error):
        for name, factor in result.analysis.data.design.factors.items():
            found.setdefault(name, {}).update(zip(factor.codes, factor.levels, strict=True))
    return {name: [levels[code] for code in sorted(levels)] for name, levels in found.items()}


def _name(result: Result, titles: Mapping[str, str]) -> str:
    """What sets it apart from the other results, if there are any."""
    formula = [titles.get(result.spec.formula, result.spec.formula)] if result.analysis.siblings else []
    return ", ".join([*formula, *(f"{name} = {level}" for name, level in (result.group or {}).items())])
