"""SPSS syntax as a front end: transformations become Polars expressions, and each REGRESSION a Spec."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from betaweight.data.source import ReadOptions
from betaweight.errors import IncompleteRun, InputError
from betaweight.report.reproduce import syntax_reproduction
from betaweight.result import Results
from betaweight.spss.data_files import DataFiles
from betaweight.spss.runner import run_session
from betaweight.wording.messages import Message, Words
from betaweight.wording.words import counted, listing

__all__ = ["run_syntax"]
_FAULTS_SHOWN = 10


def run_syntax(
    path: Path,
    data: object | None,
    *,
    read_options: ReadOptions,
    save_folder: Path | None,
    outputs: Sequence[Path] = (),
    opened: Sequence[Path] | None = None,
) -> Results:
    """`data` takes the place of GET FILE. SAVE and OUTFILE write only inside `save_folder`, and never to `outputs`.

    With `opened`, the syntax can read no other file. It knows those by name alone, and starts with the first active.
    """
    session = run_session(DataFiles(path, data, read_options, save_folder, opened), outputs)
    output = session.output
    if opened is not None:  # they are copies, whose folders mean nothing to the reader
        used = [each for each in opened if each in session.files.inputs]
        path, data = Path(path.name), used[0].name if len(used) == 1 else None
    results = output.results(session.files.inputs, partial(syntax_reproduction, path, data, read_options))
    if not output.faults:
        return results
    lines: list[Words] = [*output.faults[:_FAULTS_SHOWN]]
    if more := len(output.faults[_FAULTS_SHOWN:]):
        lines.append(f"{counted(more, 'more command')} failed.")
    if output.withheld:
        lines.append(f"Not run, as the data could be wrong: {listing(dict.fromkeys(output.withheld), most=8)}.")
    if save_folder:
        lines.append("No data were saved.")
    message = sum(("\n" + Message.of(line) for line in lines[1:]), output.faults[0])
    raise IncompleteRun(message, results) if output.has_results else InputError(message)
