"""The last few fitted analyses, so that a click computes only what it changes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from threading import Lock

from betaweight.analysis.comparing.several import asking
from betaweight.analysis.prediction.sections import outline_of
from betaweight.api import analyse
from betaweight.app.data import Data
from betaweight.app.state import File
from betaweight.data.source import Source
from betaweight.design.new_cases import open_new_cases
from betaweight.errors import InputError
from betaweight.result import Result, Results
from betaweight.spec import READING, Spec
from betaweight.wording.messages import Message, Named, Remedy

_KEPT = 4  # each may hold a copy of its cases
ASKING = ("show", "test", "predict", "predict_reading")  # the options that only ask more of a fitted model
_serials = count()


@dataclass
class Fitted:
    results: Results
    serial: int = field(default_factory=_serials.__next__)
    pictures: dict[str, str] = field(default_factory=dict)  # the HTML of the figures that have been drawn


class Fits:
    def __init__(self, data: Data) -> None:
        self.data = data
        self._kept: dict[Spec, Fitted] = {}
        self._lock = Lock()

    def get(self, spec: Spec, new_cases: File | None) -> tuple[Fitted, Results]:
        """The results share all that was computed for the same model, such as a search or a bootstrap."""
        model = Spec.of(spec, **dict.fromkeys(ASKING))
        with _about_new_cases():
            new = _new_cases(spec, new_cases, self.data.source)
        with self._lock:
            fit = self._kept.pop(model, None)
        fit = fit or Fitted(analyse(self.data.source, model))
        with self._lock:
            self._kept = dict([*self._kept.items(), (model, fit)][-_KEPT:])
        asked = {name: getattr(spec, name) for name in ASKING}
        with _about_new_cases():
            analyses = asking([each.analysis for each in fit.results], new, **asked)
            if spec.by and new:
                outline_of(next(each for each in analyses if not each.error))
        return fit, replace(fit.results, analyses=list(map(Result, analyses)))


@contextmanager
def _about_new_cases() -> Iterator[None]:
    """The answer to a question about the new cases must not change how the study is read or fitted."""
    try:
        yield
    except InputError as error:
        if error.option != "predict":
            raise
        raise InputError(Message(tuple(map(_for_new_cases, error.message.parts))), "predict") from None


def _for_new_cases(part: str | Named | Remedy) -> str | Named | Remedy:
    if isinstance(part, Named) and part.option in READING:
        return Named("predict_reading")
    if not isinstance(part, Remedy):
        return part
    if all(option in READING for option, _ in part.changes):
        return Remedy((("predict_reading", part.changes),))
    return part if part.changes[0][0] == "missing_code" else Named(part.changes[0][0])


def _new_cases(spec: Spec, file: File | None, study: Source) -> Source | None:
    if not spec.predict:
        return None
    if file is None:
        raise InputError(f"This analysis predicts for {spec.predict}. Choose that file, or remove it.", "predict")
    try:
        return open_new_cases(file.path, study.options, spec.new_reading)
    except InputError as error:
        raise InputError(error.message, "predict") from None
