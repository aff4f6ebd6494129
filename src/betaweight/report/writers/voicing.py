"""The options in a document, put into a front end's own words."""

from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any, TypeVar, cast

from betaweight.report.document import (
    Block,
    Column,
    Document,
    Interval,
    Number,
    Option,
    Row,
    Span,
    Spans,
    option_span,
    spans,
)
from betaweight.wording.messages import Message, Named, Remedy, Voice
from betaweight.wording.voices import COMMAND_LINE

_PLAIN = (str, float, int, Number, Interval, type(None))
T = TypeVar("T")
Reword = Callable[[Named | Remedy], Span]


def voiced(content: T, voice: Voice) -> T:
    """A document, a block, a text or a list of them, with each option as this voice has it."""
    return content if voice is COMMAND_LINE else reworded(content, lambda part: option_span(part, voice))


def reworded(content: T, reword: Reword) -> T:
    return cast(T, _reworded(content, reword))


def _reworded(content: Any, reword: Reword) -> Any:
    if isinstance(content, _PLAIN):
        return content
    if isinstance(content, Row) and all(isinstance(cell, _PLAIN) for cell in content.cells):  # nearly all are
        return content
    if isinstance(content, Option):
        return reword(content.part)
    if isinstance(content, Message | Spans):
        return Spans(_reworded(span, reword) for span in spans(content))
    if isinstance(content, list | tuple):
        return [_reworded(each, reword) for each in content]
    if isinstance(content, Document | Block | Row | Column):
        changed = {each.name: _reworded(getattr(content, each.name), reword) for each in fields(content)}
        return replace(content, **changed)
    return content
