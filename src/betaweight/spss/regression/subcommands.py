"""Reading the subcommands of REGRESSION."""

from collections.abc import Mapping
from functools import partial

from betaweight.spss import lists
from betaweight.spss.expressions import RELATIONS
from betaweight.spss.reading import Reader, any_of, ignored, matrix_out, one_of, read_subcommands
from betaweight.spss.regression.case_statistics import FITS, LONG_FORMS, SAVEABLE, STATISTICS
from betaweight.spss.regression.request import CRITERIA, Block, Casewise, Equation, Plotted, Request
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor, error_at
from betaweight.spss.workspace import Column

_METHODS = ("ENTER", "REMOVE", "FORWARD", "BACKWARD", "STEPWISE", "TEST")
_USUAL = ("R", "COEFF", "ANOVA", "OUTS")
_FURTHER = ("ZPP", "CHANGE", "CI", "BCOV", "SES", "COLLIN", "TOL", "SELECTION")
_STATISTICS = {
    "DEFAULTS": _USUAL, "ALL": (*_USUAL, *_FURTHER), **dict.fromkeys(("LABEL", "XTX", "HISTORY", "LINE", "END"), ()),
    "COEFFICIENTS": ("COEFF",), "COLLINEARITY": ("COLLIN",), "TOLERANCE": ("TOL",),
}  # fmt: skip
_MOMENTS = ("MEAN", "STDDEV", "CORR", "SIG", "N", "COV", "VARIANCE", "XPROD")
_DESCRIPTIVES = any_of(*_MOMENTS, "NONE", DEFAULTS=_MOMENTS[:3], ALL=_MOMENTS, BADCORR=["NONE"], CORRELATIONS=["CORR"])
_SIZE = one_of("SMALL", "LARGE")


