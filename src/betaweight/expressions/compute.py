"""betaweight's own dialect: from a parsed filter or transform to a Polars expression."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from decimal import Context, Decimal

import polars as pl

from betaweight.data.source import Variable
from betaweight.errors import InputError, match_name
from betaweight.expressions.checker import Checker, Value
from betaweight.expressions.functions.across import ACROSS
from betaweight.expressions.functions.arithmetic import ARITHMETIC
from betaweight.expressions.functions.signature import Type
from betaweight.expressions.grammar import NO_VALUE, spell
from betaweight.expressions.stretches import columns_between, one_column
from betaweight.expressions.tree import Call, Constant, Name, Node, names_in, to_polars
from betaweight.frozen import frozen
from betaweight.wording.messages import Words, phrase

EPOCH = date(1970, 1, 1)

# What users type, and its name in the table of functions.
_SAME = ("ln", "log10", "log2", "log1p", "sqrt", "exp", "abs", "sin", "cos", "missing", "if")
_ACROSS = {name: name.replace("_", " ") for name in ("mean", "sum", "sd", "min", "max", "count_missing")}
_TYPED = {"log": "ln", **{name: name for name in _SAME}, "I": "identity", "round": "to decimals", **_ACROSS}
DEFINING = ("z", "quantiles", "cut", "recode")  # they learn from all rows or make levels, which only a definition can
_SPELLINGS = {"sum": "add all", "()": "identity", **{f"{typed}()": name for typed, name in _TYPED.items()}}
_FUNCTIONS = {**ARITHMETIC, **{typed: {**ARITHMETIC, **ACROSS}[name] for typed, name in _SPELLINGS.items()}}
_LENIENT = Context(traps=[])  # text that is no number becomes NaN
_ENDS = {"lowest": -math.inf, "highest": math.inf}
_ORDERINGS = ("<", "<=", ">", ">=")
_IN_OTHER_PROGRAMS: dict[str, Words] = {
    "poly": "For a polynomial, write x + x^2.",
    **dict.fromkeys(("ns", "bs", "rcs"), "For a restricted cubic spline, write spline(x)."),
    "scale": phrase("Every result has standardized coefficients. For a standardized variable, give z(x) to {compute}."),
    "offset": "Subtract it from the outcome: I(y - x) ~ a + b.",
    "relevel": phrase("Choose the level to compare with by {reference}."),
    **dict.fromkeys(("is.na", "sysmis"), "Write missing(x)."),
}


@frozen
class Computed:
    """An expression and the columns that it reads."""

    expression: pl.Expr
    sources: tuple[str, ...]
    type: Type = "number"

    def __call__(self, columns: Mapping[str, pl.Series], height: int) -> pl.Series:
        frame = pl.DataFrame([columns[name].alias(_alias(name)) for name in self.sources])
        result = frame.select(self.expression).to_series()
        return result if self.sources else result.new_from_index(0, height)


def resolve(node: Node, columns: Sequence[str], option: str, words: Collection[str] = ()) -> Node:
    """The same tree, with each column and function under its true name. `words` are names of no column."""
    if isinstance(node, Name):
        if node.name.lower() in ("true", "false") and node.name not in columns:
            return Constant(float(node.name.lower() == "true"))
        if node.name.lower() == "missing" and node.name not in columns:
            return NO_VALUE
        if node.name.lower() in words and node.name not in columns:
            return Name(node.name.lower())
        return Name(one_column(node.name, columns, option))
    if isinstance(node, Constant):
        return node
    function = node.function
    if function in ("==", "!=") and isinstance(right := node.arguments[1], Name):
        left = resolve(node.arguments[0], columns, option, words)
        try:
            return Call(function, (left, resolve(right, columns, option)))
        except InputError as error:
            raise InputError(error.message + f" If it is a value, put it in quotes: '{right.name}'.", option) from None
    if function.endswith("()") and function != "()":
        return _resolved_call(node, columns, option)
    return Call(function, tuple(resolve(argument, columns, option, words) for argument in node.arguments))


def _resolved_call(node: Call, columns: Sequence[str], option: str) -> Call:
    typed = node.function[:-2]
    if counted := re.fullmatch(rf"({'|'.join(_ACROSS)})\.(\d+)", typed.lower()):
        raise InputError(f"For SPSS's {typed}(), write {counted[1]}(a, b, c, min={counted[2]}).", option)
    if hint := _IN_OTHER_PROGRAMS.get(typed.lower()):
        raise InputError(f"There is no function named '{typed}'. " + hint, option)
    name = match_name(typed, [*_TYPED, *DEFINING], "function", option)
    if name in DEFINING and option != "compute":
        raise InputError(
            phrase("{}() makes a new variable. Define that with {compute}, and use its name.", name), option
        )
    arguments: list[Node] = []
    for each in node.arguments:
        if name in _ACROSS and isinstance(each, Call) and each.function == "to":
            arguments += map(Name, columns_between(spell(each.arguments[0]), spell(each.arguments[1]), columns, option))
        elif name in _ACROSS and (fewest := keyword(each, "min")):
            arguments.append(Call("min=", (fewest,)))
        elif name in ("cut", "quantiles") and (labels := keyword(each, "labels")):
            arguments.append(Call("list", labels.arguments if isinstance(labels, Call) else (labels,)))
        elif name == "recode" and (rest := keyword(each, "else")):
            arguments.append(Call("else", (resolve(rest, columns, option),)))
        else:
            arguments.append(_open_ended(resolve(each, columns, option, _ENDS if name == "recode" else ())))
    return Call(f"{name}()", tuple(arguments))


def _open_ended(node: Node) -> Node:
    if not isinstance(node, Call) or node.function not in ("==", "to", "list"):
        return node
    if node.function != "to":
        return Call(node.function, tuple(map(_open_ended, node.arguments)))
    ends = (Constant(_ENDS[e.name]) if isinstance(e, Name) and e.name in _ENDS else e for e in node.arguments)
    return Call("to", tuple(ends))


def keyword(node: Node, word: str) -> Node | None:
    """The value of an argument such as `min=2`, which the grammar takes for a comparison."""
    if isinstance(node, Call) and node.function == "==" and spell(node.arguments[0]).lower() == word:
        return node.arguments[1]
    return None


def compute(node: Node, variables: Mapping[str, Variable], wanted: Type, option: str) -> Computed:
    """`node` must have been resolved."""

    def column(name: str) -> pl.Expr:
        values, kind = pl.col(_alias(name)), variables[name].kind
        if kind == "boolean":
            return values.to_physical() == 1
        return values.cast(pl.String) if kind == "text" else values.cast(pl.Float64).fill_nan(None)

    checker = _Checker(variables)
    try:
        value = checker.check(node)
        checked = checker.convert(value, wanted)
    except InputError as error:
        raise InputError(f"In {spell(node):.200}: " + error.message, option) from None
    sources = tuple(dict.fromkeys(names_in(node)))
    return Computed(to_polars(checked, column, checker.functions), sources, value.type if wanted == "any" else wanted)


def _alias(name: str) -> str:
    return f"column {name}"  # Polars would read a name such as ^a$ as a pattern


class _Checker(Checker[Node]):
    functions = _FUNCTIONS
    tidying: Mapping[Type, str] = {"number": "defined"}  # 0/0 is NaN, which Polars counts as larger than any number

    def __init__(self, variables: Mapping[str, Variable]) -> None:
        self.variables = variables

    def check(self, node: Node) -> Value[Node]:
        if isinstance(node, Name):
            kind = self.variables[node.name].kind
            return Value(node, "text" if kind == "text" else "logical" if kind == "boolean" else "number", node)
        if isinstance(node, Constant):
            return Value(node, "text" if isinstance(node.value, str) else "number", node)
        if node == NO_VALUE:
            return Value(node, "number", node)
        name, arguments = node.function, node.arguments
        if name == "to":
            raise InputError(f"{spell(node)} can only list variables, as in mean(q1 to q5), or values in recode().")
        if name not in self.functions:
            raise InputError(f"'{name}' has no meaning inside an expression. Use * for a product.")
        if name in ("==", "!=", *_ORDERINGS):
            left, right = arguments
            if NO_VALUE in arguments:
                raise InputError(f"nothing equals a missing value. Ask with missing({spell(left)}).")
            arguments = (_in_terms_of(left, right, self.variables), _in_terms_of(right, left, self.variables))
        asked = [each.arguments[0] for each in arguments if isinstance(each, Call) and each.function == "min="]
        values = [self.check(each) for each in arguments if not (isinstance(each, Call) and each.function == "min=")]
        fewest = asked[0].value if asked and isinstance(asked[0], Constant) else 0
        if asked and (len(asked) > 1 or fewest not in range(1, len(values) + 1) or name == "count_missing()"):
            raise InputError(f"min= is the fewest valid values that a statistic needs, from 1 to {len(values)}.")
        return self.apply(name, values, node, int(fewest))

    def compares_text(self, name: str, values: Sequence[Value[Node]]) -> bool:
        types = {value.type for value in values if value.node != NO_VALUE}
        return name in ("==", "!=", "if()") and types == {"text"}

    def mismatch(self, value: Value[Node], wanted: Type) -> Node:
        typed = spell(value.origin)
        if value.node == NO_VALUE and wanted == "text":
            return NO_VALUE
        if wanted == "logical":
            raise InputError(f"{typed} is not a condition. Compare it with a value, as in age >= 18.")
        raise InputError(f"{typed} is text, where a number is needed. Text can only be compared, with == or !=.")


def _in_terms_of(node: Node, other: Node, variables: Mapping[str, Variable]) -> Node:
    """A constant as the variable that it is compared with holds it: a label as its code, a date as days."""
    if not isinstance(other, Name):
        return node
    variable = variables[other.name]
    if variable.kind == "date" and not isinstance(node, Name) and not any(names_in(node)):
        return Constant(_days(spell(node).strip('"'), node))
    what = f"level of {variable.name}"
    if variable.kind == "text" and (digits := _digits(node)):
        equal = [] if digits in variable.levels else [level for level in variable.levels if _same_number(level, digits)]
        return Constant(equal[0] if len(equal) == 1 else match_name(digits, variable.levels, what))
    numerals = variable.ordered and all(_same_number(label, label) for label in variable.value_labels.values())
    if numerals and (digits := _digits(node)):  # doses of 0, 10 and 20 count 1, 2 and 3, but are known as typed
        node = Constant(next((each for each in variable.value_labels.values() if _same_number(each, digits)), digits))
    if not isinstance(node, Constant):
        return node
    if not isinstance(node.value, str):
        # 0.1 in 32 bits is not 0.1.
        return Constant(pl.Series([node.value]).cast(pl.Float32).item()) if variable.single else node
    codes = {label: code for code, label in variable.value_labels.items()}
    if variable.levels:
        level = match_name(str(codes.get(node.value, node.value)), variable.levels, what)
        return Constant(level if variable.kind == "text" else float(variable.levels.index(level)))
    if not codes:
        raise InputError(f"{variable.name} is a number, but {spell(node)} is text. Drop the quotes.")
    label = match_name(node.value, list(codes), what)
    if list(variable.value_labels.values()).count(label) > 1:
        raise InputError(f"several codes of {variable.name} have the label '{label}'. Compare with the code.")
    return Constant(codes[label])


def _digits(node: Node) -> str | None:
    """A number as it was typed. A float would merge the codes 1.1 and 1.10, and long IDs."""
    if isinstance(node, Call) and node.function == "negative" and (digits := _digits(node.arguments[0])):
        return f"-{digits}"
    return node.typed or spell(node) if isinstance(node, Constant) and not isinstance(node.value, str) else None


def _same_number(one: str, other: str) -> bool:
    return Decimal(one, _LENIENT).compare(Decimal(other, _LENIENT), _LENIENT) == 0


def _days(text: str, node: Node) -> float:
    try:
        if isinstance(node, Constant) and isinstance(node.value, str):
            return float((date.fromisoformat(text) - EPOCH).days)
    except ValueError:
        pass
    raise InputError(f'{text} is compared with a date. Write it in quotes, year first: "2024-03-31".')
