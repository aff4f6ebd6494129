"""What a UNIANOVA or GLM command asks for."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from betaweight import limits
from betaweight.frozen import frozen
from betaweight.spss import lists, post_hoc
from betaweight.spss.reading import (
    Asked,
    Reader,
    keywords,
    number_or_word,
    one_of,
    read_subcommands,
    settings,
    unbuilt,
    whole,
)
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor, error_at
from betaweight.spss.workspace import Column

# Each keyword, with the statistic that it saves and that column's label.
SAVEABLE = {
    "PRED": ("predicted", "Predicted Value"),
    "WPRED": ("predicted", "Weighted Predicted Value"),
    "SEPRED": ("se_predicted", "Standard Error of Predicted Value"),
    "RESID": ("residual", "Residual"),
    "WRESID": ("residual", "Weighted Residual"),
    "ZRESID": ("z_residual", "Standardized Residual"),
    "SRESID": ("studentized", "Studentized Residual"),
    "DRESID": ("deleted_residual", "Deleted Residual"),
    "COOK": ("cook", "Cook's Distance"),
    "LEVER": ("leverage", "Uncentered Leverage Value"),
}
CONTRASTS = ("DEVIATION", "SIMPLE", "DIFFERENCE", "HELMERT", "REPEATED", "POLYNOMIAL", "SPECIAL")
_PRINTS = ("DESCRIPTIVE", "HOMOGENEITY", "PARAMETER", "ETASQ", "OPOWER")
_BEYOND = ("RANDOM", "WSFACTOR", "WSDESIGN", "MEASURE")
_NOT_RUN = ("LMATRIX", "KMATRIX", "MMATRIX", "TEST", "ROBUST", "OUTFILE")
_PLOTS = ("PROFILE", "SPREADLEVEL", "RESIDUALS", "TYPE", "ERRORBAR", "MEANREFERENCE", "YAXIS")
_OTHER_PRINTS = ("GEF", "LOF", "TEST", "BP", "MBP", "WHITE", "F", "RSSCP")
Effect = tuple[Column, ...]


class Means(NamedTuple):
    """One /EMMEANS."""

    factors: Effect  # none for the grand mean
    held: dict[str, float]
    compared: Column | None
    method: str


class Choice(NamedTuple):
    """A contrast or a post hoc test of one factor, and the numbers in brackets after it."""

    factor: Column
    kind: str
    numbers: list[float]


@frozen
class Request:
    line: int
    outcome: Column
    factors: list[Column]
    covariates: list[Column]
    effects: list[Effect]
    asked: Asked

    @property
    def weights(self) -> Column | None:
        return self.asked.get("REGWGT")

    @property
    def columns(self) -> list[Column]:
        return [self.outcome, *self.factors, *self.covariates, *filter(None, [self.weights])]

    @property
    def ss_type(self) -> int:
        return int(self.asked.get("METHOD", 3))

    @property
    def intercept(self) -> bool:
        return self.asked.get("INTERCEPT") != "EXCLUDE"

    def prints(self, word: str) -> bool:
        return word in self.asked.get("PRINT", ())


def is_univariate(cursor: Cursor, session: Session) -> bool:
    """Whether it has one outcome, and neither random factors nor repeated measures."""
    return cursor.peek(1).word in ("", "BY", "WITH", "/") and not any(cursor.ahead(*_BEYOND))


class RequestReader:
    def __init__(self, cursor: Cursor, session: Session) -> None:
        self.cursor, self.session, self.workspace = cursor, session, session.workspace
        self.outcome = lists.variable(cursor, self.workspace, "number")
        self.factors = lists.after("BY", cursor, self.workspace)
        self.covariates = lists.after("WITH", cursor, self.workspace, "number")
        listed = [self.outcome, *self.factors, *self.covariates]
        if len(lists.distinct(listed)) < len(listed):
            raise cursor.error("A variable can be only one of the outcome, a factor and a covariate. List it once.")

    def read(self) -> Request:
        cursor = self.cursor
        readers: dict[str, Reader] = {
            "DESIGN": self._design,
            "METHOD": self._method,
            "INTERCEPT": one_of("INCLUDE", "EXCLUDE"),
            "MISSING": one_of("EXCLUDE", "INCLUDE"),
            "CRITERIA": settings(ALPHA=self._alpha, EPS=lambda cursor: cursor.bracketed(Cursor.number)),
            "PRINT": keywords(self.session, _PRINTS, _OTHER_PRINTS),
            "EMMEANS": self._means,
            "CONTRAST": self._contrast,
            "POSTHOC": self._post_hoc,
            "REGWGT": lambda cursor: lists.variable(cursor, self.workspace, "number"),
            "SAVE": self._save,
            "PLOT": self._plots,
            **unbuilt(self.session, *_NOT_RUN),
        }
        asked = read_subcommands(cursor, readers)
        effects = asked.get("DESIGN") or self._factorial()
        in_model = [column for effect in effects for column in effect]
        used = [each.factor for word in ("CONTRAST", "POSTHOC") for each in asked.get(word, ())]
        used += [column for each in asked.get("EMMEANS", ()) for column in each.factors]
        if unused := [column for column in (*used, *sum(asked.get("PLOT", ()), ())) if column not in in_model]:
            raise cursor.error(f"{unused[0].name} has no means to show, as it is not in /DESIGN. Add it there.")
        if self.covariates and asked.pop("POSTHOC", None):
            advice = "SPSS gives none in a model with covariates either. Use /EMMEANS with COMPARE."
            self.session.skip(cursor, "ran without /POSTHOC", advice)
        return Request(cursor.line, self.outcome, self.factors, self.covariates, effects, asked)

    def _factorial(self) -> list[Effect]:
        if 2 ** len(self.factors) > limits.DESIGN_COLUMNS:
            raise self.cursor.error(f"{len(self.factors)} factors have too many interactions. List some on /DESIGN.")
        crossed = (combinations(self.factors, size + 1) for size in range(len(self.factors)))
        return [*((each,) for each in self.covariates), *(effect for own in crossed for effect in own)]

    def _one_of(self, columns: Sequence[Column], what: str) -> Column:
        token = self.cursor.peek()
        if (column := lists.variable(self.cursor, self.workspace)) not in columns:
            raise error_at(token, f"{column.name} is not {what}.")
        return column

    def _factor(self, _: Cursor) -> Column:
        return self._one_of(self.factors, "among the factors after BY")

    def _crossed(self, cursor: Cursor) -> Effect:
        factors = [self._factor(cursor)]
        while cursor.take("*", "BY"):
            factors.append(self._factor(cursor))
        return tuple(lists.distinct(factors))

    def _design(self, cursor: Cursor) -> list[Effect]:
        effects = []
        while not cursor.at_break:
            if not (cursor.take(",") or (not self.workspace.find(cursor.peek().typed) and cursor.take("INTERCEPT"))):
                effects.append(self._effect(cursor))
        return effects

    def _effect(self, cursor: Cursor) -> Effect:
        """Nesting, as `b(a)`, gives the columns of the product."""
        parts, depth = [], 0
        while True:
            parts.append(self._one_of([*self.factors, *self.covariates], "among the variables after BY and WITH"))
            while depth and cursor.take(")"):
                depth -= 1
            if not (link := cursor.take("*", "BY", "WITHIN", "(")):
                break
            depth += link == "("
        if depth:
            cursor.need(")")
        return tuple(part for at, part in enumerate(parts) if part in self.covariates or part not in parts[:at])

    def _method(self, cursor: Cursor) -> int:
        cursor.need_keyword("SSTYPE")
        return int(cursor.bracketed(whole(1, 4)))

    def _alpha(self, cursor: Cursor) -> float:
        token = cursor.peek(1)
        if not 0 < (alpha := cursor.bracketed(Cursor.number)) < 1:
            raise cursor.expected("a significance level between 0 and 1, such as .05", token)
        return alpha

    def _means(self, cursor: Cursor) -> list[Means]:
        def tables(cursor: Cursor) -> Effect:
            is_overall = not self.workspace.find(cursor.peek().typed) and cursor.keyword("OVERALL")
            return () if is_overall else self._crossed(cursor)

        def held(cursor: Cursor) -> tuple[str, float | None]:
            name = self._one_of(self.covariates, "among the covariates after WITH").name
            cursor.need("=")
            return name, None if cursor.take("MEAN") else cursor.number("MEAN or a number")

        read = settings(
            TABLES=lambda cursor: cursor.bracketed(tables),
            WITH=lambda cursor: cursor.each_bracketed(held),
            COMPARE=lambda cursor: cursor.each_bracketed(self._factor),
            ADJ=lambda cursor: cursor.bracketed(one_of("LSD", "BONFERRONI", "SIDAK")),
        )
        token, asked = cursor.peek(), read(cursor)
        factors = asked.get("TABLES", ())
        compared = (asked["COMPARE"] or factors) if "COMPARE" in asked else [None]
        if len(compared) != 1 or compared[0] not in (None, *factors):
            raise error_at(token, "COMPARE needs one factor of its TABLES, as in TABLES(a*b) COMPARE(a).")
        values = {name: value for name, value in asked.get("WITH", ()) if value is not None}
        return [Means(factors, values, compared[0], asked.get("ADJ", "LSD"))]

    def _contrast(self, cursor: Cursor) -> list[Choice]:
        factor = cursor.bracketed(self._factor)
        cursor.take("=")
        kind = "DEVIATION" if cursor.at_break else cursor.need_keyword(*CONTRASTS)
        return [Choice(factor, kind, cursor.each_bracketed(self._weight))]

    def _weight(self, cursor: Cursor) -> float:
        cursor.take(";")
        value = cursor.number()
        return value / cursor.integer(1, 10**9) if cursor.take("/") else value

    def _post_hoc(self, cursor: Cursor) -> list[Choice]:
        factors = [self._factor(cursor)]
        while cursor.take(",") or cursor.at_name:
            factors.append(self._factor(cursor))
        tests = cursor.bracketed(keywords(self.session, post_hoc.TITLES, post_hoc.NOT_RUN))
        return [Choice(factor, *test) for factor in factors for test in tests.items()]

    def _save(self, cursor: Cursor) -> dict[str, str | None]:
        return {
            word: cursor.bracketed(lists.new_name) if cursor.at("(") else None for word in cursor.keywords(*SAVEABLE)
        }

    def _plots(self, cursor: Cursor) -> list[Effect]:
        profiles = []
        for word in cursor.keywords(*_PLOTS):
            if word == "PROFILE":
                profiles += [each[:3] for each in cursor.each_bracketed(self._crossed)]
            elif cursor.take("="):  # the look of the profiles
                cursor.next()
                cursor.each_bracketed(number_or_word)
            else:
                self.session.skip_part(cursor, f"the plot {word}")
        return profiles
