"""Which predictors matter most, and why a coefficient differs from its correlation."""

from collections.abc import Iterator, Mapping
from itertools import groupby

from betaweight.report.context import Context
from betaweight.report.document import Block, Bullets, Cell, Column, Row, Table, Text, rich
from betaweight.report.entries import Chapter, Entry, has_slopes
from betaweight.report.numbers import statement
from betaweight.report.tables import notes
from betaweight.report.tables.columns import Record, cells, column, headers, interval_column, spanned, wanted
from betaweight.report.tables.notes import outcome_label, set_off, term_labels
from betaweight.report.tables.room import coefficient_rows, cut_note
from betaweight.wording.messages import setting
from betaweight.wording.numbers import format_limit, format_number

_DOMINANCE = ("complete", "conditional", "general")
_STORIES = {
    "reversed": "{} goes one way with {} alone ({}), but the other way once {} held constant ({}).",
    "suppressor": "{} shows no clear relation to {} alone ({}), but matters once {} held constant ({}).",
    "redundant": "{} is related to {} alone ({}), but not clearly once {} held constant ({}).",
    "sharpened": "{} shows no clear relation to {} alone ({}), but does once {} there to cut the error ({}).",
}


def importance(context: Context) -> Iterator[Block]:
    ranked = context.analysis.table("importance").sort("shapley", descending=True, maintain_order=True).to_dicts()
    shown, r2 = ranked[: context.most(40, 100)], context.fit.statistics.r2
    sampled, resampled = (ranked[0][field] is not None for field in ("shapley_error", "shapley_ci_low"))
    own = {
        "shapley": Column("Share", "r2", "Shapley"),
        "shapley_error": Column("Error", "r2", "Shapley"),
        "shapley_ci": interval_column(context, "r2", None, "Shapley"),
        "part": column("% of R²", "percent", spanner="Shapley"),
        "relative_weight": Column("Weight", "r2"),
        "pratt": Column("Pratt", "r2"),
        "structure": Column("Structure", "bounded"),
    }
    fields = f"shapley {wanted(shapley_error=sampled, shapley_ci=resampled)} part relative_weight pratt structure"
    labels = {each["term"]: f"{rank}. {context.short_labels.term(each['term'])}" for rank, each in enumerate(shown, 1)}
    shown = [each | {"part": each["shapley"] / r2 if r2 else None} for each in shown]
    rows = [Row([labels[each["term"]], *cells(each, fields)]) for each in shown]
    said = [
        rich("The Shapley (LMG) share is the *R*² that a term adds, averaged over the orders of entry."),
        "The orders were sampled, and Error is the standard error from that." if sampled else "",
        rich("The shares add up to {}, as do Johnson's relative weights", statement("R²", r2, "r2")),
        rich("and Pratt's β × *r*. Structure is the correlation with the predicted value."),
        rich("Shares close together may swap places in another sample. For intervals, use {}.", setting(bootstrap=2000))
        if not context.spec.bootstrap and context.data.whole_cases and len(ranked) > 1
        else "",
        cut_note(context, len(shown), len(ranked), "terms"),
    ]
    yield Table("Relative Importance", headers(context, "Term", fields, **own), rows, said, key="importance")
    yield from _dominance(context, labels)


def _dominance(context: Context, ranked: Mapping[str, str]) -> Iterator[Table]:
    """`ranked` holds the label of each term, from the first rank down."""
    rank = {term: place for place, term in enumerate(ranked, 1)}
    beaten: dict[str, dict[str, list[int]]] = {}
    for term, over, kind in context.analysis.table("dominance").rows():
        beaten.setdefault(term, {}).setdefault(kind, []).append(rank[over])
    rows = [
        Row([label, *(_runs(beaten.get(term, {}).get(kind, [])) for kind in _DOMINANCE)])
        for term, label in ranked.items()
    ]
    columns = [Column("Term"), *(Column(f"{kind.capitalize()}ly", spanner="Dominates") for kind in _DOMINANCE)]
    said = rich(
        "The numbers stand for terms. One term dominates another completely if it adds more *R*² to every model, "
        "conditionally if it does so on average at every model size, and generally if it does so on average."
    )
    if beaten:
        yield Table("Dominance", columns, rows, [said], key="dominance")


