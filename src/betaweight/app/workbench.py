"""The one analysis that the app holds, and the actions that change it. Only the event loop calls it."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, replace
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Any

from betaweight.app import checks, comparing, controls, edits, roles, tools
from betaweight.app.data import Data
from betaweight.app.documents import DocumentJob
from betaweight.app.exports import Export
from betaweight.app.forms import FORMS, Desk, Form
from betaweight.app.forms.form import refuse_if_used
from betaweight.app.jobs import Job, explained
from betaweight.app.opening import Opening
from betaweight.app.recovery import Recovery
from betaweight.app.run import Run, warm_up
from betaweight.app.state import State, example_state, with_new_cases, with_uploads
from betaweight.errors import InputError
from betaweight.frozen import frozen
from betaweight.wording.messages import Message

ROWS_SHOWN = 100
COLUMNS_SHOWN = 60
_UNDO_STEPS = 200


@frozen
class Place:
    """Where the user is. It is no part of the analysis, and Undo leaves it alone."""

    tab: str = "analysis"
    block: int = -1  # the one that new terms go to; -1 is the last
    first_row: int = 0
    first_column: int = 0
    search: str = ""  # for variables on the Data tab
    model_first: bool = False  # whether the Data tab starts with the model's variables
    form: Form | None = None  # the one that is open on the Data tab
    marked_row: int | None = None
    code: bool = False
    group: str = ""  # the name of the one chosen
    typed_case: Mapping[str, str] = field(default_factory=dict)


class Workbench:
    def __init__(self, state: State, folder: Path, recovery: Recovery | None = None) -> None:
        self.folder, self.place = folder, Place()
        self.recovery, self.tools = recovery or Recovery(), tools.Tools(self._announce)
        self.uploads: dict[str, Path] = {}
        self.export: Export | None = None
        self.opening: Opening | None = None
        self.notice: InputError | None = None  # why the last action was refused
        self.remark = Message()  # on what else it did
        self.past: deque[State] = deque(maxlen=_UNDO_STEPS)
        self.undone: list[State] = []
        self.changed: Callable[[], None] = lambda: None  # any thread may call it
        self.run = Run(state, None, self._announce)

    @property
    def state(self) -> State:
        return self.run.state

    @property
    def document(self) -> DocumentJob | None:
        """That of the tool on show. Asking for it starts it."""
        return self.tools.job(self.place.tab, self.run) if self.place.tab in tools.TABS else None

    @property
    def jobs(self) -> list[Job]:
        """The one that Cancel stops comes first."""
        return [job for job in (self.opening, self.export, self.document, self.run) if job]

    def start(self, changed: Callable[[], None]) -> None:
        self.changed = changed
        self.run.start()
        if not self.state.draft.finished:
            Thread(target=warm_up, daemon=True).start()

    def close(self) -> None:
        self.changed = lambda: None
        for job in (*self.jobs, *self.tools.jobs.values()):
            job.cancel()
            job.wait(1)

    @property
    def block(self) -> int:
        count = len(self.state.draft.blocks)
        return self.place.block if 0 <= self.place.block < count else count - 1

    def act(self, action: Mapping[str, Any]) -> None:
        """`action["do"]` names an edit of the draft or a `do_` method, and the rest are its arguments."""
        name, arguments = action["do"], {key: value for key, value in action.items() if key != "do"}
        self.catch_up()
        self.notice, self.remark = None, Message()
        try:
            if name in edits.EDITS:
                self._edit(name, **arguments)
            else:
                getattr(self, f"do_{name}")(**arguments)
        except Exception as error:
            self.notice = explained(error)

    def catch_up(self) -> None:
        """Take in a file that has been read. One that could not be read changes nothing."""
        if (opening := self.opening) is None or opening.running:
            return
        self.opening, self.notice = None, opening.error
        if opening.finished and not opening.error:
            self._become(opening.change(self.state), opening.data)

    def _announce(self) -> None:
        self.changed()

    def _edit(self, edit: str, /, **arguments: Any) -> None:
        if "block" in arguments:
            arguments["block"] = self.block if arguments["block"] is None else arguments["block"]
            if max(arguments["block"], arguments.get("to", 0)) >= len(self.state.draft.blocks):
                return  # a second click on a block that the first removed
        state, data = self.state, self.run.data
        if edit in ("add_transform", "add_spline"):
            checks.refuse_categories(self.run.variables, arguments["names"])
        if edit == "remove_variable":
            refuse_if_used(self.run.variables, state.draft, arguments["name"])
        draft = edits.EDITS[edit](state.draft, **arguments)
        before = draft if edit == "return_to_model" else state.draft  # that brings a whole model, with its roles
        draft = roles.following(before, draft)
        if data:  # these are the rows that the user is looking at, whatever has since become of the file
            draft, self.remark = checks.with_types_kept(state.draft, data.marked(draft), data)
        draft = comparing.following(before, draft)
        if draft.kept and draft.formula != state.draft.formula:
            self.do_go(group="")  # so that the model just made is the one on show
        self._become(replace(state, draft=draft))
        if edit in ("add_block", "remove_block"):
            self.do_go(block=-1)
        elif edit == "add_variables":
            self.do_go(block=arguments["block"])

    def _become(self, state: State, data: Data | None = None) -> None:
        if state != self.state:
            self.past.append(self.state)
            self.undone.clear()
            self._show(state, data)

    def _show(self, state: State, data: Data | None = None) -> None:
        if state.file != self.state.file:
            self.place = Place(code=self.place.code, group=self.place.group, typed_case=self.place.typed_case)
        self.run.cancel()
        self.run = Run(state, self.run, self._announce, self.place.group, data)
        self.run.start()
        self.recovery.keep(state)
        if self.place.tab != "paper":
            self.tools.jobs.pop("paper", None)  # it holds the last run, and so its data

    # Computing

    def do_resume(self) -> None:
        self._show(self.state)

    def do_cancel(self) -> None:
        next((job for job in self.jobs if job.running), self.run).cancel()

    def do_export(self, kind: str, tool: str | None = None) -> None:
        self.do_dismiss()
        self.export = Export(kind, self.tools.job(tool, self.run) if tool else self.run, self.folder, self._announce)
        self.export.start()

    def do_dismiss(self) -> None:
        if self.export:
            self.export.discard()
        self.export = None

    # History

    def do_undo(self) -> None:
        if self.past:
            self.undone.append(self.state)
            self._show(self.past.pop())

    def do_redo(self) -> None:
        if self.undone:
            self.past.append(self.state)
            self._show(self.undone.pop())

    # Files

    def do_open(self, uploads: Sequence[str]) -> None:
        paths = [self.uploads[key] for key in uploads]
        if tool := tools.tool_for(paths):
            self.tools.open(tool, paths)
            self.do_go(tab=tool)
            return
        if self.place.tab in tools.TITLES:
            self.do_go(tab="analysis")
        change = partial(with_uploads, paths=paths, past=list(reversed(self.past)))
        self._open(change)

    def do_open_new_cases(self, uploads: Sequence[str]) -> None:
        self._open(partial(with_new_cases, path=self.uploads[uploads[0]]))

    def _open(self, change: Callable[[State], State]) -> None:
        self.opening = Opening(change, self.state, self._announce)
        self.opening.start()

    def do_example(self) -> None:
        self._become(example_state())

    def do_close_file(self) -> None:
        self._become(State())

    def do_keep_data(self) -> None:
        self._become(replace(self.state, wanted=None))

    # The forms of the Data tab

    def _desk(self) -> Desk:
        if (data := self.run.data) is None:
            raise InputError("Open a data file first.")
        return Desk(self.state.draft, data, data.variables(self.state.draft))

    def do_open_form(self, kind: str, name: str = "") -> None:
        self.do_go(tab="data", form=FORMS[kind].opened(self._desk(), name))

    def do_form(self, change: str, **arguments: Any) -> None:
        if form := self.place.form:
            desk = self._desk()
            self.do_go(form=getattr(form.within(desk), f"on_{change}")(desk, **arguments))

    def do_finish_form(self) -> None:
        if form := self.place.form:
            desk = self._desk()
            self._become(replace(self.state, draft=form.within(desk).applied(desk)))
            self.do_go(form=None, search="", first_column=0)

    def do_recover(self, name: str) -> None:
        for recent in self.recovery.recent:
            if recent.name == name:
                self._become(recent.resumed(self.state))

    def do_forget(self, name: str) -> None:
        self.recovery.forget(name)

    # Tools

    def do_open_in_tool(self, uploads: Sequence[str]) -> None:
        paths = [self.uploads[key] for key in uploads]
        if self.place.tab in ("score", "syntax") and tools.tool_for(paths) in (None, self.place.tab):
            self.tools.open(self.place.tab, paths)
        else:
            self.do_open(uploads)

    def do_remove_from_tool(self, tool: str, name: str) -> None:
        self.tools.remove(tool, name)

    def do_fill_in(self, tool: str, name: str = "", value: str = "", values: Mapping[str, str] | None = None) -> None:
        self.tools.fill_in(tool, values or {name: value.strip()})

    def do_restart_tool(self) -> None:
        self.tools.jobs.pop(self.place.tab, None)
        if self.run.cancelled:
            self.do_resume()

    # The rest

    def do_go(self, **place: Any) -> None:
        self.place = replace(self.place, **place)

    def do_reveal(self, option: str) -> None:
        self.do_go(tab=controls.tab_of(option))

    def do_see_row(self, value: int | str) -> None:
        if str(value).isdecimal() and self.run.data:
            row = min(max(int(value), 1), self.run.data.rows)
            self.do_go(tab="data", form=None, first_row=(row - 1) // ROWS_SHOWN * ROWS_SHOWN, marked_row=row)

    def do_see_case(self, row: int) -> None:
        self.do_see_row(row)
        self.do_go(search="", first_column=0, model_first=True)

    def do_search(self, value: str) -> None:
        self.do_go(search=value, first_column=0)

    def do_model_first(self, value: bool) -> None:
        self.do_go(model_first=value, first_column=0)

    def do_declare_missing(self, name: str, value: str) -> None:
        self._edit("add_codes", name=name, codes=checks.codes_in(value, name, self.run.data))

    def do_group(self, value: str) -> None:
        self.do_go(group=value)
        self.do_resume()

    def do_type_case(self, name: str, value: str) -> None:
        self.do_go(typed_case={**self.place.typed_case, name: value.strip()})

    def do_filter(self, name: str, comparison: str, value: str) -> None:
        if (info := self.run.variables.get(name)) and value.strip():
            self._edit("add_condition", name=name, comparison=comparison, value=info.literal(value.strip()))
