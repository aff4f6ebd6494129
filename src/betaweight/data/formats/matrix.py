"""A published table of correlations, with its means, standard deviations and n."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from betaweight import limits
from betaweight.data.cleaning.levels import quoted
from betaweight.data.cleaning.numerals import PADDING
from betaweight.data.formats.frames import PandasFrame
from betaweight.data.formats.grid import Grid
from betaweight.data.layout.correlations import Cell, Entries, find_entries
from betaweight.data.layout.header import Row, filled
from betaweight.data.source import Source
from betaweight.data.table import Table
from betaweight.errors import InputError
from betaweight.frozen import frozen
from betaweight.wording.messages import named

Floats = NDArray[np.float64]
_NOTHING = re.compile(r"[-−–—_.\s]*|(?i:na|nan|n/a|x)")
_RELIABILITY = re.compile(r"[(\[].*[)\]]")
_STARS = re.compile(r"(?:[\s*∗⁎†‡+ᵃᵇᶜ]|ns|n\.s\.|\(\*+\)|(?<=[\d*])[a-c])+$")
_CALLED = {"mean": "mean", "sd": "standard deviation", "n": "n"}


@frozen
class Matrix:
    names: tuple[str, ...]
    correlations: Floats
    means: Floats | None
    sds: Floats | None
    n: Floats  # for each pair of variables

    def n_for(self, names: Sequence[str]) -> float:
        """The smallest n among these variables and their pairs."""
        at = [self.names.index(name) for name in names]
        return float(self.n[np.ix_(at, at)].min())


def read_matrix(source: Source) -> Matrix:
    entries = find_entries(_grid(source), source.name)
    return _Reader(entries, source.name, source.options.decimal).matrix()


def _grid(source: Source) -> list[Row]:
    origin = source.origin if isinstance(source, Table) else source
    most = 4 * limits.MATRIX_VARIABLES
    rows: Sequence[Row]
    if isinstance(origin, Grid):
        rows = origin.grid(most + 1)
    elif len(source.names) > limits.MATRIX_VARIABLES or getattr(origin, "rows", 0) > most:
        rows = [["?"]] * (most + 1)
    else:
        cells = source.read().cells[: most + 1]
        rows = [cells.columns, *(["" if cell is None else str(cell) for cell in row] for row in cells.iter_rows())]
        if isinstance(origin, PandasFrame) and not all(name.isdecimal() for name in origin.row_names[:2]):
            rows = [[name, *row] for name, row in zip(["", *origin.row_names], rows, strict=False)]
    if len(rows) > most or any(len(row) > limits.MATRIX_VARIABLES + 20 for row in rows):
        raise InputError(
            f"{source.name} is too large for a table of correlations: the limit is {limits.MATRIX_VARIABLES:,} "
            "variables. If it holds cases, drop " + named("matrix") + ".",
            "matrix",
        )
    return [[cell.strip(PADDING) for cell in row] for row in rows if filled(row)]


class _Reader:
    def __init__(self, entries: Entries, source: str, decimal: str | None) -> None:
        self.entries, self.source, self.names = entries, source, entries.names
        commas = any(re.search(r",\d", cell.text) for cell in entries.r.values())
        self.mark = decimal or ("," if commas else ".")

    def matrix(self) -> Matrix:
        if self.entries.cov and not self.entries.r:
            covariances = self._square(self.entries.cov, "covariance")
            if not (covariances.diagonal() > 0).all():
                name = self.names[int(np.argmin(covariances.diagonal() > 0))]
                raise InputError(f"{self.source} has no variance above 0 for {name}. Fill in the diagonal.")
            sds = np.sqrt(covariances.diagonal())
            correlations = covariances / np.outer(sds, sds)
            np.fill_diagonal(correlations, 1)
            for one, other in np.argwhere(abs(correlations) > 1 + 1e-12):
                raise self._wrong(self.entries.cov.get((one, other)) or self.entries.cov[other, one], "implies |r| > 1")
            return Matrix(tuple(self.names), correlations, self._vector("mean"), sds, self._n())
        return Matrix(tuple(self.names), self._correlations(), self._vector("mean"), self._vector("sd"), self._n())

    def _wrong(self, cell: Cell, fault: str, remedy: str = "Correct the cell.") -> InputError:
        return InputError(f"In {self.source}, {quoted(cell.text)} in {cell.place} {fault}. {remedy}", "matrix")

    def _number(self, cell: Cell | None, *, whole: bool = False) -> float | None:
        if cell is None or _NOTHING.fullmatch(cell.text):
            return None
        text = re.sub(r"[\s'’]", "", re.sub("[−–‐‑]", "-", _STARS.sub("", cell.text)))
        group = "[.,]" if whole else "[.]" if self.mark == "," else ","
        if re.fullmatch(rf"-?[1-9]\d{{0,2}}(?:{group}\d{{3}})+(?:[{self.mark}]\d+)?", text):
            text = re.sub(group, "", text)
        if not re.fullmatch(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d{1,2})?", text):
            raise self._wrong(cell, "is not a number")
        return float(text.replace(",", "."))

    def _correlations(self) -> Floats:
        cells = {
            (i, j): cell for (i, j), cell in self.entries.r.items() if i != j or not _RELIABILITY.fullmatch(cell.text)
        }
        for (i, j), cell in cells.items():
            r = self._number(cell)
            if r is not None and i == j and abs(r - 1) > 1e-6:
                remedy = (
                    "Write 1 or a dash there, put a reliability in parentheses, and check that the columns line up."
                )
                raise self._wrong(cell, "is on the diagonal, where a correlation is 1", remedy)
            if r is not None and i != j and abs(r) > 1:
                raise self._wrong(cell, "is not between −1 and 1, so it is no correlation")
        correlations = self._square(cells, "correlation")
        np.fill_diagonal(correlations, 1)
        return correlations

    def _square(self, cells: dict[tuple[int, int], Cell], what: str) -> Floats:
        """Both triangles from either."""
        square = np.diag([self._number(cells.get((i, i))) or 0.0 for i in range(len(self.names))])
        for i, j in combinations(range(len(self.names)), 2):
            upper, lower = self._number(cells.get((i, j))), self._number(cells.get((j, i)))
            if upper is None and lower is None:
                pair = f"{self.names[i]} and {self.names[j]}"
                raise InputError(f"{self.source} has no {what} for {pair}. Fill it in, and check the names.", "matrix")
            if upper is not None and lower is not None and abs(upper - lower) > 1e-6 * max(abs(upper), 1):
                other = f"differs from {quoted(cells[i, j].text)} in {cells[i, j].place}"
                raise self._wrong(cells[j, i], other, "Make the table symmetric, or keep only one triangle.")
            square[i, j] = square[j, i] = upper if lower is None else lower
        return square

    def _vector(self, statistic: str) -> Floats | None:
        cells = self.entries.statistics.get(statistic, {})
        values = [self._number(cells.get(at), whole=statistic == "n") for at in range(len(self.names))]
        given = [value for value in values if value is not None]
        if statistic == "n" and len(given) == 1:  # written once for all
            values = [given[0]] * len(values)
        if given and None in values:
            name = self.names[values.index(None)]
            raise InputError(f"{self.source} has no {_CALLED[statistic]} for {name}. Fill it in.", "matrix")
        for at, cell in cells.items():
            if statistic != "mean" and not _NOTHING.fullmatch(cell.text) and not (values[at] or 0) > 0:
                raise self._wrong(cell, f"cannot be the {_CALLED[statistic]}, which is above 0")
        return np.array(values, float) if given else None

    def _n(self) -> Floats:
        size, each = len(self.names), self._vector("n")
        counts = np.full((size, size), np.inf) if each is None else np.minimum.outer(each, each)
        for (i, j), cell in self.entries.n.items():
            if (n := self._number(cell, whole=True)) is not None:
                counts[i, j] = counts[j, i] = min(n, counts[i, j])
        diagonal = np.arange(size)
        counts[diagonal, diagonal] = np.where(np.isinf(counts.diagonal()), counts.min(axis=0), counts.diagonal())
        if self.entries.stated_n:
            counts[np.isinf(counts)] = self._number(self.entries.stated_n, whole=True)
        if np.isinf(counts).any():
            raise InputError(f"{self.source} does not give n, the number of cases. Add a row named n.", "matrix")
        return counts