def _runs(numbers: list[int]) -> str:
    """2, 4–7."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(sorted(numbers)), lambda each: each[1] - each[0])]
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)


def commonality(context: Context) -> Iterator[Block]:
    sets, r2 = context.analysis.table("commonality").drop_nulls("r2").to_dicts(), context.fit.statistics.r2
    sets.sort(key=lambda each: -abs(each["r2"]))
    own, shared = ([each for each in sets if (len(each["terms"]) == 1) == alone] for alone in (True, False))
    if len(own) < 2:
        return

    def name(terms: list[str]) -> str:
        return term_labels(context, terms, 4) if len(terms) > 1 else context.short_labels.term(terms[0])

    def row(label: str, part: float) -> Row:
        return Row([label, part, part / r2 if r2 else None], indent=1)

    rows, unique = [], sum(each["r2"] for each in own)
    kinds = (("Unique to", own, unique, context.most(20, 40)), ("Shared by", shared, r2 - unique, context.most(6, 11)))
    for heading, group, total, most in kinds:
        rows.append(Row([heading], heading=True))
        rows += [row(name(each["terms"]), each["r2"]) for each in group[:most]]
        if len(group) > most or (group is shared and len(shared) < 2 ** len(own) - len(own) - 1):
            rest = total - sum(each["r2"] for each in group[:most])
            rows.append(row(f"All {'other ' if group else ''}{'terms' if group is own else 'sets'}", rest))
    rows.append(Row(["Total", r2, 1.0 if r2 else None], heading=True))
    said: list[Text] = [
        rich("Commonality analysis: the part of *R*² that belongs to just that term or set of terms, largest first."),
        "A negative part means that the terms suppress one another."
        if any(each["r2"] < -0.0005 for each in shared)
        else "",
    ]
    columns = [Column("Variance"), Column("Part", "r2"), column("% of R²", "percent")]
    yield Table("Unique and Shared Variance", columns, rows, said, key="commonality")


def patterns(context: Context) -> Iterator[Block]:
    records = context.records("patterns")
    if not records:
        return

    def values(each: Record) -> list[Cell]:
        return [*cells(each, "r r_p beta p"), each["pattern"].capitalize()]

    columns = [Column("Predictor"), *spanned(context, "Alone", "r p"), *spanned(context, "In the model", "beta p")]
    terms = context.fit.terms
    said = [
        f"Judged at α = {format_limit(context.spec.alpha)}.",
        "Consistent: significant both ways, with one sign. Unrelated: neither way.",
        rich("A level's *r* compares it with all other cases, and its β with the reference.")
        if notes.coding(context, terms)
        else "",
        rich("The β of a part of a product is conditional, so it answers another question than its *r*.")
        if notes.conditional(context, terms)
        else "",
        notes.brief(context),
    ]
    rows = coefficient_rows(context, records, values)
    yield Table("Each Correlation Beside Its Coefficient", [*columns, Column("Pattern")], rows, said, key="patterns")
    # Where only its fellow levels cause a level's pattern, the note has said all there is to say.
    told = [each for each in records if each["pattern"] in _STORIES and each["because"] != [each["term"]]]
    told.sort(key=_surprise)
    stories = [_story(context, each) for each in told[: context.most(6, 8, 8)]]
    if len(told) > len(stories):
        stories.append(f"The table names the pattern of {len(told) - len(stories):,} more.")
    if stories:
        yield Bullets(stories)


def _surprise(each: Record) -> tuple[int, float]:
    return list(_STORIES).index(each["pattern"]), -abs(each["beta"] - each["r"])


def _story(context: Context, each: Record) -> Text:
    causes = [term for term in each["because"] if term != each["term"]]
    held = f"{term_labels(context, causes, 5) or 'the other predictors'} {'is' if len(causes) == 1 else 'are'}"
    against = ", against the reference" if each["term"] in each["because"] else ""
    beta = f"β = {format_number(each['beta'], 'statistic')} in the full model{against}"
    name, r = set_off(context.short_labels.coefficient(each["name"])), statement("r", each["r"], "bounded")
    outcome = outcome_label(context) if len(outcome_label(context)) <= 30 else "the outcome"
    return rich(_STORIES[each["pattern"]], name, outcome, r, held, beta)


def _has_several(context: Context) -> bool:
    return len(context.fit.terms) > 1


IMPORTANCE = (
    Entry("importance", "Importance", Chapter.MATTERS, importance),
    Entry("commonality", "Unique and shared variance", Chapter.MATTERS, commonality, _has_several, "Importance"),
)
PATTERNS = (Entry("patterns", "Patterns", Chapter.MATTERS, patterns, has_slopes),)
