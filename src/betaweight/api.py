"""The functions that users call. The command line calls the same ones."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from betaweight.analysis.comparing.several import every_analysis
from betaweight.analysis.comparing.specs import formulas_of
from betaweight.data import Table, open_source
from betaweight.errors import IncompleteRun, InputError, match_name
from betaweight.files import check_outputs
from betaweight.presenting import check_report_path
from betaweight.result import Result, Results, check_model_path, no_predictions
from betaweight.spec import DESCRIBING, OPTIONS, Spec, reading_only
from betaweight.wording.messages import named, setting

if TYPE_CHECKING:
    from betaweight.description import Description
    from betaweight.saved_model import SavedModel

FilePath = str | os.PathLike[str]
_DATA_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".sav", ".zsav", ".dta", ".sas7bdat", ".parquet")
_FILES = ("save_cases", "save_predictions", "save_imputations", "save_model")  # each is also a method of `Results`


def regress(data: Any, formula: str | Spec, **options: Any) -> Result:
    """Fit a multiple regression.

    `data` is a path or pattern, a Polars, pandas, Arrow or Dask table, a LazyFrame, or a dict of arrays. Each option of
    `betaweight fit` is a keyword, with underscores for its dashes:

        regress("study.sav", "recovery ~ age + site", then=["optimism + support"], se="hc3")

    The keywords:
    """
    if options.get("by") or (isinstance(formula, Spec) and formula.by):
        raise InputError("regress fits one model. For one in each group, call regress_by.", "by")
    first = formula if isinstance(formula, Spec) else Spec(formula)
    if options.get("compare") or len(formulas_of(first)) > 1:
        raise InputError(
            "regress fits one model with one outcome. For several, call compare. For arithmetic, put it inside I( ).",
            "formula",
        )
    return analyse(data, first, **options)[0]


def _keywords() -> str:
    """For `help`, from the one place where the options are declared."""
    lines = (
        f"{name}: {option.help}" + (f" One of: {', '.join(option.choices)}" if option.choices else "")
        for name, option in OPTIONS.items()
        if name not in ("by", "compare")
    )
    return "".join(f"\n        {line}" for line in (*lines, f"output, {', '.join(_FILES)}: Files to write."))


regress.__doc__ = (regress.__doc__ or "").rstrip() + "\n" + _keywords()


def regress_by(data: Any, formula: str | Spec, by: str | list[str], **options: Any) -> Results:
    """Fit the same regression in each group, in level order. A group that cannot be fitted keeps its `error`."""
    if not by:
        raise InputError("regress_by needs the name of a column to group by.", "by")
    return analyse(data, formula, by=by, **options)


def compare(data: Any, formulas: str | Sequence[str], **options: Any) -> Results:
    """Fit several models and set them side by side. `a + b ~ x` stands for two. The options are those of `regress`.

    Models of one outcome share one sample, and each has `versus`, against the one before it.
    """
    listed = [formulas] if isinstance(formulas, str) else list(formulas)
    if not listed:
        raise InputError("compare needs a list of formulas, such as ['y ~ a', 'y ~ a + b'].", "formula")
    return analyse(data, listed[0], **options | {"compare": listed[1:]})


def analyse(data: Any, formula: str | Spec, **options: Any) -> Results:
    """One analysis for each formula and group, as the options say, with any files that they ask for written."""
    reports = _report_paths(options.pop("output", None))
    files = {name: path for name in _FILES if (path := options.pop(name, None))}
    cases, predictions, imputations, model = map(files.get, _FILES)
    new_table = None if isinstance(options.get("predict"), str | os.PathLike | None) else options.pop("predict")
    spec = Spec.of(formula, **options)
    new, outputs = spec.predict if new_table is None else new_table, [*reports, *files.values()]
    check_outputs(outputs)
    several = len(formulas_of(spec)) > 1
    if model:
        check_model_path(model, several=several or bool(spec.by))
    if cases and several:
        raise InputError("Case statistics can be saved for one model only. Give one formula, with one outcome.")
    if imputations and (several or spec.missing != "impute"):
        raise InputError("Saving imputations needs one model, and " + setting(missing="impute") + ".", "missing")
    if predictions and (new is None or several):
        raise no_predictions()
    source = open_source(data, spec.read_options)
    new_cases = None
    if new is not None:
        from betaweight.design.new_cases import open_new_cases

        new_cases = open_new_cases(new, source.options, spec.new_reading)
    check_outputs(outputs, [*source.paths, *(new_cases.paths if new_cases else ())])
    for path, copied in ((cases, source), (imputations, source), (predictions, new_cases)):
        if path and copied:
            from betaweight.data.writing.write import check_writable

            check_writable(path, copied)
    analyses, findings = every_analysis(source, spec, new_cases)
    results = Results(list(map(Result, analyses)), findings=findings)
    for path in reports:
        results.save(path)
    for method, path in files.items():
        getattr(results, method)(path)
    return results


def read(data: Any, **options: Any) -> Table:
    """The data as betaweight understands them: `.frame`, `.describe()` and `.notes`. `regress` takes the result.

    The options are those that settle how a file is read, such as `sheet` and `decimal`.
    """
    return open_source(data, Spec("", **reading_only(options)).read_options).read()


def load(path: FilePath) -> "SavedModel":
    """A model that `save_model` wrote. Its `predict` gives what the original's did."""
    from betaweight.saved_model import SavedModel

    return SavedModel(Path(os.path.expanduser(path)))  # noqa: PTH111 (Path's own raises on ~typo)


