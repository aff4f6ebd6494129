"""The errors that users are meant to see."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from betaweight.wording.messages import Message, Words
from betaweight.wording.voices import PYTHON
from betaweight.wording.words import listing


class InputError(ValueError):
    """Bad input. The message says what was found and where, and then what to do.

    `option` is the `Spec` field at fault, where there is one, so that a form can show the message beside its control.
    """

    def __init__(self, message: Words, option: str | None = None) -> None:
        super().__init__(message, option)
        self.message, self.option = Message.of(message), option

    def __str__(self) -> str:
        return self.message.worded(PYTHON)


class Unavailable(InputError):
    """One section cannot be computed for this analysis. The fit still stands."""


class IncompleteRun(InputError):
    """Some commands of a syntax file failed. `results` has the `Results` of the others, and none from doubtful data."""

    def __init__(self, message: Words, results: Any) -> None:
        super().__init__(message)
        self.args, self.results = (message, results), results


@contextmanager
def placed(where: str, option: str | None = None) -> Iterator[None]:
    """Puts these words before any InputError that arises inside. `option` is for one that names none."""
    try:
        yield
    except InputError as error:
        raise InputError(where + error.message, error.option or option) from None


def match_name(name: str, known: Sequence[str], what: Words = "column", option: str | None = None) -> str:
    """The known name that the user means: the same, or the only one that differs just in case or Unicode form."""
    if name in known:
        return name
    from difflib import get_close_matches
    from unicodedata import normalize

    def fold(text: str) -> str:
        return normalize("NFC", text).strip().casefold()

    alike = [other for other in known if fold(other) == fold(name)]
    if len(alike) == 1:
        return alike[0]
    if alike:
        raise InputError(
            f"'{name}' could be the " + what + f" {listing(alike, 'or')}. Type it in the same case.", option
        )
    folded = {fold(other): other for other in known}
    holding = [other for other in folded if fold(name) in other][:3] if len(name) > 3 else []
    close = [f"'{folded[match]}'" for match in get_close_matches(fold(name), folded) or holding]
    choices = listing((other if len(other) <= 40 else other[:39] + "…" for other in known), "or", 20)
    hint = f"Did you mean {listing(close, 'or')}?" if close else f"Choose from {choices or 'none'}."
    raise InputError("There is no " + what + f" named '{name}'. {hint}", option)
