"""GGRAPH as the Chart Builder pastes it for a scatterplot or a histogram, which are drawn as GRAPH draws them."""

import re
from itertools import pairwise

from betaweight.spss.procedures.graph import Chart, draw
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor

_STATEMENT = re.compile(r"^\s*([A-Z]+)\s*:", re.MULTILINE)
_DATA = re.compile(r'DATA\s*:\s*(\S+?)\s*=\s*col\(\s*source\(\w+\),\s*name\("([^"]+)"\)')
_NAME = r"([^*()+/,]+)"
_POINTS = re.compile(rf"point\(position\({_NAME}\*{_NAME}\)(?:,(?:color|shape)[.\w]*\({_NAME}\))?(?:,label\(.*\))?\)")
_LINE = re.compile(rf"line\(position\(smooth\.linear\({_NAME}\*{_NAME}\)\)\)")
_BARS = re.compile(rf"interval\(position\(summary\.count\(bin\.rect\({_NAME}\)\)\)(?:,shape[.\w]*\(shape\.\w+\))?\)")


def _elements(cursor: Cursor) -> tuple[str, list[str]]:
    """The GPL, and what it draws. Nothing, if it transforms the values or the axes first."""
    text = "\n".join(line.text for line in cursor.block or ())
    _, *parts = _STATEMENT.split(text)
    statements = [(kind, "".join(rest.split())) for kind, rest in zip(parts[::2], parts[1::2], strict=True)]
    if any(kind == "TRANS" or rest.startswith(("log", "safeLog", "pow", "polar")) for kind, rest in statements):
        return text, []
    return text, [rest for kind, rest in statements if kind == "ELEMENT"]


def _chart(cursor: Cursor, session: Session) -> Chart | None:
    text, elements = _elements(cursor)
    if not (elements and (found := _POINTS.fullmatch(elements[0]) or _BARS.fullmatch(elements[0]))):
        return None
    names, typed = dict(_DATA.findall(text)), [each for each in found.groups() if each]
    columns = list(filter(None, (session.workspace.find(names.get(each, "")) for each in typed)))
    # A summary, as in MEAN(x)[name="x"], has a bracket, and a filter within the GPL drops cases.
    is_raw = not any(token.word == "[" for token in cursor.tokens) and "notIn(" not in text and " in(" not in text
    if not is_raw or len(columns) < len(typed) or any(column.type == "text" for column in columns[:2]):
        return None
    if len(columns) == 1:
        return Chart("NORMAL" if "density.normal" in text else "HISTOGRAM", columns)
    return Chart("BIVARIATE", columns[:2], [(columns[0], columns[1])], columns[2:])


def is_drawn(cursor: Cursor, session: Session) -> bool:
    return session.has_data and not session.fault and _chart(cursor, session) is not None


def ggraph(cursor: Cursor, session: Session) -> None:
    chart, words = _chart(cursor, session), [token.word for token in cursor.tokens if token.word != "="]
    assert chart
    options = set(pairwise(words))
    others = [each for each in _elements(cursor)[1][1:] if "density.normal" not in each]
    lines = [each for each in others if chart.pairs and _LINE.fullmatch(each)]
    if others != lines or ("SUBGROUP", "YES") in options:
        session.skip_part(cursor, "its curves or the lines of its groups")
    chart = chart._replace(has_line=bool(lines) or ("TOTAL", "YES") in options)
    draw([chart], {"MISSING": {"REPORT"} if ("REPORTMISSING", "YES") in options else set()}, cursor, session)
    cursor.pass_rest()
