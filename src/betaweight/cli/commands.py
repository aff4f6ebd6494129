"""What each command does. Imports are inside, so that each pays only for what it uses."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from betaweight.errors import IncompleteRun, InputError
from betaweight.files import check_outputs, replacing
from betaweight.presenting import Presentable
from betaweight.report.document import Document


def fit(data: str, formula: str, json: bool = False, **options: Any) -> None:
    from betaweight.api import analyse

    _check_report(options, options.get("output"))
    written = [*options.get("output", ()), *(path for name, path in options.items() if name.startswith("save_"))]
    _show(analyse(data, formula, **options), json, written)


def run(file: str, json: bool = False, output: Sequence[str] = (), **options: Any) -> None:
    from betaweight import api

    _check_report(options, output)
    try:
        results = api.run(file, output=output, **options)
    except IncompleteRun as error:
        _show(error.results, json, output)
        sys.stdout.flush()  # so that the faults come last
        raise
    _show(results, json, output)


def predict(model: str, data: str | None, json: bool = False, output: Sequence[str] = (), **options: Any) -> None:
    from betaweight.api import load

    if data is None:
        if options:
            raise InputError(
                "Name the file of new cases after the model. With no option, this shows what it must hold."
            )
        _write(saved := load(model), output)
        _show(saved, json, output)
        return
    predictions = options.pop("save_predictions", None)
    scored, written = load(model).scored(data, **options), [*output, *filter(None, [predictions])]
    check_outputs(written, scored.input_paths)
    if predictions:
        scored.save_predictions(predictions)
    _write(scored, output)
    _show(scored, json, written)


def describe(data: str, json: bool = False, output: Sequence[str] = (), **options: Any) -> None:
    from betaweight import api

    check_outputs(output)
    _write(description := api.describe(data, **options), output)
    _show(description, json, output)


def power(json: bool = False, output: Sequence[str] = (), **options: Any) -> None:
    from betaweight.analysis.power import power as solve
    from betaweight.report.overview import power_document

    answer = solve(**options)

    class Plan(Presentable):
        def to_dict(self) -> dict[str, Any]:
            return answer.to_dict()

        def document(self, full: bool = False) -> Document:
            return power_document(answer)

    _write(Plan(), output)
    _show(Plan(), json, output)


def app(data: str | None = None, no_browser: bool = False, port: int = 0, shortcut: bool = False) -> None:
    from betaweight.app import serve
    from betaweight.app.shortcut import make_shortcut

    if shortcut:
        if data or no_browser or port:
            raise InputError("--shortcut only makes a launcher, so it takes no file and no other option.")
        for path in make_shortcut():
            print(f"Wrote {path}")
        print("Double-click it to start betaweight.")
        return
    serve(data, port=port, open_browser=not no_browser)
    # All is cleaned up. A job's thread may still be inside a library, where Python's own shutdown would crash it.
    sys.stdout.flush()
    os._exit(0)


def example(folder: str) -> None:
    from betaweight.example import FILES

    for source in FILES:
        target = Path(folder, source.name)
        if target.exists():
            print(f"Kept {target}, which was already there")
            continue
        with replacing(target) as file:
            file.write_bytes(source.read_bytes())
        print(f"Wrote {target}")


def _check_report(options: dict[str, Any], output: Sequence[str] | None) -> None:
    if "report" in options and not output:
        raise InputError("--report says what a report file holds. Name that file too, as in: -o paper.docx")


def _write(shown: Presentable, output: Sequence[str]) -> None:
    check_outputs(output, shown.input_paths)
    for path in output:
        shown.save(path)


def _show(shown: Presentable, json: bool, written: Iterable[str]) -> None:
    if json:
        print(shown.to_json())
    else:
        from betaweight.report.writers import terminal

        terminal.show(shown.document())
    for path in written:
        print(f"Wrote {path}", file=sys.stderr)
