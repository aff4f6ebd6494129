"""Cutting lines of text into cases and values."""

import re
from typing import Any

import polars as pl

from betaweight.errors import InputError
from betaweight.spss.importing.layout import Layout
from betaweight.spss.importing.values import add_read, shown_decimal
from betaweight.spss.session import Session
from betaweight.spss.workspace import Workspace
from betaweight.wording.words import counted

_LINES_IN_QUOTES = 100
_Row = tuple[int, list[str]]  # the place of a case's first line, and its values
_Cases = tuple[pl.Series, list[pl.Series]]  # the number of each case's first line, and the text of each field


def read_cases(lines: pl.Series, layout: Layout, source: str, session: Session, first: int = 1) -> Workspace:
    """`first` is the number of the first line."""
    lines, first = lines[layout.skip :], first + layout.skip
    if layout.arrangement == "FIXED":
        numbers, cells = _fixed(lines, first, layout)
    else:
        numbers, cells = _delimited(lines, first, layout, source, session)
    workspace, decimal = Workspace(source, len(numbers)), session.decimal or shown_decimal(layout.fields, cells)
    for each, text in zip(layout.fields, cells, strict=True):
        if each.name:
            add_read(workspace, each, text, layout, decimal, lambda row: f"on line {numbers[row]}", session)
    return workspace


def split(text: str, layout: Layout, session: Session) -> list[str]:
    return _values(text, _pattern(layout, session.decimal), layout)


def _fixed(lines: pl.Series, first: int, layout: Layout) -> _Cases:
    lines, step = lines[: layout.most and layout.most * layout.records], layout.records
    if len(lines) % step:
        raise InputError(
            f"Each case takes {step} lines, but the last has {len(lines) % step}. Complete it or remove it."
        )
    cells = [
        lines.gather_every(step, each.record).str.slice(each.start or 0, each.format.width) for each in layout.fields
    ]
    return pl.int_range(first, first + len(lines), step, eager=True), cells


def _delimited(lines: pl.Series, first: int, layout: Layout, source: str, session: Session) -> _Cases:
    """Polars cuts the plain lines, which in most files are all of them. The rest are cut one by one."""
    width, free, plain = len(layout.fields), layout.arrangement == "FREE", _is_plain(lines, layout)
    rows, inside_quotes = _rows(lines, (~plain).arg_true(), layout, _pattern(layout, session.decimal))
    plain = plain.scatter(inside_quotes, False)
    if free:
        flat = [(at, value) for at, values in rows for value in values]
        rows = [(flat[at][0], [value for _, value in flat[at : at + width]]) for at in range(0, len(flat), width)]
    schema = {f"{at}": pl.String for at in range(width)}
    counts = [len(values) if len(values) < width or any(values[width:]) else None for _, values in rows]  # if uneven
    cases = pl.DataFrame([(values + [""] * width)[:width] for _, values in rows], schema, orient="row").with_columns(
        line=pl.Series([at for at, _ in rows], dtype=pl.UInt32), count=pl.Series(counts, dtype=pl.Int64)
    )
    if plain.any():
        text = ("\n" + lines.filter(plain).str.join("\n").item()).encode()  # a byte-order mark would be dropped
        marks: dict[str, Any] = {"separator": layout.delimiters, "quote_char": layout.quotes or None}
        cut = pl.read_csv(text, has_header=False, skip_lines=1, schema=schema, **marks)
        cut = cut.fill_null("").with_columns(line=plain.arg_true())
        cases = pl.concat([cases, cut], how="diagonal").sort("line") if rows else cut.with_columns(count=None)
    cases = cases[: layout.most]
    if ragged := cases.select(pl.col("line") + first, "count").drop_nulls().rows():
        (number, found), *others = ragged
        also = f", and {counted(len(others), 'later line is', 'later lines are')} uneven too" if others else ""
        effect = "that case is dropped" if free else "the last variables are then missing, and spare values are dropped"
        message = (
            f"The case on line {number} of {source} has {counted(found, 'value')} for {counted(width, 'variable')}"
            f"{also}. As in SPSS, {effect}. Check for a lost value."
        )
        session.notify("unreadable_value", "warning", message)
        cases = cases[:-1] if free else cases
    return cases["line"] + first, cases.get_columns()[:width]


