"""A source with its new variables, which work wherever its own columns do."""

from collections import ChainMap
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from betaweight.core.arrays import Array
from betaweight.data.cleaning.numerals import MARKERS
from betaweight.data.cleaning.typed_codes import ranges_of
from betaweight.data.execution import chunks
from betaweight.data.source import Convention, Dataset, InMemory, Note, Source, Step, T, Variable, Wishes
from betaweight.data.table import Held, frame_of
from betaweight.expressions.tree import Call, Name, Node, names_matched_only
from betaweight.prepare.builder import Builder, Maker
from betaweight.prepare.plan import Plan
from betaweight.prepare.steps import Chunk


class Prepared(Source):
    def __init__(self, source: Source, plan: Plan) -> None:
        self.source, self.plan = source, plan
        self.name, self.paths, self.options, self.weight = source.name, source.paths, source.options, source.weight
        self.names = [*source.names, *plan.inputs]

    def load_as(self, names: Sequence[str], wishes: Wishes) -> "PreparedData":
        """These columns, and with them every new variable and all that it is made from."""
        plan, codes = self.plan, wishes.missing_codes
        inputs = {name for each in plan.inputs.values() for name in each}
        wanted = [*names, *plan.inputs]
        columns = plan.columns_behind(wanted)
        as_written = set(wishes.verbatim) - inputs
        plan = replace(plan, levels={name: each for name, each in plan.levels.items() if name not in as_written})
        words = {name: tuple(each for each in plan.levels.get(name, ()) if each.lower() in MARKERS) for name in columns}
        read = self.source.load(
            columns,
            categorical={*wishes.categorical, *plan.levels, *matched_only(plan).difference(names)},
            verbatim=as_written,
            missing_codes={name: each for name, each in codes.items() if name not in plan.inputs},
            like={name: Convention(words=each) for name, each in words.items() if each} | dict(wishes.like),
        )
        kept = read if read.frame is not None or self.options.scheduler else _held_if_small(read, inputs - set(names))
        variables = {name: _with_codes(each, codes.get(name, ())) for name, each in read.variables.items()}
        while (builder := Builder(plan, variables, wanted, self.source.names)).lessons:
            lessons = builder.lessons.values()
            seen = zip(*kept.map(partial(_look, builder.maker, [each.look for each in lessons])), strict=True)
            learned = {each.key: each.conclude(parts) for each, parts in zip(lessons, seen, strict=True)}
            plan = replace(plan, learned={**plan.learned, **learned})
        changed = {*plan.inputs, *plan.levels, *plan.labels, *plan.units}
        own = {name: each for name, each in builder.variables.items() if name in changed}
        return PreparedData(
            read, kept, replace(plan, scales={n: builder.scales[n] for n in plan.scales}), builder.maker, own
        )

    def read(self) -> InMemory:
        """The columns as stored, among which no new variable is."""
        return self.source.read()

    def check_unchanged(self) -> None:
        self.source.check_unchanged()


class PreparedData(Dataset):
    """`plan` has all that was learned, and `raw` is the columns as they were read."""

    def __init__(self, raw: Dataset, kept: Dataset, plan: Plan, maker: Maker, own: dict[str, Variable]) -> None:
        self.raw, self.plan, self.maker, self._kept = raw, plan, maker, kept
        # A stream completes its descriptions and notes when its first pass ends, so these are views of them.
        self.variables = ChainMap(own, raw.variables)  # type: ignore[arg-type]
        self.notes: Sequence[Note] = raw.notes
        self._prepare = partial(_prepared, maker, tuple(self.variables))
        self._frame = None if kept.frame is None else self._prepare(kept.frame, 0)

    @property
    def frame(self) -> pl.DataFrame | None:
        return self._frame

    def map(self, step: Step[T]) -> Iterator[T]:
        if self._frame is not None:
            return iter([step(self._frame, 0)])
        return self._kept.map(partial(_after, self._prepare, step))


def _made(maker: Maker, frame: pl.DataFrame, rows_before: int) -> Chunk:
    return maker(Chunk(frame.to_dict(), frame.height, rows_before))


def _prepared(maker: Maker, names: Sequence[str], frame: pl.DataFrame, rows_before: int) -> pl.DataFrame:
    columns = _made(maker, frame, rows_before).columns
    return frame_of([columns[name] for name in names])


def _after(prepare: Step[pl.DataFrame], step: Step[T], frame: pl.DataFrame, rows_before: int) -> T:
    return step(prepare(frame, rows_before), rows_before)


def _look(maker: Maker, looks: Sequence[Callable[[Chunk], Array]], frame: pl.DataFrame, before: int) -> list[Array]:
    chunk = _made(maker, frame, before)
    return [look(chunk) for look in looks]


def _held_if_small(read: Dataset, inputs: Collection[str]) -> Dataset:
    """Answers fit in a byte, so items that are too many to hold as doubles need seldom be read twice."""
    if len(inputs) < len(read.variables) / 2:
        return read
    frames, size = [], 0.0
    for frame in read.map(partial(_shrunk, frozenset(inputs))):
        frames.append(frame)
        if (size := size + frame.estimated_size()) > 2 * chunks.HOLD_BYTES:
            return read
    return Held(pl.concat(frames, how="vertical_relaxed", rechunk=True), read.variables, read.notes)


def _shrunk(inputs: Collection[str], frame: pl.DataFrame, _: int) -> pl.DataFrame:
    def shrunk(column: pl.Series) -> pl.Series:
        if column.name not in inputs or not column.dtype.is_float():
            return column
        small = column.cast(pl.Int8, strict=False)
        return small if column.equals(small.cast(column.dtype)) else column

    return frame_of([shrunk(column) for column in frame.get_columns()])


def _with_codes(variable: Variable, typed: Sequence[str]) -> Variable:
    """Without the labels of what the user declared missing, which would stretch a scale's range."""
    words, ranges = {code.casefold() for code in typed}, [each for code in typed for each in ranges_of(code)]

    def is_missing(code: float | str) -> bool:
        return code.casefold() in words if isinstance(code, str) else any(low <= code <= high for low, high in ranges)

    labels = {code: text for code, text in variable.value_labels.items() if not (is_missing(code) or is_missing(text))}
    return variable if len(labels) == len(variable.value_labels) else replace(variable, value_labels=labels)


def matched_only(plan: Plan) -> set[str]:
    """The inputs that are only compared with values or recoded, and so may mix numbers with words."""
    items = [Name(item) for scale in plan.scales.values() for item in scale.items]
    return names_matched_only(Call("list", (*items, *(as_matches(plan.node(name)) for name in plan.computed))))


def as_matches(node: Node) -> Node:
    if not isinstance(node, Call):
        return node
    first, *rest = arguments = tuple(map(as_matches, node.arguments)) or (node,)
    if node.function == "recode()":
        return Call("list", (Call("==", (first,)), *rest))
    return Call(node.function, arguments) if node.arguments else node
