"""The page as regions of HTML, each rendered again only when what it shows has changed."""

from collections.abc import Mapping, Set
from typing import Any

from markupsafe import Markup

from betaweight.app import controls, tools
from betaweight.app.data import Data, Info, searched
from betaweight.app.draft import Draft
from betaweight.app.exports import CASE_FORMATS, DOCUMENT_FORMATS, REPORT_FORMATS
from betaweight.app.forms import Desk
from betaweight.app.jobs import explained
from betaweight.app.templating import render
from betaweight.app.tool_views import tool_regions
from betaweight.app.typed_case import Prediction
from betaweight.app.voice import Problem, message, problem_of
from betaweight.app.workbench import COLUMNS_SHOWN, ROWS_SHOWN, Place, Workbench
from betaweight.report.writers import html
from betaweight.spec import OPTIONS


def shell() -> str:
    formats = {"reports": REPORT_FORMATS, "papers": DOCUMENT_FORMATS, "cases": CASE_FORMATS}
    return render("shell", css=Markup(html.CSS), tools=tools.TITLES, **formats)


def _columns(variables: Mapping[str, Info], place: Place, draft: Draft) -> list[Info]:
    """Those of the Data tab, in its order."""
    first = [draft.get("id"), *draft.variables] if place.model_first else []
    ordered = (variables[name] for name in dict.fromkeys([*first, *variables]) if name in variables)
    return searched(ordered, place.search)