class RequestReader:
    def __init__(self, cursor: Cursor, session: Session) -> None:
        self.cursor, self.session, self.workspace = cursor, session, session.workspace
        self.request = Request(cursor.line)
        self._settings: tuple[object, ...] | None = None  # those of the last METHOD

    def read(self) -> Request:
        cursor, request = self.cursor, self.request
        readers: dict[str, Reader] = {
            "VARIABLES": self._variables,
            "DEPENDENT": self._dependent,
            "METHOD": lambda cursor: self._block(cursor.need_keyword(*_METHODS), cursor),
            "STATISTICS": self._statistics,
            "CRITERIA": self._criteria,
            "REGWGT": self._regwgt,
            "SELECT": lambda cursor: cursor.bracketed(self._relation) if cursor.at("(") else self._relation(cursor),
            "MISSING": self._missing,
            "DESCRIPTIVES": lambda cursor: _DESCRIPTIVES(cursor) or {"MEAN", "STDDEV", "CORR"},
            "RESIDUALS": self._residuals,
            "CASEWISE": _casewise,
            "SCATTERPLOT": self._scatterplots,
            "PARTIALPLOT": lambda cursor: () if cursor.take("ALL") or cursor.at_break else tuple(self._numbers(cursor)),
            "SAVE": _saved,
            "OUTFILE": self._outfiles,
            "MATRIX": partial(matrix_out, self.session),
            **dict.fromkeys(("WIDTH", "TEMPLATE"), ignored),
            **{method: partial(self._block, method) for method in _METHODS},
            **{word: partial(self._origin, word == "ORIGIN") for word in ("ORIGIN", "NOORIGIN")},
        }
        asked = read_subcommands(cursor, readers)
        request.statistics = asked.get("STATISTICS") or set(_USUAL)
        request.descriptives = asked.get("DESCRIPTIVES", set()) - {"NONE"}
        request.casewise, request.partial_plots = asked.get("CASEWISE"), asked.get("PARTIALPLOT")
        request.scatterplots, request.save = asked.get("SCATTERPLOT", []), asked.get("SAVE", {})
        if not request.equations[0].outcomes:
            raise cursor.expected("/DEPENDENT and the outcome")
        for equation in request.equations:
            named = [column for block in equation.blocks for column in block.columns or ()]
            request.variables = lists.distinct([*request.variables, *equation.outcomes, *named])
            equation.blocks = equation.blocks or [Block("ENTER", cursor.peek(), None)]
        for equation in request.equations:
            self._fill_blocks(equation)
        return request

    def _check_settings(self) -> tuple[object, ...]:
        """In SPSS a setting holds from its place on. Here one holds for the whole command, so it may not change."""
        request = self.request
        criteria = {**CRITERIA, **request.criteria, "CIN": None}
        now = (criteria, request.by_f, request.origin, request.weights, request.select, request.missing)
        if self._settings not in (None, now):
            raise error_at(
                self.cursor.peek(),
                "CRITERIA, ORIGIN, REGWGT, SELECT or MISSING changes between two parts of this REGRESSION. "
                "Put it before /DEPENDENT if it is for both, or else type two commands.",
            )
        return now

    def _fill_blocks(self, equation: Equation) -> None:
        outcomes = {column.key for column in equation.outcomes}
        for block in equation.blocks:
            columns = lists.distinct(block.columns or self.request.variables)
            block.columns = [column for column in columns if column.key not in outcomes]
            if not block.columns:
                raise self.cursor.expected("/METHOD=ENTER and predictors other than the outcome", block.token)
        if equation.blocks[0].method == "REMOVE":
            raise error_at(equation.blocks[0].token, "REMOVE has nothing to remove. Put /METHOD=ENTER before it.")

    def _numbers(self, cursor: Cursor) -> list[Column]:
        """TO and ALL go by the list on VARIABLES, where there is one."""
        return lists.numbers(cursor, self.workspace, self.request.variables)

    def _variables(self, cursor: Cursor) -> None:
        if cursor.at("("):
            cursor.bracketed(one_of("COLLECT"))
        else:
            self.request.variables = lists.numbers(cursor, self.workspace)

    def _dependent(self, cursor: Cursor) -> None:
        self._check_settings()
        equations = self.request.equations
        if equations[-1].outcomes:
            equations.append(Equation())
        equations[-1].outcomes = self._numbers(cursor)

    def _block(self, method: str, cursor: Cursor) -> None:
        self._settings = self._check_settings()
        cursor.take("=")
        block = Block(method, cursor.peek(), None)
        if method == "TEST":
            block.subsets = cursor.until_break(lambda cursor: cursor.bracketed(self._numbers))
            block.columns = [column for subset in block.subsets for column in subset]
        elif method == "REMOVE" or not cursor.at_break:
            block.columns = cursor.bracketed(self._numbers) if cursor.at("(") else self._numbers(cursor)
        self.request.equations[-1].blocks.append(block)

    def _statistics(self, cursor: Cursor) -> set[str]:
        found = set[str]()
        for word in cursor.keywords(*_USUAL, *_FURTHER, "F", *_STATISTICS):
            found.update(_STATISTICS.get(word, [word]))
            if word == "XTX":
                self.session.skip(cursor, "gave no sweep matrix, because betaweight does not run XTX")
            elif word == "CI":
                self.request.level = cursor.level(cursor.number_in_brackets(95))
        return found

    def _criteria(self, cursor: Cursor) -> None:
        request = self.request
        for word in cursor.keywords(*CRITERIA, "MAXSTEPS", "DEFAULTS"):
            if word == "DEFAULTS":
                request.criteria, request.by_f = {}, False
                continue
            token = cursor.peek(1)
            value = cursor.number() if cursor.take("=") else cursor.number_in_brackets(CRITERIA.get(word, 0))
            below_one = word == "TOLERANCE" and value >= 1
            if value <= 0 or below_one or (word in ("PIN", "POUT") and value > 1):
                limit = " and below 1" if word in ("PIN", "POUT", "TOLERANCE") else ""
                raise cursor.expected(f"a value for {word} in brackets, above 0{limit}", token)
            request.criteria[word] = cursor.level(value) * 100 if word == "CIN" else value
            request.by_f = word in ("FIN", "FOUT") or (request.by_f and word not in ("PIN", "POUT"))

    def _origin(self, origin: bool, cursor: Cursor) -> None:
        self.request.origin = origin

    def _regwgt(self, cursor: Cursor) -> None:
        self.request.weights = lists.variable(cursor, self.workspace, "number")

    def _relation(self, cursor: Cursor) -> None:
        column = lists.variable(cursor, self.workspace)
        if not cursor.at(*RELATIONS):
            raise cursor.expected("EQ, NE, LT, LE, GT or GE")
        self.request.select = (column, RELATIONS[cursor.next().word], cursor.value(column.type))

    def _missing(self, cursor: Cursor) -> None:
        rules = {"LISTWISE": "listwise", "PAIRWISE": "pairwise", "MEANSUBSTITUTION": "mean"}
        for word in cursor.keywords(*rules, "INCLUDE"):
            self.request.missing = rules.get(word, self.request.missing)
            self.request.include_user_missing |= word == "INCLUDE"

    def _residuals(self, cursor: Cursor) -> None:
        usual, chosen = ("DURBIN", "PRESS", "HISTOGRAM", "NORMPROB", "OUTLIERS"), self.request.residuals
        words = cursor.keywords(*usual, "ID", "DEFAULTS", "SEPARATE", "POOLED", "SIZE")
        for word in ["DEFAULTS"] if cursor.at_break else words:
            if word == "DEFAULTS":
                chosen.update({word: ["ZRESID"] for word in usual})
            elif word == "SIZE":
                cursor.bracketed(_SIZE)
            elif word == "ID":
                self.request.id, chosen[word] = cursor.bracketed(partial(lists.variable, workspace=self.workspace)), []
            else:
                chosen[word] = list(dict.fromkeys([*chosen.get(word, ()), *_statistics_in_brackets(cursor)]))

    def _plotted(self, cursor: Cursor) -> Plotted:
        found = _statistic(cursor) if cursor.take("*") else lists.variable(cursor, self.workspace, "number")
        cursor.take(",")
        return found

    def _scatterplots(self, cursor: Cursor) -> list[tuple[Plotted, Plotted]]:
        pairs = []
        while not cursor.at_break:
            if cursor.keyword("SIZE"):
                cursor.bracketed(_SIZE)
            elif not cursor.take(","):
                pairs.append(cursor.bracketed(lambda cursor: (self._plotted(cursor), self._plotted(cursor))))
        return pairs

    def _outfiles(self, cursor: Cursor) -> None:
        for word in cursor.keywords("COVB", "CORB", "MODEL", "PARAMETER"):
            file = cursor.bracketed(self.session.files.named)
            if word in ("COVB", "CORB"):
                self.request.outfiles.append((word, file))
            else:
                self.session.skip(cursor, f"did not write {file}, because betaweight does not write SPSS's XML")


