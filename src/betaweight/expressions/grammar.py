"""From typed text to a tree, and back. Text is parsed, and never evaluated as Python."""

import re

from betaweight import limits
from betaweight.errors import InputError
from betaweight.expressions.tree import Call, Constant, Name, Node
from betaweight.wording.messages import Words, named

DOT = Call(".", ())
NO_VALUE = Call("no value", ())
_JOINS = {"where": "conditions with 'and' or 'or'", "compute": "values with an operator such as +"}
_NAME = r"(?!not\b)[a-z_][\w.$@#]*|`[^`]+`"
_WORD = rf" *(?:{_NAME}|\.) *"
_PLAIN = re.compile(rf"({_WORD}~)?{_WORD}(\+{_WORD})*", re.ASCII | re.IGNORECASE)
_COMPARISON = re.compile(rf" *({_NAME}) *(==|!=|<=|>=|<|>) *([0-9]+(?:\.[0-9]+)?) *", re.ASCII | re.IGNORECASE)


def parse(text: str, option: str) -> Node:
    """`option` is the field of `Spec` that the text came from."""

    def refusal(problem: Words) -> InputError:
        return InputError(
            "Cannot read " + ("the formula" if option == "formula" else named(option)) + ": " + problem, option
        )

    if len(text) > limits.FORMULA_CHARACTERS:
        raise refusal(f"it is over {limits.FORMULA_CHARACTERS:,} characters long. Shorten it.")
    # Most formulas only add names, and most filters compare one with a number. Building the parser for those would
    # take longer than a small analysis does.
    if _PLAIN.fullmatch(text):
        return _plain_sum(text)
    if found := _COMPARISON.fullmatch(text):
        return Call(found[2], (Name(found[1].strip("`")), Constant(float(found[3]), found[3])))
    if option in ("compute", "formula") and (number := _grouped_number(text)):
        whole, apart = number.replace(",", ""), number.replace(",", ", ")
        raise refusal(f"{number} could be one number or several. Write {whole}, or {apart} with a space.")
    from betaweight.expressions.parser import parse_tree

    try:
        tree = parse_tree(text, _JOINS.get(option, "terms with +"))
    except InputError as error:
        raise refusal(error.message) from None
    level, depth = [tree], 0
    while level:
        level, depth = [child for node in level if isinstance(node, Call) for child in node.arguments], depth + 1
        if depth > limits.NESTING:
            raise refusal(f"it is nested more than {limits.NESTING} levels deep. Simplify it.")
    return tree


def _grouped_number(text: str) -> str | None:
    """Such as 15,000. In cut(x,100,200), where no comma has a space, they are plainly two."""
    bare = re.sub(r"`[^`]*`|\"[^\"]*\"|'[^']*'|“[^”]*”|‘[^’]*’", "_", text)
    found = re.findall(r"(?<![\w.])[1-9]\d{0,2}(?:,\d{3})+(?!\d)", bare)
    return next((each for each in found if ",0" in each or ", " in bare), None)


def _plain_sum(text: str) -> Node:
    words: list[list[Node]] = [[]]
    for word in re.findall(r"`[^`]+`|~|[^ +~]+", text):
        if word == "~":
            words.append([])
        else:
            words[-1].append(DOT if word == "." else Name(word.strip("`")))
    sides = [each[0] if len(each) == 1 else Call("sum", tuple(each)) for each in words]
    return sides[0] if len(sides) == 1 else Call("~", tuple(sides))


def quote(name: str) -> str:
    """A column's name as it is typed in a formula."""
    plain = name.isascii() and name.replace(".", "_").isidentifier() and name[0] != "." and name.lower() != "not"
    return name if plain else "`" + name.replace("`", "``") + "`"


def spell(node: Node) -> str:
    """A tree as text with even spacing, so that one term has one name however it was typed."""
    if isinstance(node, Name):
        return node.name
    if isinstance(node, Constant):
        return f'"{node.value}"' if isinstance(node.value, str) else repr(node.value).removesuffix(".0")
    function, parts = node.function, [spell(argument) for argument in node.arguments]
    if function.endswith("()"):
        return f"{function[:-2]}({', '.join(parts)})"
    if function in ("no value", "list", "min="):
        return {"no value": "missing", "list": "({})", "min=": "min={}"}[function].format(", ".join(parts))
    if function == "sum":
        return parts[0] + "".join(f" - {part[1:]}" if part[0] == "-" else f" + {part}" for part in parts[1:])
    if function in ("negative", "not", "."):
        return {"negative": "-", "not": "not ", ".": "."}[function] + "".join(parts)
    return (function if function in ("^", ":") else f" {function} ").join(parts)