class Page:
    def __init__(self, bench: Workbench) -> None:
        self.bench = bench
        self._last: dict[str, tuple[dict[str, Any], str]] = {}
        self._predicted: tuple[object, Prediction] = None, Prediction()

    def render(self) -> tuple[dict[str, Any], dict[str, str]]:
        """What the page's script must know, and the HTML of each region by its id. A region follows its parent."""
        self.bench.catch_up()
        bench, run = self.bench, self.bench.run
        # The job goes on meanwhile. Asking this first means that "not running" never comes with unfinished results.
        running, data, variables, sections = run.running, run.data, run.variables, run.sections
        state, draft = bench.state, bench.state.draft
        error = problem_of(run.error, draft)
        view, document = self._view(running, data), bench.document
        status = {
            "view": view,
            "busy": running or bool(bench.opening) or bool(document and document.running),
            "ready": bool(run.spec and not error),
            "undo": bool(bench.past) and view != "tool",
            "redo": bool(bench.undone) and view != "tool",
            "code": bench.place.code,
            "title": f"{state.file.name} · betaweight" if state.file else "betaweight",
        }
        form = {"draft": draft, "variables": variables, "error": error}
        regions = self._region("file", file=state.file, data=data)
        regions |= self._progress(running)
        if view == "start":
            loading = running and bool(state.file)
            regions |= self._region("start", state=state, loading=loading, recent=bench.recovery.recent)
        elif document and view != "data":
            tab = bench.place.tab
            for name, context in tool_regions(tab, bench.tools.forms.get(tab), document, state.file).items():
                regions |= self._region(name, **context)
        elif view == "data":
            regions |= self._data(data, variables, form)
        else:
            used = frozenset(draft.variables)
            regions |= self._region("variables", variables=variables, used=used)
            regions |= self._region("model", **form, active=bench.block, levels=run.levels)
            regions |= self._region("roles", **form)
            regions |= self._options(variables, error, used, weighted=bool(data and data.source.weight))
            regions |= self._region(
                "results",
                **form,
                sections=[section._replace(html="", figure=None) for section in sections],
                running=running,
                stopped=run.cancelled,
                groups=run.groups,
                group=run.group,
                lost=run.lost,
                recent=bench.recovery.offered(state),
                code=run.code if bench.place.code else None,
            )
            regions |= {section.id: section.html for section in sections}
        return status, regions

    def _view(self, running: bool, data: Data | None) -> str:
        state = self.bench.state
        if self.bench.place.tab in tools.TITLES:
            return "tool"
        if state.file is None or state.wanted is not None or (running and data is None and not self.bench.run.retry):
            return "start"
        return self.bench.place.tab if data else "data"

    def _region(self, name: str, /, **context: Any) -> dict[str, str]:
        """The template is the name up to its first dash."""
        if name not in self._last or self._last[name][0] != context:
            try:
                content = render(name.partition("-")[0], **context)
            except Exception as error:  # or the page would lose touch, and again after each reload
                content = Markup('<p class="problem">{}</p>').format(message(explained(error).message))
            self._last[name] = context, content
        return {name: self._last[name][1]}

    def _options(
        self, variables: dict[str, Info], error: Problem | None, used: Set[str], weighted: bool
    ) -> dict[str, str]:
        """Each section gets only its own options, or every click would list a wide file's variables many times."""
        draft, case = self.bench.state.draft, self.bench.place.typed_case

        def own(group: str) -> dict[str, Any]:
            options = {name: value for name, value in draft.options.items() if controls.group_of(name) == group}
            at_fault = error and error.option and error.option in OPTIONS and controls.group_of(error.option) == group
            return {"draft": Draft(options=options), "variables": variables, "error": error if at_fault else None}

        regions = self._region("show", **own("Output"))
        needed = {"unweighted": weighted, "exclude_id": draft.get("id")}
        idle = [name for name in needed if not (needed[name] or draft.get(name))]
        for group in controls.GROUP_TITLES:
            names = [name for name in controls.plain_options(group) if draft.applies(name) and name not in idle]
            pairs = any("pairs" in OPTIONS[name].kind for name in names)
            in_model = [name for name in variables if name in used] if pairs else []
            shown = {"names": names, "in_model": in_model, "cr2": draft.get("se") == "cr2"}
            regions |= self._region(f"group-{group}", **own(group), group=group, **shown)
        typed = {"case": case, "prediction": self._prediction(case), "failed": bool(error)}
        return regions | self._region("predict", **own("Output"), **typed, levels=self.bench.run.levels)

    def _prediction(self, case: Mapping[str, str]) -> Prediction:
        run = self.bench.run
        if self._predicted[0] != (asked := (run, run.result is None, run.case_names, case)):
            try:
                self._predicted = asked, run.prediction(case)
            except Exception as error:
                self._predicted = asked, Prediction(run.case_names, problem=explained(error).message)
        return self._predicted[1]

    def _progress(self, running: bool) -> dict[str, str]:
        bench, export = self.bench, self.bench.export
        job = next((job for job in bench.jobs if job.running), bench.run if running else None)
        return self._region(
            "status",
            progress=job and (job.task, job.done),
            problem=problem_of(bench.notice or (export.error if export else None), bench.state.draft),
            remark=message(bench.remark, bench.state.draft),
            download=export and export.file and (export.key, export.file.name),
        )

    def _data(self, data: Data | None, variables: dict[str, Info], form: dict[str, Any]) -> dict[str, str]:
        place, error = self.bench.place, form["error"]
        found = _columns(variables, place, form["draft"])
        first = place.first_column if place.first_column < len(found) else 0
        shown = found[first : first + COLUMNS_SHOWN]
        columns = {"shown": shown, "first": first, "count": len(found), "page": COLUMNS_SHOWN}
        here = data is None or (error and controls.tab_of(error.option or "") == "data")
        form = form | {"error": error if here else None, "sheets": self.bench.run.sheets}
        regions = self._region("dictionary", **form, data=data, columns=columns, search=place.search)
        if place.form and data:
            desk = Desk(form["draft"], data, variables)
            form_now, name = place.form.within(desk), place.form.template
            return regions | {"grid": self._region(name, form=form_now, desk=desk)[name]}
        return regions | self._region(
            "grid",
            data=data,
            error=None if data else error,
            stopped=not data and self.bench.run.cancelled,
            columns=columns,
            start=place.first_row if data and place.first_row < data.rows else 0,
            page=ROWS_SHOWN,
            marked=place.marked_row,
            model_first=place.model_first if form["draft"].outcome else None,
            excluded=form["draft"].get("exclude_row"),
        )