def _statistic(cursor: Cursor, *others: str, among: Mapping[str, object] = STATISTICS) -> str:
    cursor.take("*")
    word = cursor.keyword(*LONG_FORMS) or cursor.need_keyword(*among, *others)
    return LONG_FORMS.get(word, word)


def _statistics_in_brackets(cursor: Cursor) -> list[str]:
    return cursor.each_bracketed(_statistic) or ["ZRESID"]


def _casewise(cursor: Cursor) -> Casewise:
    limit, judged, words, usual = 3.0, "ZRESID", list[str](), ["DEPENDENT", "PRED", "RESID"]
    while not cursor.at_break:
        word = _statistic(cursor, "DEFAULTS", "OUTLIERS", "ALL", "PLOT", "DEPENDENT")
        if word == "OUTLIERS":
            limit = cursor.number_in_brackets(3)
        elif word == "PLOT":
            judged = _statistics_in_brackets(cursor)[0]
        else:
            words += usual if word == "DEFAULTS" else [word]
        cursor.take(",")
    shown = [word for word in words if word != "ALL"] or usual
    return Casewise(None if "ALL" in words else limit, judged, list(dict.fromkeys([judged, *shown])))


def _saved(cursor: Cursor) -> dict[str, str | None]:
    if cursor.at_break:
        raise cursor.expected("what to save, such as PRED, ZRESID or COOK")
    found: dict[str, str | None] = {}
    while not cursor.at_break:
        if (word := _statistic(cursor, "FITS", among=SAVEABLE)) == "FITS":
            found |= dict.fromkeys(FITS)
        else:
            found[word] = cursor.bracketed(lists.new_name) if cursor.at("(") else None
        cursor.take(",")
    return found
