"""How the command line and Python spell an option. The app has a voice of its own."""

import json
from typing import Any

from betaweight.wording.messages import Remedy
from betaweight.wording.numbers import as_typed

# What the command line does with an option, and Python with a method of the result.
_METHODS = {"json": "to_json()", **{name: f"{name}()" for name in ("save_cases", "save_predictions", "save_model")}}


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


class _CommandLine:
    """`--se hc3`, ready to paste into a shell."""

    def name(self, option: str) -> str:
        return flag(option)

    def remedy(self, remedy: Remedy) -> str:
        given = ((option, value) for option, value in remedy.changes if value is not None)
        joined = ((option, ",".join(_each(value)) if option == "show" else value) for option, value in given)
        return " ".join(_typed(option, each) for option, value in joined for each in _each(value))


class _Python:
    """`se="hc3"`."""

    def name(self, option: str) -> str:
        return f"`{_METHODS.get(option, option)}`"

    def remedy(self, remedy: Remedy) -> str:
        return ", ".join(f"{option}={_literal(value)}" for option, value in remedy.changes if value is not None)


COMMAND_LINE, PYTHON = _CommandLine(), _Python()


def _each(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def _typed(option: str, value: Any) -> str:
    if value is True:
        return flag(option)
    text = "=".join(map(as_typed, _each(value)))
    if text and all(character.isalnum() or character in "_.,=-" for character in text):
        return f"{flag(option)} {text}"
    # Within double quotes, a shell takes these characters for its own.
    quote = "'" if any(character in text for character in '"`$') and "'" not in text else '"'
    return f"{flag(option)} {quote}{text}{quote}"


def _literal(value: Any) -> str:
    if not isinstance(value, tuple):
        return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else as_typed(value)
    if not value or not isinstance(value[0], tuple):
        return _literal(value[0]) if len(value) == 1 else f"[{', '.join(map(_literal, value))}]"
    by_name = {name: tuple(each for other, each in value if other == name) for name, _ in value}
    return "{" + ", ".join(f"{_literal(name)}: {_literal(values)}" for name, values in by_name.items()) + "}"
