"""Sentences and series of text that has type styles."""

import re
from collections.abc import Iterable
from dataclasses import replace

from betaweight.report.document import Spans, Text, join, plain, rich, spans
from betaweight.spec import Spec
from betaweight.wording.numbers import format_limit, format_number
from betaweight.wording.words import number_word, separators

_PLAIN_WORD = re.compile(r"[^\W\d_]{2,}(?=[ ,'’-])")


def sentence(*parts: Text) -> Spans:
    """With a capital and a full stop. A name such as x1, pH or log_income keeps its spelling even at the start."""
    whole = spans([parts, "."])
    word = _PLAIN_WORD.match(plain(whole))
    if not word or not word[0].islower():
        return whole
    return spans([replace(whole[0], text=whole[0].text[0].upper() + whole[0].text[1:]), whole[1:]])


def paragraph(sentences: Iterable[Text]) -> Spans:
    return join(" ", sentences)


def series(items: Iterable[Text], last: str = "and", most: int | None = None, mark: str = ",") -> Spans:
    """With the serial comma. Past `most` items, the rest are counted. Items with commas want ";" as `mark`."""
    kept = list(items)
    if most is not None and len(kept) > most:
        kept = [*kept[: most - 1], f"{number_word(len(kept) - most + 1)} others"]
    return spans(list(zip(separators(len(kept), last, mark), kept, strict=True)))


def in_series(words: Iterable[str], last: str = "and", most: int | None = None) -> str:
    return plain(series(words, last, most))


def clauses(items: Iterable[Text], last: str = "and") -> Spans:
    """Parallel clauses that each end in statistics."""
    return series(items, last, mark=";")


def predicates(items: Iterable[Text], last: str = "and") -> Spans:
    """Parts of a sentence that may hold an "and" of their own, so that even two need a comma."""
    kept = list(items)
    return series(kept, last, mark="," if kept[2:] else ";")


def percent(share: float) -> str:
    return in_words(format_number(share, "percent"))


def in_words(shown: str) -> str:
    """For a formatted number that follows a word, not a symbol."""
    return shown.replace("< ", "less than ").replace("> ", "more than ")


def quoted(text: str) -> str:
    return f"“{text}”"


def step_limits(spec: Spec) -> tuple[Spans, Spans]:
    """What a term must meet to enter, and to be removed: `p < .05` and `p > .10`."""
    if limits := spec.f_limits:
        return rich("*F* > {}", f"{limits[0]:g}"), rich("*F* < {}", f"{limits[1]:g}")
    return rich("*p* < {}", format_limit(spec.p_enter)), rich("*p* > {}", format_limit(spec.p_remove))
