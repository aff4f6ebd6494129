"""How well each model fits, what each block or step changed, and the analysis of variance."""

from collections.abc import Iterator

from betaweight.analysis.models import Model
from betaweight.report.context import Context
from betaweight.report.document import Block, Cell, Column, Paragraph, Row, Table, Text, advice, join, rich
from betaweight.report.numbers import statement
from betaweight.report.sentences import step_limits
from betaweight.report.tables import notes
from betaweight.report.tables.columns import Record, cells, column, headers, interval_column, wanted
from betaweight.report.tables.notes import is_stepped, of_final, term_labels
from betaweight.report.tables.room import cut_note, detailed_models, ends, with_gap
from betaweight.wording.numbers import format_number
from betaweight.wording.words import listing

CRITERIA = {"aic": "AIC", "bic": "BIC", "cp": "Mallows' Cp", "adj-r2": "adjusted R²"}
_METHODS = {"forward": "Forward selection", "backward": "Backward elimination", "stepwise": "Stepwise selection"}


def summary(context: Context) -> Iterator[Block]:
    models = list(enumerate(context.analysis.models, 1))
    shown, several = ends(models, context.most(20, 70)), len(models) > 1
    has_interval = any(model.fit.r2_ci_low is not None for _, model in shown)
    has_f2, compared = (not several or context.full) and context.model.fit.f2 is not None, several or context.full
    fields = wanted(r=True, r2=True, r2_ci=has_interval, adj_r2=True, see=True, f2=has_f2, aic=compared, bic=compared)
    columns = headers(context, "Model", fields, r=column("R", "r2"), r2_ci=interval_column(context, "r2", None))
    rows = [Row([str(number), *cells(model.fit.to_dict(), fields)]) for number, model in shown]
    said = [
        notes.cases(context) if context.full else "",
        rich("The interval is that of *R*².") if has_interval else "",
        "SEE is the standard error of the estimate: the typical miss, in the outcome's units.",
        advice("Lower AIC and BIC are better.") if several and context.full else "",
        advice("Cohen calls an *f*² of 0.02 small, 0.15 medium and 0.35 large.") if has_f2 and context.full else "",
        notes.origin(context),
        notes.searched(context),
        cut_note(context, len(shown), len(models), "models"),
    ]
    yield Table("Model Summary", columns, with_gap(rows, len(models)), said, key="fit")


def change(context: Context) -> Iterator[Block]:
    models = list(enumerate(context.analysis.models, 1))
    moves = {each["model"]: each for each in context.records("steps")} if is_stepped(context) else {}
    if len(models) == 1 and not moves:
        if rule := _rule(context):
            yield Paragraph(join(" ", [rule, "No term met the rule, so the search changed nothing."]))
        return
    shown = ends(models, context.most(40, 100))
    rows = [_change_row(context, number, model, moves.get(number)) for number, model in shown]
    columns = [Column("Model"), *headers(context, "Change", "r2 f df1 df2 p", r2=column("ΔR²", "r2"))]
    columns += [Column("Why")] if moves else []
    robust = moves and context.spec.se_kind != "classical"
    said = [
        "Each model is tested against the one before, and the first against no predictor at all.",
        _rule(context),
        notes.brief(context),
        "The search's own steps went by classical tests, which are those shown for them." if robust else "",
        cut_note(context, len(shown), len(models), "steps"),
    ]
    title = "Steps of the Search" if moves else "What Each Block Adds"
    yield Table(title, columns, with_gap(rows, len(models)), said, key="steps" if moves else "change", stub=2)


def _change_row(context: Context, number: int, model: Model, move: Record | None) -> Row:
    what = [f"+ {term_labels(context, model.entered, 6)}"] if model.entered else []
    what += [f"− {term_labels(context, model.removed, 6)}"] if model.removed else []
    test = vars(model.change)
    if move:
        larger = model.before if model.removed else model.fitted
        test = test | {"f": move["f"], "p": move["p"], "df2": larger.statistics.df_residual}
    values: list[Cell] = cells(test, "r2 f df1 df2 p") if what else []
    why = ([_why(context, model, move)] if is_stepped(context) else []) if what else []
    return Row([str(number), "; ".join(what) or "No term", *values, *why])


def _why(context: Context, model: Model, move: Record | None) -> Text:
    if not move:
        return "Best subset" if model.method == "subsets" else f"Block {model.block}"
    if move["criterion"] in ("p", "f"):
        enter, remove = step_limits(context.spec)
        return enter if move["action"] == "entered" else remove
    if move["before"] is None or move["after"] is None:
        return "Perfect fit"
    if move["criterion"] == "adj-r2":
        return rich("Adj. *R*² up {}", format_number(move["after"] - move["before"], "r2"))
    return f"{CRITERIA[move['criterion']].split()[-1]} down {format_number(move['before'] - move['after'])}"


def _rule(context: Context) -> Text:
    """What the stepping methods went by."""
    spec = context.spec
    methods = [method for method in dict.fromkeys(spec.methods) if method in _METHODS]
    if not methods:
        return ""
    name, criterion = listing(_METHODS[method] for method in methods).capitalize(), spec.criterion_of(methods[0])
    stop = f" It stops after {spec.max_steps:,} steps." if spec.max_steps else ""
    if criterion != "p":
        return f"{name}: each step is the one that most improves {CRITERIA[criterion]}, until none does.{stop}"
    enter, leave = step_limits(spec)
    enter, leave = "the strongest candidate enters at " + enter, "the weakest term leaves at " + leave
    rules = ([enter] if methods != ["backward"] else []) + ([leave] if methods != ["forward"] else [])
    return rich("{}: {}.{}", name, join(", and ", rules), stop)


def anova(context: Context) -> Iterator[Block]:
    rows, several = [], len(detailed_models(context)) > 1
    for number, model in detailed_models(context):
        rows += [Row([f"Model {number}"], heading=True)] if several else []
        rows += [Row(line, int(several)) for line in model.anova]
    columns = headers(context, "Source", "ss df ms f p", ss=column("SS", scale="s"), ms=column("MS", scale="s"))
    said: list[Text] = [notes.brief(context)]
    if context.spec.se_kind != "classical" and context.model.fit.f is not None:
        df = statement("df_2", context.model.fit.df2, "df") if context.spec.cluster or context.spec.strata else ""
        said.append(rich("So *F* is a Wald test{}, not the ratio of the mean squares.", df and " with " + df))
    said.append("Sums of squares are about zero, as there is no intercept." if not context.formula.intercept else "")
    yield Table("Analysis of Variance" + ("" if several else of_final(context)), columns, rows, said, key="anova")
