"""What a sentence calls each variable, level, term and value: noun phrases, made from the labels of the tables."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

from betaweight.analysis.analysis import Analysis
from betaweight.design.formula import Term
from betaweight.report.document import Span, Spans, Text, plain, spans
from betaweight.report.labels import Labels, short_label
from betaweight.report.phrasing import Phrase, level_phrase, phrase_of, shouts, with_unit
from betaweight.report.sentences import in_series, quoted

_LONGEST = 60
_REPEATABLE = 45  # a label can be repeated up to this length, or half of it if it is quoted or in capitals
# Until `introduce` knows which mention is the first, a noun holds its label and its short name between these marks.
_MENTION = "\ufdd0{}\ufdd1{}\ufdd2"
_FUNCTIONS = {
    "log": "the natural log of",
    "ln": "the natural log of",
    "log10": "the base-10 log of",
    "log2": "the base-2 log of",
    "log1p": "the natural log of 1 plus",
    "sqrt": "the square root of",
    "exp": "the exponential of",
    "abs": "the absolute value of",
}
_POWERS = {2: "the square of", 3: "the cube of"}
_MONTHS = "January February March April May June July August September October November December"


class Names:
    """A text that is `introduced` must go through `introduce`, which gives a long label once and then a name."""

    def __init__(self, analysis: Analysis, labels: Labels, introduced: bool = False) -> None:
        self._data, self._labels, self._introduced = analysis.data, labels, introduced
        given = map(labels.variable, self._data.formula.sources)
        self._german = any(letter in label for label in given for letter in "äöüßÄÖÜ")
        self._is_labelled = any(labels.bare(name) != name for name in self._data.formula.sources)
        plan = self._data.study.plan if self._data.passes else None
        self._scales = plan.scales if plan else {}
        phrases = {name: self._read(name) for name in labels.columns}
        uses = Counter(phrase.short.casefold() for phrase in phrases.values())
        # Two variables must never come to share a name, as "Age (years)" and "Age (months)" would.
        self._phrases = {
            name: phrase if uses[phrase.short.casefold()] == 1 else self._unshortened(name, phrase)
            for name, phrase in phrases.items()
        }
        self.outcome = self(analysis.outcome)

    def __call__(self, name: str) -> str:
        """A predictor or the outcome: "age", "the natural log of income"."""
        return self._noun(name, full=False)

    def full(self, name: str) -> str:
        """For the first mention, with the unit or the scale's anchors."""
        return self._noun(name, full=True)

    def unit(self, name: str) -> str | None:
        if "SDs" in self._data.lacking:
            return "standard deviations"
        if self.is_date(name):
            return "days"
        unit = self._phrases[name].unit if name in self._phrases else None
        return unit or ("points" if name in self._scales else None)

    def is_date(self, name: str) -> bool:
        return name in self._data.variables and self._data.variables[name].kind == "date"

    def transform(self, name: str) -> tuple[str, str] | None:
        """The function and the column, for a predictor that is one function of one column."""
        return self._labels.applied(name, _FUNCTIONS)

    def power(self, name: str, power: int) -> str:
        if power == 1:
            return self(name)
        return f"{_POWERS[power]} {self(name)}" if power in _POWERS else f"{self(name)} to the power of {power}"

    def term(self, term: Term, product: str = "interaction", full: bool = False) -> str:
        """Such as "age", "the square of age" or "the age × site interaction"."""
        if term.degree == 1:
            return self._noun(term.parts[0][0], full)
        parts = [self.power(*part) for part in term.parts]
        if len(parts) == 1:
            return parts[0]
        if any(part.startswith("the ") for part in parts):
            return f"the {'product' if product == 'term' else product} of {in_series(parts)}"
        return f"the {' × '.join(parts)} {product}"

    def coefficient(self, name: str) -> str:
        """Such as "age", or "site (North)"."""
        column = next(each for each in self._data.design.columns if each.name == name)
        term = next((each for each in self._data.formula.terms if each.name == column.term), None)
        levels = ", ".join(self.level(part.predictor, part.level) for part in column.parts if part.level is not None)
        return (self.term(term) if term else "the intercept") + (levels and f" ({levels})")

    def level(self, factor: str, level: str) -> str:
        return level_phrase(level, shouts(self._labels.variable(factor)))

    def group(self, factor: str, level: str, named: bool = False) -> str:
        """Such as "the North group", or "category 2" for a bare code. `named` adds the variable where that helps."""
        shown = self.level(factor, level)
        group = f"category {shown}" if _is_code(shown) else f"the {shown} group"
        return f"{group} of {self(factor)}" if named and (_is_code(shown) or self._is_unclear(factor)) else group

    def among(self, factor: str, level: str, named: bool = False) -> str:
        """Such as "in the North group", or "where smoking was “Yes”" and after that "where it was “No”"."""
        if self._is_unclear(factor) or _is_code(level):
            return f"where {self(factor) if named else 'it'} was {self.level(factor, level)}"
        return f"in {self.group(factor, level, named)}"

    def _is_unclear(self, factor: str) -> bool:
        """Whether its levels alone would not tell a reader which variable is meant."""
        factors = self._data.design.factors
        others = {level for name, each in factors.items() if name != factor for level in each.levels}
        return any(
            each in others or len(each) < 3 or "“" in self.level(factor, each) for each in factors[factor].levels
        )

    def value(self, name: str, value: float, precision: float | None = None) -> str:
        day = self._labels.day(name, value)
        month = _MONTHS.split()[day.month - 1] if day else ""
        return f"{month} {day.day}, {day.year}" if day else self._labels.value(name, value, precision)

    def goes_by_name(self, name: str) -> bool:
        """Whether its label is too long for a text to repeat."""
        phrase, label = self._phrases.get(name), self._labels.bare(name)
        if not phrase or label == name or self._is_in_label(name):
            return False
        return len(phrase.short) > _REPEATABLE / (1 + (phrase.is_quoted or shouts(label)))

    def _is_in_label(self, name: str) -> bool:
        """As SEX is in RESPONDENTS SEX."""
        return shouts(self._labels.bare(name)) and name.lower() in self._phrases[name].short.split()

    def _noun(self, name: str, full: bool) -> str:
        if found := self.transform(name):
            return f"{_FUNCTIONS[found[0]]} {self._noun(found[1], full)}"
        if name not in self._phrases:
            return self._labels.variable(name)
        phrase, has_label = self._phrases[name], self._labels.bare(name) != name
        if has_label and self._introduced and name in self._data.formula.sources:
            if self._is_in_label(name):
                return name.lower()
            if self.goes_by_name(name):
                return _MENTION.format(phrase.full, name)
            stem, unit, _ = phrase.short.partition(" (in ")  # "income (in USD 1,000)"
            if unit and sum(each.short.startswith(stem) for each in self._phrases.values()) == 1:
                return _MENTION.format(phrase.full, stem)
        if has_label and len(phrase.short) > _LONGEST:
            return f"{quoted(short_label(phrase.short.strip('“”'), _LONGEST))} ({name})"
        return phrase.full if full else phrase.short

    def _read(self, name: str) -> Phrase:
        label, unit = self._labels.bare(name), self._labels.unit(name)
        # A name such as Age loses its capital only to match labels around it.
        is_code = label.isidentifier() and not (label.istitle() and self._is_labelled)
        phrase = Phrase(label, label) if is_code else phrase_of(label, is_name=label == name, german=self._german)
        return with_unit(phrase, unit) if unit else phrase

    def _unshortened(self, name: str, phrase: Phrase) -> Phrase:
        label = self._labels.variable(name)
        return Phrase(quoted(label), quoted(label), is_quoted=True) if phrase.is_quoted else Phrase(label, label)


def _is_code(level: str) -> bool:
    return level.lstrip("-").replace(".", "", 1).isdigit()


def introduce(paragraphs: Iterable[Text]) -> list[Spans]:
    """The first mention of a long label becomes "label (name)", and the later ones the name. Empty paragraphs go."""
    pattern = re.compile(_MENTION.format("(.*?)", "(.*?)"))
    kept = [each for each in map(spans, paragraphs) if each]
    uses, seen = Counter(name for _, name in pattern.findall(plain(kept))), set()

    def mention(found: re.Match[str], before: str) -> str:
        label, name = found.groups()
        is_defined = uses[name] > 1 and not label.startswith(f"{name} (")
        shown = name if name in seen else f"{label} ({name})" if is_defined else label
        seen.add(name)
        is_first_word = not found.start() and before in ("", " ")  # a paragraph's sentences are spans apart
        return shown[0].upper() + shown[1:] if is_first_word and shown.split()[0].isalpha() else shown

    def named(paragraph: Spans) -> Iterator[Span]:
        for before, span in pairwise([Span(""), *paragraph]):
            text = pattern.sub(partial(mention, before=before.text), span.text)
            yield span if text == span.text else replace(span, text=text)

    return [spans(list(named(each))) for each in kept]
