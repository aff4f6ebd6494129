"""What the POSTHOC of ONEWAY and that of UNIANOVA share: the methods, and the table of subsets."""

from collections.abc import Collection, Iterable, Sequence

from betaweight.errors import InputError
from betaweight.report.document import Number, Table
from betaweight.spss.table_cells import Line, N, figure, table
from betaweight.spss.workspace import shown

TITLES = {
    "TUKEY": "Tukey HSD", "SCHEFFE": "Scheffé", "LSD": "LSD", "BONFERRONI": "Bonferroni", "SIDAK": "Šidák",
    "GABRIEL": "Gabriel", "GT2": "Hochberg", "T2": "Tamhane", "T3": "Dunnett T3", "GH": "Games-Howell",
    "DUNNETT": "Dunnett t (2-sided)", "SNK": "Student-Newman-Keuls", "DUNCAN": "Duncan",
}  # fmt: skip
NOT_RUN = ("BTUKEY", "TUKEYB", "QREGW", "FREGW", "WALLER", "C", "DUNNETTL", "DUNNETTR")


def control_place(keyword: str, typed: Sequence[float | str], factor: str, count: int) -> int:
    """The reference level, counted from 0: the one whose place is typed, or the last."""
    place = typed[0] if typed else count
    if place not in range(1, count + 1):
        raise InputError(f"{keyword}({shown(place)}) must name a level of {factor} by its place, from 1 to {count}.")
    return int(place) - 1


def subsets_table(
    title: str,
    stub: str,
    groups: Iterable[tuple[str, float, float]],
    subsets: Sequence[tuple[Collection[str], float]],
    *notes: str,
) -> Table:
    """Each group is its level, n and mean. Each subset is its levels and its p."""
    lines: list[Line] = [
        [level, {"n": n} | {at: mean for at, (levels, _) in enumerate(subsets) if level in levels}]
        for level, n, mean in sorted(groups, key=lambda group: group[2])
    ]
    lines.append(["Sig.", {at: Number(p, "p") for at, (_, p) in enumerate(subsets)}])
    columns = {"n": N} | {at: figure(str(at + 1), "Subset") for at in range(len(subsets))}
    return table(title, "subsets", [stub], columns, lines, *notes)