def describe(data: Any, **options: Any) -> "Description":
    """The variables as they are understood, with no model: `.variables`, `.scales` and `.characteristics`.

    The options are those that read the file or prepare variables, with `by`, `categorical`, `missing_code` and `show`.
    """
    from betaweight.analysis.descriptives.overview import Overview
    from betaweight.description import Description

    spec = Spec("", **{match_name(name, DESCRIBING, "option"): value for name, value in options.items()})
    return Description(Overview(open_source(data, spec.read_options).read(), spec))


def run(
    file: FilePath, data: Any = None, *, save_folder: FilePath | None = None, output: Any = None, **options: Any
) -> Results:
    """Run an SPSS syntax file (.sps) or a saved analysis (.toml). `data` takes the place of the file that it names.

    Syntax may write files only into `save_folder`. `output` names reports to write. The options are `report`
    and those of `read`.
    If a command fails, the rest is still run and reported, and then `IncompleteRun` is raised with those results.
    """
    path = Path(file).expanduser()
    kind = {"report": Spec("", report=options.pop("report")).report} if "report" in options else {}
    options, reports = reading_only(options), _report_paths(output)
    check_outputs(reports, [path])
    if path.suffix.lower() in _DATA_SUFFIXES:
        raise InputError(
            f"{path.name} holds data, and run takes SPSS syntax (.sps) or a saved analysis (.toml). "
            f'To fit a model, use: betaweight fit {path.name} "y ~ a + b"'
        )
    if path.suffix.lower() == ".json":
        raise InputError(
            f"{path.name} is no syntax or saved analysis. For a model, use: betaweight predict {path.name}"
        )
    if path.suffix.lower() == ".toml":
        from betaweight.saved import load_analysis

        if save_folder is not None:
            raise InputError(named("save_folder") + " applies only to SPSS syntax. Drop it.")
        saved = load_analysis(path)
        if (data := saved.data if data is None else data) is None:
            raise InputError(f"{path} does not name its data. Give the file with " + named("data") + ".")
        return replace(analyse(data, saved.spec_for(data, **options), output=reports, **kind), inputs=[path])
    from betaweight.spss import run_syntax

    folder = None if save_folder is None else Path(save_folder).expanduser()
    read_options = Spec("", **options).read_options
    try:
        results = run_syntax(path, data, read_options=read_options, save_folder=folder, outputs=reports)
    except IncompleteRun as error:
        _write_reports(error.results, reports)
        raise
    results = _as_paper(results) if kind.get("report") == "paper" else results
    _write_reports(results, reports)
    return results


def _as_paper(results: Results) -> Results:
    """A syntax file's results, with the paper of its regression as their report."""
    from betaweight.report.build import paper_document

    models = {(each.line, each.outcome) for each in results if not each.error}
    if len(models) != 1:
        problem = f"A paper is of one model, and this syntax fits {len(models) or 'none'}. Drop "
        raise InputError(problem + named("report") + ", or run each model from a file of its own.", "report")
    analyses = [each.analysis for each in results if (each.line, each.outcome) in models]
    return replace(results, build_document=lambda full: paper_document(analyses) if full else results.document())


def _write_reports(results: Results, reports: list[Any]) -> None:
    check_outputs(reports, results.input_paths)
    for report in reports:
        results.save(report)


def _report_paths(given: Any) -> list[Any]:
    paths: list[Any] = [given] if isinstance(given, str | os.PathLike) else list(given or ())
    for path in paths:
        check_report_path(path)
    return paths
