"""A seeded random walk over whatever controls the page shows. For a long one: python tests/app/walking.py STEPS SEED"""

import json
import random
import re
import shlex
import sys
import tempfile
from collections import Counter
from contextlib import chdir
from pathlib import Path

import numpy as np
import polars as pl
import pyreadstat
from lxml import html

sys.path.append(str(Path(__file__).parents[1]))  # for when it is run as a script
from app.driving import finish

from betaweight.api import analyse
from betaweight.app.folder import new_place
from betaweight.app.sections import Section, fill, page_parts, section_id
from betaweight.app.state import State
from betaweight.app.views import Page
from betaweight.app.workbench import Workbench
from betaweight.cli.parser import parse
from betaweight.errors import InputError
from betaweight.report.reproduce import command
from betaweight.spec import OPTIONS

NAMES = ["y", "x", "z", "mood", "site", "arm", "w", "who"]
ANSWERS = ["Never", "Rarely", "Sometimes", "Often", "Always"]
TYPED = {
    "where": ["x > -1", 'site != "North"', 'arm == "a"', "x > 99", "x >", ""],
    "bootstrap": ["100", "", "7"],
    "imputations": ["2", "3"],
    "exclude_row": ["3", "7 12", "999", "x"],
    "exclude_id": ["p4", "nobody"],
    "test": ["x = 0", "x = z", "q"],
    "level": ["0.9", "95", ""],
    "formula": ["x + z", "log(w)", "if(x > 0, 1, 0)", "x +"],
    "cuts": ["0", "-1, 1", "2; 1"],
    "name": ["new", "my score", "x", ""],
    "search": ["q", "o", ""],
    "add_typed": ["sqrt(w)", "x:arm", "y ~ x * site", "z + y ~ x", "(", "."],
    "declare_missing": ["99", "1, 2", "90 to 100", "a"],
}
ANYTHING = ["", "1", "2", "0.2", "0,5", "-1", "x", "North", "a, b", "<b>"]
_FOR_PROGRAMMERS = re.compile(r"(?<![\w-])--[a-z]|`({0})`|\b({0})=[\"\[{{T]".format("|".join(OPTIONS)))
# What the walk counts, to show that it reaches them. The last two are read from the formula.
FEATURES = (
    "focus", "mediator", "imputations", "strata", "cluster", "sampling_weights", "penalised", "compare", "scale",
    "levels", "compute", "by", "exclude_row", "predict", "test", "spline", "product",
)  # fmt: skip
# These leave the analysis, or write outside the app's own folder.
_AVOIDED = re.compile("close_file|example|cancel|shortcut|launcher|recover")


