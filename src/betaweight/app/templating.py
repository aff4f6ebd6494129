"""The templates of the page. Jinja escapes all that goes into them, so users' text stays text."""

import json
import operator
from functools import lru_cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from betaweight.app import comparing, controls, diagram, paths, terms, voice
from betaweight.report.document import plain
from betaweight.spec import METHODS, OPTIONS, Spec
from betaweight.wording.numbers import format_number
from betaweight.wording.words import counted, listing


def _action(do: str, **arguments: Any) -> str:
    return json.dumps({"do": do, **arguments})


@lru_cache(maxsize=1 << 14, typed=True)
def element_id(*parts: object) -> str:
    """An id that any name can be part of."""
    return "-".join("".join(c if c.isascii() and c.isalnum() else f"_{ord(c):x}_" for c in str(p)) for p in parts)


_environment = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=StrictUndefined,
    auto_reload=False,
)
_environment.globals.update(
    action=_action,
    id=element_id,
    comparing=comparing,
    controls=controls,
    counted=counted,
    drawing=diagram.drawing,
    spline_of=terms.spline_of,
    listing=listing,
    number=format_number,
    paths_of=paths.Paths.of,
    subject=terms.subject,
    message=voice.message,
    variable_of=terms.variable_of,
    variables_in=terms.variables_in,
    DEFAULTS={name: getattr(Spec, name) for name in OPTIONS},
    METHODS=METHODS,
    OPTIONS=OPTIONS,
)
_environment.filters.update(as_written=terms.as_written, plain=plain, worded=voice.worded)
_environment.tests.update(contains=operator.contains)


def render(template: str, /, **context: Any) -> str:
    return _environment.get_template(f"{template}.html").render(context)
