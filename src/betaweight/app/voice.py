"""How the page words an option. A remedy is a button that applies it, and a bare option leads to its control."""

import json
import re
from collections.abc import Mapping
from dataclasses import field
from typing import Any, NamedTuple

from markupsafe import Markup, escape

from betaweight.app import controls
from betaweight.app.draft import Draft
from betaweight.app.edits import remedied
from betaweight.errors import InputError
from betaweight.frozen import frozen
from betaweight.wording.messages import Message, Named, Remedy, Words

_BUTTON = Markup('<button type="button" class="suggestion {}" title="{}" data-click="{}">{}</button>')


@frozen
class PageVoice:
    """A remedy changes the `draft` or, in a `tool`, the fields of its form, which have these `titles`."""

    draft: Draft | None = None
    tool: str = ""
    titles: Mapping[str, str] = field(default_factory=dict)

    def name(self, option: str) -> str:
        """In quotes, so that a title such as Treat as a number is a name wherever in a sentence it stands."""
        return f"“{self.titles.get(option) or controls.title(option)}”"

    def remedy(self, remedy: Remedy) -> str:
        return f"“{_label(remedy)}”"

    def control(self, part: Named | Remedy) -> Markup:
        """A remedy that would be refused, or would change nothing, only leads to its control."""
        if isinstance(part, Remedy) and (action := self._applying(part)):
            return _BUTTON.format("apply", "Apply this", json.dumps(action), _label(part))
        option, title = part.option if isinstance(part, Named) else part.changes[0][0], Message((part,)).worded(self)
        if self.tool or not controls.has_control(option):
            return escape(title)
        return _BUTTON.format("reveal", "Go to this option", json.dumps({"do": "reveal", "option": option}), title)

    def html(self, words: Words) -> Markup:
        """The indented lines that point at a typing error keep their spacing."""
        parts = (escape(part) if isinstance(part, str) else self.control(part) for part in Message.of(words).parts)
        return Markup(re.sub(r"\n(  .*(?:\n  .*)*)\n?", r"<samp>\1</samp>", "".join(parts)))

    def _applying(self, remedy: Remedy) -> dict[str, Any] | None:
        if all(option in self.titles for option, _ in remedy.changes):
            values = {option: "" if value is None else str(value) for option, value in remedy.changes}
            return {"do": "fill_in", "tool": self.tool, "values": values}
        try:
            helps = self.draft and remedied(self.draft, remedy) != self.draft
        except InputError:
            return None
        return {"do": "apply_remedy", "changes": remedy.changes} if helps else None


class Problem(NamedTuple):
    """An error as the page shows it."""

    option: str | None
    words: str
    html: Markup


def problem_of(error: InputError | None, draft: Draft) -> Problem | None:
    return Problem(error.option, worded(error.message), message(error.message, draft)) if error else None


def worded(words: Words) -> str:
    """For a place that can hold no button."""
    return Message.of(words).worded(PageVoice())


def message(words: Words, draft: Draft | None = None) -> Markup:
    return PageVoice(draft).html(words)


def _label(remedy: Remedy) -> str:
    """What it switches off goes without saying, unless it does nothing else."""
    given = [(option, value) for option, value in remedy.changes if value is not None] or remedy.changes
    return " ".join("; ".join(controls.setting_title(option, value) for option, value in given).split())