def _is_plain(lines: pl.Series, layout: Layout) -> pl.Series:
    """Which lines are each one whole case by the usual rules of CSV."""
    marks = layout.delimiters + layout.quotes
    are_usual = len(layout.delimiters) == 1 and len(marks) <= 2 and marks.isascii() and "\n" not in marks
    if layout.arrangement == "FREE" or _merges(layout) or not are_usual:
        return pl.repeat(False, len(lines), eager=True)
    line, mark, quote = pl.first(), pl.escape_regex(layout.delimiters), pl.escape_regex(layout.quotes)
    plain = line.str.contains(r"\S")
    if quote:
        value = f"(?:[^{mark}{quote}]*|(?:{quote}[^{quote}]*{quote})+)"
        plain &= line.str.contains(f"^{value}(?:{mark}{value})*$")
        line = line.str.replace_all(f"{quote}[^{quote}]*{quote}", "")
    is_whole = line.str.count_matches(layout.delimiters, literal=True) == len(layout.fields) - 1
    return lines.to_frame().select(plain & is_whole).to_series()


def _rows(
    lines: pl.Series, places: pl.Series, layout: Layout, pattern: re.Pattern[str]
) -> tuple[list[_Row], list[int]]:
    """The cases that begin at these places, and the further lines that their quoted values take in."""
    rows, taken_in = list[_Row](), list[int]()
    for at, text in zip(places, lines.gather(places), strict=True):
        if text.strip() and not (taken_in and at <= taken_in[-1]):
            values, taken = _case_at(at, text, lines, layout, pattern)
            rows.append((at, values))
            taken_in += range(at + 1, at + taken)
    return rows, taken_in


def _case_at(at: int, text: str, lines: pl.Series, layout: Layout, pattern: re.Pattern[str]) -> tuple[list[str], int]:
    """Its values, and the lines that it takes. A quoted value goes on over several if that makes exactly one case."""
    if len(layout.quotes) == 1 and text.count(layout.quotes) % 2:
        following = lines[at + 1 : at + _LINES_IN_QUOTES].to_list()
        more = next((count for count, line in enumerate(following, 1) if line.count(layout.quotes) % 2), 0)
        if len(values := _values("\n".join([text, *following[:more]]), pattern, layout)) == len(layout.fields):
            return values, 1 + more
    return _values(text, pattern, layout), 1


def _merges(layout: Layout) -> bool:
    return not layout.delimiters or (layout.merge_spaces and " " in layout.delimiters)


def _pattern(layout: Layout, decimal: str | None) -> re.Pattern[str]:
    """Matches one value, quoted or bare, and then the delimiter after it."""
    quoted = "|".join(f"{mark}(?:[^{mark}]|{mark}{mark})*+{mark}" for mark in map(re.escape, layout.quotes)) or "(?!)"
    if not _merges(layout):
        marks, gap = re.escape(layout.delimiters), "" if " " in layout.delimiters else " *"
        return re.compile(f"(?:{gap}({quoted}){gap}|([^{marks}]*))([{marks}]|$)")
    marks = re.escape(
        layout.delimiters.replace(" ", "") or ("\t" if layout.delimiters else ";" if decimal == "," else ",")
    )
    spaces = " " if layout.delimiters else r"\s"
    return re.compile(f"[{spaces}]*(?:({quoted})|([^{marks}{spaces}]*))[{spaces}]*([{marks}]?)")


def _values(text: str, pattern: re.Pattern[str], layout: Layout) -> list[str]:
    at, values = 0, []
    while at < len(text) and (match := pattern.match(text, at)):
        quoted, bare, _ = match.groups()
        values.append(quoted[1:-1].replace(quoted[0] * 2, quoted[0]) if quoted else bare)
        at = match.end()
    if layout.delimiters and layout.arrangement == "LIST" and text[-1] in layout.delimiters:
        values.append("")
    return values
