"""The terms left out of each model, and the best subsets."""

from collections.abc import Iterator, Sequence

from betaweight.analysis.models import Model
from betaweight.report.context import Context
from betaweight.report.document import Block, Column, Paragraph, Row, Span, Table, Text, advice
from betaweight.report.entries import Chapter, Entry
from betaweight.report.tables.columns import Record, cells, column, headers
from betaweight.report.tables.fit import CRITERIA
from betaweight.report.tables.notes import term_labels
from betaweight.report.tables.room import cut_note, term_rows
from betaweight.wording.messages import named, setting

_SLACK = 2  # rows that are not worth a line which says that they were cut
_EXCLUDED = "beta_in t f p partial tolerance min_tolerance"
_SCORES = "r2 adj_r2 cp aic bic"


def excluded(context: Context) -> Iterator[Block]:
    total = len(context.formula.terms)
    models = [(number, model) for number, model in enumerate(context.analysis.models, 1) if len(model.terms) < total]
    if not models:
        yield Paragraph("No term of the formula is left out of the model.")
        return
    room = context.most(200 if "excluded" in context.sections else 36, 200)
    # Each step keeps its strongest candidates. With too many steps even for that, only the last is shown.
    shown = models if room // len(models) >= 4 else models[-1:]
    most = min(max(room // len(shown) - 1, 3), room if "excluded" in context.sections else context.most(12, 40))
    several, rows, cut = len(context.analysis.models) > 1, [], shown != models
    for number, model in shown:
        rows += [Row([f"Model {number}"], heading=True)] if several else []
        rows += _excluded_rows(context, model, most, int(several))
        cut |= len(model.excluded) > most + _SLACK
    beta, partial, least = column("β in", "statistic"), Column("Partial", "bounded"), Column("Least", "r2")
    columns = headers(context, "Term", _EXCLUDED, beta_in=beta, partial=partial, min_tolerance=least)
    everything = advice("For all, use {} with {}.", setting(show="excluded"), named("json"))
    rest = everything if context.sheet else advice("A report saved as `.xlsx` has more.")
    said: list[Text] = [
        "Each term as it would be if it alone were added, by classical tests, the strongest first.",
        "Least is the lowest tolerance of any term in that larger model.",
        ["Some rows are left out.", rest] if cut else "",
    ]
    yield Table("Excluded Variables", columns, rows, said, key="excluded")


def _excluded_rows(context: Context, model: Model, most: int, indent: int) -> list[Row]:
    table = model.excluded.sort(["p", "f"], descending=[False, True], nulls_last=True, maintain_order=True)
    most = len(table) if len(table) <= most + _SLACK else most
    rows = term_rows(context, table.head(most).to_dicts(), _EXCLUDED, indent)
    return rows + ([Row([f"… and {len(table) - most:,} more"], indent)] if len(table) > most else [])


def subsets(context: Context) -> Iterator[Block]:
    best = context.records("subsets")
    chosen = next((place for place, each in enumerate(best) if each["chosen"]), 0)
    most, listed = context.most(25, 70), context.most(8, 40)
    start = max(0, min(chosen - most // 2, len(best) - most))
    shown, rows = best[start : start + most], []
    for place, each in enumerate(shown):
        whole = not place or context.sheet or (each["chosen"] and len(each["terms"]) <= listed)
        terms = term_labels(context, each["terms"], listed) if whole else _signed(context, each, shown[place - 1])
        rows.append(_subset_row(each, [terms, Span(" (chosen)" if each["chosen"] else "", bold=True)]))
    criterion = context.spec.criterion_of("subsets")
    said = [
        "The search was exact.",
        "+ and − are changes from the row above." if len(shown) > 1 and not context.sheet else "",
        f"The model chosen has the {'highest' if criterion == 'adj-r2' else 'lowest'} {CRITERIA[criterion]}.",
        "" if any(each["chosen"] for each in best) else "That is the model with no candidate in it.",
        advice("Models within about 2 of its AIC or BIC are about as good."),
        cut_note(context, len(shown), len(best), "sizes"),
    ]
    if rows:
        yield Table("The Best Subset of Each Size", _subset_columns(context), rows, said, key="subsets", stub=2)
        yield from _runners_up(context, best, best[chosen]["size"])


def _runners_up(context: Context, best: Sequence[Record], size: int) -> Iterator[Table]:
    of_size, others = {each["size"]: each for each in best}, context.records("runners_up")
    near = [each for each in others if abs(each["size"] - size) <= context.most(1, 1)]
    rows = [_subset_row(each, _swapped(context, each, of_size[each["size"]])) for each in near]
    said = [
        "Each is told by how it differs from the best subset of its size.",
        cut_note(context, len(near), len(others), "runners-up"),
    ]
    if rows:
        yield Table("Runners-Up Near the Chosen Size", _subset_columns(context), rows, said, key="runners_up", stub=2)


def _subset_columns(context: Context) -> list[Column]:
    return [Column("Size"), *headers(context, "Terms", _SCORES)]


def _subset_row(each: Record, terms: Text) -> Row:
    return Row([str(each["size"]), terms, *cells(each, _SCORES)])


def _only_in(subset: Record, other: Record) -> list[str]:
    return [term for term in subset["terms"] if term not in other["terms"]]


def _signed(context: Context, subset: Record, other: Record) -> str:
    changes = (("+", _only_in(subset, other)), ("−", _only_in(other, subset)))
    return "; ".join(f"{sign}\xa0{term_labels(context, terms)}" for sign, terms in changes if terms)


def _swapped(context: Context, subset: Record, other: Record) -> str:
    return " in place of ".join(term_labels(context, _only_in(*pair)) for pair in ((subset, other), (other, subset)))


def _wants_excluded(context: Context) -> bool:
    fewest = min(len(model.terms) for model in context.analysis.models)
    return "excluded" in context.spec.show or fewest < len(context.formula.terms)


EXCLUDED = (Entry("excluded", "Excluded variables", Chapter.MODEL, excluded, _wants_excluded),)
STEPS = (*EXCLUDED, Entry("path", "The selection path", Chapter.MATTERS, None))
SUBSETS = (Entry("subsets", "Best subsets", Chapter.MATTERS, subsets),)