def write_files(folder):
    """A simulated study, a copy without its first rows, new cases and a damaged file."""
    draw, n = np.random.default_rng(1), 60
    x, z = draw.normal(size=(2, n)).round(2)
    frame = pl.DataFrame(
        {
            "who": [f"p{row}" for row in range(n)],
            "y": (5 + x + x * x / 2 + z / 2 + draw.normal(size=n) + 9 * (np.arange(n) == 20)).round(2),
            "x": x,
            "z": np.where(np.arange(n) % 11 == 4, np.nan, z),
            "mood": np.where(np.arange(n) % 19 == 2, 99.0, draw.integers(1, 4, n)),
            "site": draw.integers(1, 4, n) * 1.0,
            "arm": ["a", "b"] * (n // 2),
            "w": draw.integers(1, 4, n) * 1.0,
            "school": np.arange(n) // 5 * 1.0,
            **{f"q{at}": np.take(ANSWERS, (2 + x + draw.normal(size=n)).astype(int), mode="clip") for at in (1, 2, 3)},
        }
    )
    labels = {"site": {1: "North", 2: "South", 3: "City"}, "mood": {1: "Low", 2: "Fair", 3: "High"}}
    paths = [new_place(folder, name) for name in ("study.sav", "study.sav", "new.csv", "broken.sav")]
    for path, rows in zip(paths, (frame, frame[2:]), strict=False):
        pyreadstat.write_sav(rows, str(path), variable_value_labels=labels)
    frame.head(8).write_csv(paths[2])
    paths[3].write_bytes(paths[0].read_bytes()[:200])
    return paths


class Walk:
    def __init__(self, bench, seed):
        self.bench, self.page, self.random = bench, Page(bench), random.Random(seed)
        self.steps, self.counts, self._checked, self._planned = [], Counter(), None, []
        bench.uploads |= dict(zip(("study", "shorter", "new", "broken"), write_files(bench.folder), strict=True))
        self.take({"do": "open", "uploads": ["study"]})

    def go(self, steps):
        for _ in range(steps):
            self.take(self._next())

    def take(self, action):
        bench = self.bench
        self.steps.append(action)
        # With only a handful of cases, one more coefficient is rightly refused.
        was_fitted = (result := bench.run.result) and not result.error and result.sample.n >= 20
        bench.act(action)
        finish(bench)
        if was_fitted and action in self._suggested():
            assert not (bench.notice or bench.run.error), ("A finding's button fails", bench.notice or bench.run.error)
            self.counts["findings' buttons"] += 1
        self.tree = html.fragment_fromstring("".join(self.page.render()[1].values()), create_parent=True)
        self.counts["steps"] += 1
        if not bench.notice and action["do"] in ("undo", "redo", "finish_form", "return_to_model"):
            self.counts[action["do"]] += 1
        for code in self.tree.xpath("//*[@id='reproduce'] | //pre"):
            code.drop_tree()
        text = self.tree.text_content()
        assert "has a fault" not in text, self.steps[-3:]
        assert not (found := _FOR_PROGRAMMERS.search(text)), text[max(found.start() - 80, 0) : found.end() + 40]
        if bench.run.spec and self._checked is not bench.run:
            self._checked = bench.run
            self._check_against_command()

    def _suggested(self):
        found = self.tree.xpath("//*[contains(@class, 'bw-callout')]//@data-click")
        return [each for each in map(json.loads, found) if each["do"] not in ("reveal", "see_case")]

    def _check_against_command(self):
        run, state = self.bench.run, self.bench.state
        assert command(run.spec, state.file.called) in run.code.values()
        options = parse(shlex.split(command(run.spec, state.file.called, "posix").replace("\\\n", ""))[1:])
        options = {name: value for name, value in options.items() if name not in ("command", "json")}
        if state.new_cases and options.get("predict"):
            options["predict"] = state.new_cases.path
        try:
            with chdir(Path(state.file.path).parent):
                results = analyse(Path(options.pop("data")).absolute(), options.pop("formula"), **options)
            if run.error:
                results.document()  # some faults come only as the command prints
        except InputError as error:
            assert run.error, (error, run.code)
            assert "predict" in (error.option, run.error.option) or str(error) == str(run.error), (error, run.error)
            self.counts["refused alike"] += 1
            return
        if run.error:  # the app asks at once about new cases that only a group's section would refuse
            assert (run.error.option, bool(run.spec.by)) == ("predict", True), (run.error, run.code)
            return
        result = results[list(run.groups).index(run.group) if run.groups else 0]
        shown = {section.id: section.html for section in run.sections}
        for part in (each for each in page_parts(results, result) if not each.is_plot):
            expected = fill(Section(""), part, "", state.draft, result).html
            assert shown[section_id(part)] == expected, (part.key, run.code)
        self.counts.update(["same results", *_features(run.spec, state.draft), *shown.keys() & {"part-kept"}])

    def _next(self):
        bench, choose, luck = self.bench, self.random.choice, self.random.random()
        if self._planned:
            return self._planned.pop(0)
        if bench.run.error and luck < 0.6 and not bench.run.lost:
            return {"do": "undo"}
        if bench.state.file is None or luck > 0.98:
            return {"do": "open", "uploads": [choose(["study", "shorter", "broken"])]}
        if not bench.state.draft.finished and luck < 0.7:
            return {"do": "choose", "names": ["y", *self.random.sample(NAMES[1:6], 2)], "block": None}
        if luck > 0.88:
            return choose(self._outside_the_regions())
        if luck < 0.08 and (suggested := self._suggested()):
            return choose(suggested)
        if luck > 0.78:
            self._planned = choose(self._first_steps())
            return self._next()
        if bench.place.tab != "analysis" and not bench.place.form and luck > 0.5:
            return {"do": "go", "tab": "analysis"}
        controls, form = {}, self.tree.find_class("sheet-form") if luck < 0.7 else []
        for element in (*form, self.tree)[0].xpath(".//*[@data-click or @data-change or @data-submit]"):
            action = json.loads(next(filter(None, map(element.get, ("data-click", "data-change", "data-submit")))))
            if not _AVOIDED.search(action["do"]):
                controls.setdefault((action.get("change", action["do"]), action.get("option")), []).append(
                    (element, action)
                )
        if not controls:
            return {"do": "go", "tab": "analysis"}
        kinds = {}
        for key in controls:
            kinds.setdefault(key[0], []).append(key)
        # Each option is less likely than an action of its own, or little else would be tried.
        key = choose(choose([each for each in kinds.values() for _ in range(1 + len(each) // 4)]))
        element, action = choose(controls[key])
        if element.get("data-ticked"):
            action["names"] = self._names()
        fields = element.xpath(".//*[@name]") if element.get("data-submit") else []
        action |= {field.get("name"): self._value(field, action) for field in fields}
        return action | ({"value": self._value(element, action)} if element.get("data-change") else {})

    def _outside_the_regions(self):
        kind = self.random.choice(["log", "square"])
        return [
            *({"do": "go", "tab": tab} for tab in ("data", "paper", "power", "analysis")),
            {"do": "undo"},
            {"do": "redo"},
            {"do": "add_interaction", "names": self._names(), "block": None},
            {"do": "add_transform", "names": self._names(), "block": None, "kind": kind},
            {"do": "add_spline", "names": self._names(), "block": None},
            {"do": "open_new_cases", "uploads": ["new"]},
            {"do": "export", "kind": "analysis.toml"},
        ]

    def _first_steps(self):
        """Into what takes several clicks in a row, which chance alone would seldom make."""
        choose, (first, second) = self.random.choice, self.random.sample(["x", "z", "w", "mood"], 2)
        design = (("sampling_weights", "w"), ("cluster", "school"), ("strata", "arm"))

        def form(kind, *names):
            ticks = [{"do": "form", "change": "tick", "names": names}, {"do": "finish_form"}]
            return [{"do": "open_form", "kind": kind}, *ticks[: choose([1, 2, 2])]]

        def add(*names):
            return [{"do": "go", "tab": "analysis"}, {"do": "choose", "names": names, "block": None}]

        def options(*pairs):
            return [{"do": "set_option", "option": option, "value": value} for option, value in pairs]

        return [
            [{"do": "set_focus", "value": first}, {"do": choose(["add_mediator", "add_moderator"]), "value": second}],
            options(("imputations", "2"), ("missing", "impute")),
            options(*self.random.sample(design, choose([2, 3]))),
            [{"do": "set_method", "value": choose(["ridge", "lasso", "elastic-net"]), "block": None}],
            [{"do": "keep_model"}, *add(*self._names())],
            [{"do": "keep_model"}, *options(choose([("se", "hc3"), ("where", "x > -1"), ("missing", "mean")]))],
            [*form("order", "q1", "q2", "q3"), *form("scale", "q1", "q2", "q3"), *add("scale")],
            [*form("compute", first, second), *add("mean")],
            form("recode", choose(NAMES[1:-1])),
        ]

    def _names(self):
        return self.random.sample([*NAMES[:-1], *self.bench.state.draft.new_variables], self.random.choice([1, 2]))

    def _value(self, field, action):
        if field.tag == "select":
            return self.random.choice(field.xpath(".//option/@value") or [""])
        if field.get("type") == "checkbox":
            return field.get("checked") is None
        return self.random.choice(TYPED.get(action.get("option") or action.get("field", action["do"]), ANYTHING))


def _features(spec, draft):
    marks = {"spline": "spline(", "product": ":"}
    return [name for name in FEATURES if (marks[name] in draft.formula if name in marks else getattr(spec, name))]


def _long_walk(steps, first_seed):
    """In stretches that each start afresh, as options would otherwise pile up until every model is refused."""
    counts = Counter()
    for seed in range(first_seed, first_seed + steps // 50):
        with tempfile.TemporaryDirectory() as folder:
            walk = Walk(bench := Workbench(State(), Path(folder)), seed)
            try:
                walk.go(50)
            except Exception as error:
                counts["failures"] += 1
                print(f"FAILED after {walk.steps[-1]}, with {bench.state.draft}: {error!r:.900}")
            bench.close()
        counts += walk.counts
        print(f"Seed {seed}: {counts['steps']} steps, {counts['failures']} failures", flush=True)
    print(dict(counts))
    return counts["failures"]


if __name__ == "__main__":
    sys.exit(bool(_long_walk(*map(int, sys.argv[1:3]))))
