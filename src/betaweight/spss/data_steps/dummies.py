"""SPSSINC CREATE DUMMIES, the extension behind Transform > Create Dummy Variables."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import combinations

import polars as pl

from betaweight.errors import InputError
from betaweight.expressions.tree import Constant, Node
from betaweight.report.document import Column as Heading
from betaweight.spss import lists
from betaweight.spss.commands.compute import target
from betaweight.spss.program import Program
from betaweight.spss.reading import Asked, Reader, one_of, read_subcommands, settings, whole, yes_or_no
from betaweight.spss.session import Session
from betaweight.spss.table_cells import table
from betaweight.spss.tokens import Cursor
from betaweight.spss.workspace import KEPT, Column, Workspace, check_size, shown

_FEWEST_OF_SCALE = 24  # values, at which SPSS takes a variable of unknown level as a scale
_Cell = tuple[tuple[int, ...], tuple[float | str, ...]]  # the places of one to three variables, and a value of each


def _names(cursor: Cursor) -> list[str]:
    """Up to the next keyword. The dialog puts all the names of macros in one pair of quotes."""
    found: list[str] = []
    while not found or not cursor.at_option:
        found += cursor.text().split() if cursor.peek().kind == "text" else [lists.new_name(cursor)]
        cursor.take(",")
    return found


_OPTIONS = settings(
    **dict.fromkeys(("MACRONAME1", "MACRONAME2", "MACRONAME3"), _names),
    **dict.fromkeys(("OMITFIRST", "USEML", "USEVALUELABELS", "USERMISS"), yes_or_no),
    ORDER=one_of("A", "D"),
    MISSINGSCOPE=one_of("VARIABLE", "LISTWISE"),
    MAXVARS=whole(1, 10**9),  # which the extension reads, and does not use
)


def create_dummies(cursor: Cursor, session: Session) -> None:
    variables = partial(lists.before_option, workspace=session.workspace)
    roots: dict[str, Reader] = dict.fromkeys(("ROOTNAME1", "ROOTNAME2", "ROOTNAME3"), _names)
    asked = read_subcommands(cursor, {"VARIABLES": variables, **roots, "OPTIONS": _OPTIONS})
    columns, asked = asked.get("VARIABLES", []), asked | asked.get("OPTIONS", {})
    orders = [order for order in (1, 2, 3) if f"ROOTNAME{order}" in asked]
    if not (columns and orders) or any(
        len(asked.get(name, columns)) != len(columns) for name in ("ROOTNAME1", "MACRONAME1")
    ):
        raise cursor.error(f"{cursor.command} expected VARIABLE, and a name for each on ROOTNAME1 and any MACRONAME1.")
    with session.reading_cases() as workspace:
        scales = [asked.get("USEML", True) and _is_scale(column, workspace) for column in columns]
        values = _values(columns, scales, workspace, asked)
    cells = sorted(cell for order in orders for cell in _cells(values, order))
    check_size(workspace.height, len(cells))
    omitted = values.select(pl.all().max() if asked.get("ORDER") == "D" else pl.all().min()).row(0)
    made, macros = [], dict[str, list[str]]()
    for name, (places, levels) in zip(_numbered(cells, asked), cells, strict=True):
        parts = [(columns[at], None if scales[at] else level) for at, level in zip(places, levels, strict=True)]
        made.append([name, [_make(name, parts, asked, session)]])
        is_first = any(level == omitted[at] and not scales[at] for at, level in zip(places, levels, strict=True))
        if (macro := _name_on("MACRONAME", places, asked)) and not (is_first and asked.get("OMITFIRST", True)):
            macros.setdefault(macro, []).append(name)
    for macro, names in macros.items():
        session.macros.define_as(macro, " ".join(names), cursor.line)
    listed = table(f"Variable Creation (line {cursor.line})", "dummies", [""], {0: Heading("Label")}, made)
    session.output.sections.append(lambda _: [listed])


def _is_scale(column: Column, workspace: Workspace) -> bool:
    """A scale gets no dummies. It is copied, and multiplied into those of the others."""
    if column.type == "text" or column.variable.measure or column.variable.nominal:
        return column.type == "number" and column.variable.measure == "scale"
    values = workspace.valid(column).filter(workspace.values[KEPT]).drop_nulls().unique()
    return len(values) >= _FEWEST_OF_SCALE or ((values < 0) | (values % 1 != 0)).any() or (values >= 10).all()


def _values(columns: Sequence[Column], scales: Sequence[bool], workspace: Workspace, asked: Asked) -> pl.DataFrame:
    """The values that get a dummy, with null for the others. All those of a scale count as one."""
    found = {}
    for at, (column, is_scale) in enumerate(zip(columns, scales, strict=True)):
        values = workspace.stored(column.key) if asked.get("USERMISS") else workspace.valid(column)
        found[str(at)] = values * 0 if is_scale else values
    seen = pl.DataFrame(found).filter(workspace.analysed())
    return seen.drop_nulls() if asked.get("MISSINGSCOPE") == "LISTWISE" else seen


def _cells(values: pl.DataFrame, order: int) -> Iterator[_Cell]:
    for places in combinations(range(values.width), order):
        yield from ((places, row) for row in values.select(map(str, places)).drop_nulls().unique().iter_rows())


def _name_on(keyword: str, places: Sequence[int], asked: Asked) -> str | None:
    """Each variable has its own root and macro. The products of two share one, as do those of three."""
    names: list[str] | None = asked.get(f"{keyword}{len(places)}")
    return names[places[0] if len(places) == 1 else 0] if names else None


def _numbered(cells: Sequence[_Cell], asked: Asked) -> Iterator[str]:
    """The extension keeps one counter for each order, which runs on from one variable to the next."""
    counters = [1, 1, 1]
    for places, _ in cells:
        yield "_".join(map(str, [_name_on("ROOTNAME", places, asked), *counters[: len(places)]]))
        counters[len(places) - 1] += 1


def _make(name: str, parts: Sequence[tuple[Column, float | str | None]], asked: Asked, session: Session) -> str:
    """Returns the new variable's label. A level of None stands for a scale."""
    program, workspace = session.program, session.workspace
    factors = [_factor(column, level, not asked.get("USERMISS"), program) for column, level in parts]
    column = target(name, workspace)
    if column.type == "text":
        raise InputError(f"{column.name} is a string, so it cannot hold a dummy. Choose another root name.")
    program.assign(column, reduce(partial(program.call, "zero or product"), factors))
    label = " * ".join(
        each.name
        if level is None
        else f"{each.name}={each.shown(level) if asked.get('USEVALUELABELS', True) else shown(level)}"
        for each, level in parts
    )
    workspace.change(column, label=label)
    return label


def _factor(column: Column, level: float | str | None, valid: bool, program: Program) -> Node:
    values = program.read(column, valid)
    return values if level is None else program.call("as number", program.call("==", values, Constant(level)))
