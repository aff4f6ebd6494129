"""What a study learned of one column, and which of its values a new cell stands for."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import field, replace
from unicodedata import normalize

from betaweight.caching import cached_property
from betaweight.data.cleaning.numerals import MARKERS, spelled
from betaweight.data.cleaning.typed_codes import ranges_of
from betaweight.data.source import Convention, Kind, Variable
from betaweight.frozen import frozen

Code = float | str
_OTHER = "(another value)"


@frozen
class KnownColumn:
    """Plain values only, so that it can be stored as JSON."""

    name: str
    kind: Kind = "number"
    levels: tuple[str, ...] = ()  # of text, in the order that factors count them
    labels: tuple[tuple[Code, str], ...] = ()  # of the valid codes
    missing_codes: tuple[str, ...] = ()  # as they would be typed: numbers, words and labels
    missing_ranges: tuple[tuple[float, float], ...] = ()
    single: bool = False
    convention: Convention = field(default_factory=Convention)
    size: float | None = None  # the largest absolute value, if it is known
    label: str | None = None  # with any unit, for whoever must supply the column

    @staticmethod
    def of(
        variable: Variable, typed_codes: Sequence[str] = (), size: float | None = None, label: str | None = None
    ) -> "KnownColumn":
        """`typed_codes` are the missing codes that the user gave, beside those that the file declares."""
        codes = [*typed_codes, *map(_spelled, variable.missing_values)]
        words = tuple(level for level in variable.levels if level.lower() in MARKERS)
        known = KnownColumn(
            variable.name,
            variable.kind,
            variable.levels,
            missing_codes=tuple(codes),
            missing_ranges=variable.missing_ranges,
            single=variable.single,
            convention=replace(variable.convention, words=words),
            size=size,
            label=label,
        )
        valid = {code: text for code, text in variable.value_labels.items() if not known.is_missing(code, text)}
        in_use = {text.casefold() for text in valid.values()}
        for code, text in variable.value_labels.items():
            if code not in valid:
                codes += [_spelled(code)] if text.casefold() in in_use else [_spelled(code), text]
        return replace(known, labels=tuple(valid.items()), missing_codes=tuple(dict.fromkeys(codes)))

    def only(self, kept: Collection[Code], others: bool = False) -> "KnownColumn":
        """With these levels and their labels. With `others`, one more level stands for any other text."""
        levels = (*(level for level in self.levels if level in kept), *([_OTHER] if others else []))
        return replace(self, levels=levels, labels=tuple(each for each in self.labels if each[0] in kept))

    @property
    def variable(self) -> Variable:
        return Variable(self.name, self.kind, value_labels=dict(self.labels), levels=self.levels, single=self.single)

    @property
    def is_text(self) -> bool:
        return self.kind in ("text", "boolean")

    @property
    def level_names(self) -> tuple[str, ...]:
        return tuple(self._labels.get(level, level) for level in self.levels) or tuple(name for _, name in self.labels)

    def meanings(self, cell: Code, label: str | None = None) -> list[Code | None]:
        """The study's values that a new cell could stand for: none, one, or if it is ambiguous several.

        `label` is what the new file calls the cell. None among the meanings is a missing value.
        """
        if self.is_missing(cell, label):
            return [None]
        coded = self._coded(cell)
        if label and _number(label) != cell:  # a label such as 007 only keeps a spelling
            if named := self._by_label.get(label) or self._by_level.get(label):
                return [code for code in named if code in coded] or [*named]
            # A code means nothing against the study's if the two files give it different labels.
            alike = (code for code in coded if _words(self._labels.get(code, label), code) == _words(label, code))
            return [*(alike if coded else self._by_level.get(_OTHER))]
        text = _spelled(cell)
        named = self._by_label.get(text)
        if not self.is_text and named:  # a label such as "2" competes with the code 2 only if that is in use
            coded = [code for code in coded if code in self._labels]
        found: list[Code | None] = [*dict.fromkeys([*coded, *named])]
        return found or ([None] if text.lower() in MARKERS else [*self._by_level.get(_OTHER)])

    def shown(self, code: Code) -> str:
        """A value in a form that has no other meaning."""
        return f"{self._labels[code]} ({_spelled(code)})" if code in self._labels else _spelled(code)

    def _coded(self, cell: Code) -> list[Code]:
        if self.is_text and (levels := self._by_level.get(_spelled(cell))):
            return levels
        number = _number(cell, self.convention.decimal) if isinstance(cell, str) else cell
        if number is None:
            return []
        if self.kind == "boolean":
            return [self.levels[int(number)]] if number in (0, 1) else []
        if self.kind == "text":  # 1.10 as written is not 1.1, but a stored number has no spelling
            return [] if isinstance(cell, str) else [level for level in self.levels if _number(level) == number]
        return [float(number)]

    def is_missing(self, code: Code, label: str | None = None) -> bool:
        number = _number(code, self.convention.decimal) if isinstance(code, str) else code
        spellings = {_spelled(code).casefold(), (label or "").casefold()}
        if any(each.casefold() in spellings for each in self.missing_codes):
            return True
        if number is None or self.is_text:
            return False
        ranges = [*self.missing_ranges, *(each for typed in self.missing_codes for each in ranges_of(typed))]
        in_range = any(low <= number <= high for low, high in ranges)
        return in_range or number in map(_number, self.missing_codes)

    @cached_property
    def _labels(self) -> Mapping[Code, str]:
        """A label that only repeats its code says nothing."""
        return {code: label for code, label in self.labels if label != _spelled(code)}

    @cached_property
    def _by_label(self) -> "_Index":
        return _Index([(text, code) for code, label in self._labels.items() for text in (label, self.shown(code))])

    @cached_property
    def _by_level(self) -> "_Index":
        return _Index([(level, level) for level in self.levels])


class _Index:
    """Values by their names: as written or else, since new cases are often typed, whatever the case and spacing."""

    def __init__(self, entries: Sequence[tuple[str, Code]]) -> None:
        self._exact: dict[str, list[Code]] = {}
        self._loose: dict[str, list[Code]] = {}
        for name, code in entries:
            self._exact.setdefault(name, []).append(code)
            self._loose.setdefault(_folded(name), []).append(code)

    def get(self, name: str) -> list[Code]:
        return self._exact.get(name) or self._loose.get(_folded(name), [])


def _folded(name: str) -> str:
    """An apostrophe in front only keeps a spreadsheet from taking the text for a formula."""
    return " ".join(normalize("NFKC", name).casefold().split()).removeprefix("'").removesuffix(".")


def _words(label: str, code: Code) -> list[str]:
    """The same for `1 - Not at all` as for `Not at all`."""
    return [word for word in re.findall(r"[\w<>+]+", label.casefold()) if word != _spelled(code)]


def _spelled(code: Code) -> str:
    return code if isinstance(code, str) else str(code) if isinstance(code, int) else spelled(code)


def _number(text: str, decimal: str | None = None) -> float | None:
    """A code that stands among words. Three digits after a mark may be thousands, so the mark must be the study's."""
    text = {"false": "0", "true": "1"}.get(text.casefold(), text)
    match = re.fullmatch(r"[-+]?[0-9]+(?:([.,])([0-9]+))?", text)
    if not match or (match[1] and len(match[2]) == 3 and match[1] != (decimal or ".")):
        return None
    return float(text.replace(",", "."))
