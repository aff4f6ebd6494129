"""An analysis saved as TOML: a format version, the data's path, the formula, and the options that were set."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import field, replace
from pathlib import Path, PureWindowsPath
from typing import Any

from betaweight import limits
from betaweight.data import open_source
from betaweight.data.marks import Mark, moved, rows_now
from betaweight.errors import InputError, match_name, placed
from betaweight.frozen import frozen
from betaweight.spec import OPTIONS, Spec
from betaweight.wording.messages import named
from betaweight.wording.words import listing, plural

FORMAT = 1
# A Spec may name in these only the variables of its model.
ABOUT_PREDICTORS = ("categorical", "numeric", "ordinal", "reference", "reliability", "population_sd")


@frozen
class Saved:
    spec: Spec
    data: str | None = None
    left_out: Mapping[int, Mark] = field(default_factory=dict)  # who was in each row of `exclude_row`
    waiting: Mapping[str, Any] = field(default_factory=dict)  # the app's choices for variables outside the model

    def spec_for(self, data: Any, **reading: Any) -> Spec:
        """With the same cases left out, in whichever rows of these data they now are."""
        spec = Spec.of(self.spec, **reading)
        if not (marks := {row: mark for row, mark in self.left_out.items() if row in spec.exclude_row}):
            return spec
        now = rows_now(open_source(data, spec.read_options).read().frame, marks)
        if lost := [row for row in marks if now[row] is None]:
            raise InputError(
                f"{lost_cases(lost)} Open the analysis in the app to settle it, or correct exclude_row in its file and "
                "delete left_out there."
            )
        return replace(spec, exclude_row=moved(spec.exclude_row, now))


def lost_cases(rows: list[int]) -> str:
    who = f"{plural(len(rows), 'case that was', 'cases that were')} left out as {plural(len(rows), 'row')}"
    return f"The {who} {listing(map(str, rows), most=8)} cannot be found in these data: no row has the same values."


def dump_analysis(
    spec: Spec, data: str | None, left_out: Mapping[int, Mark] | None = None, waiting: Mapping[str, Any] | None = None
) -> str:
    """`data` is the path to record. A relative one is later taken from the folder of the saved file."""
    import tomli_w

    options = {name: as_keyword(name, value) for name, value in spec.changed().items() if name != "scheduler"}
    if left_out:
        options["left_out"] = {
            str(row): {key: each for key, each in mark._asdict().items() if each} for row, mark in left_out.items()
        }
    if waiting:
        options["waiting"] = {name: as_keyword(name, value) for name, value in waiting.items()}
    return tomli_w.dumps({"format": FORMAT, **({"data": data} if data else {}), "formula": spec.formula, **options})


def parse_analysis(text: str, name: str) -> Saved:
    """With the data's path as written. `name` is the file's, for messages."""
    try:
        content = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        paths = " Write a path with / and not \\." if re.search(r'"[A-Za-z]:\\[^\\]', text) else ""
        problem = f"{name} is not a saved analysis: {error}. Correct it, or save the analysis again."
        raise InputError(problem + paths) from None
    version, data, formula = (content.pop(key, None) for key in ("format", "data", "formula"))
    if isinstance(version, int) and version > FORMAT:
        raise InputError(f"{name} has format {version}, from a later betaweight. Upgrade to open it.")
    if version != FORMAT or not isinstance(formula, str) or not isinstance(data, str | None):
        raise InputError(f'{name} is not a saved analysis. It needs format = {FORMAT} and formula = "y ~ x".')
    with placed(f"In {name}: "):
        left_out, waiting = _marks(content.pop("left_out", {})), _waiting(content.pop("waiting", {}))
        spec = Spec(formula, **{match_name(key, list(OPTIONS), "option"): value for key, value in content.items()})
    if spec.scheduler is not None:  # a file from someone else must not choose where the data are sent
        raise InputError(
            f"{name} names a scheduler, which a saved analysis may not do. Pass " + named("scheduler") + " yourself."
        )
    return Saved(spec, data, left_out, waiting)


def _marks(table: Any) -> dict[int, Mark]:
    try:
        marks = {int(row): Mark(**each) for row, each in table.items()}
        if all(list(map(type, mark)) == [int, str, str, str] for mark in marks.values()):
            return marks
    except (AttributeError, TypeError, ValueError):
        pass
    raise InputError("left_out is damaged. Delete it, and check the rows of exclude_row.")


def _waiting(table: Any) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError("waiting must be a table of options. Delete it.")
    known = {match_name(key, ABOUT_PREDICTORS, "option that can wait"): value for key, value in table.items()}
    return Spec("", **known).changed()


def read_analysis(path: Path, name: str) -> Saved:
    """With the paths in it as they are written."""
    try:
        if path.stat().st_size > limits.SAVED_BYTES:
            raise InputError(f"{name} is over {limits.SAVED_BYTES // 10**6} MB, too large for a saved analysis.")
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {name}: {getattr(error, 'strerror', 'it is not UTF-8 text')}.") from None
    return parse_analysis(text, name)


def load_analysis(path: Path) -> Saved:
    """With the paths in it taken from the file's own folder."""
    saved = read_analysis(path, str(path))
    data, predict = (each and located(each, path.parent) for each in (saved.data, saved.spec.predict))
    return replace(saved, spec=Spec.of(saved.spec, predict=predict), data=data)


def located(written: str, folder: Path) -> str:
    """A whole path that leads nowhere, as after a move or on another computer, gives way to its name in the folder."""
    path, beside = folder / Path(written).expanduser(), folder / PureWindowsPath(written).name
    whole = Path(written).is_absolute() or PureWindowsPath(written).anchor
    return os.fspath(beside if whole and not os.path.exists(path) and os.path.exists(beside) else path)  # noqa: PTH110


def as_keyword(name: str, value: Any) -> Any:
    """An option's value as users write it, with NAME=VALUE pairs as a dict."""
    if "pairs" not in OPTIONS[name].kind:
        return value
    grouped: dict[str, list[Any]] = {}
    for key, each in value:
        grouped.setdefault(key, []).append(each)
    return {key: values[0] if len(values) == 1 else values for key, values in grouped.items()}
