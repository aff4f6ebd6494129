"""The form for power and sample size."""

import re
from collections.abc import Mapping
from typing import Any

from betaweight.app.documents import Output
from betaweight.errors import InputError
from betaweight.wording.messages import named

QUESTIONS = {
    "n": "How many cases do I need?",
    "power": "What power will my cases give?",
    "effect": "How small an effect can I detect?",
    "prediction": "How many cases does a prediction model need?",
}
EFFECTS = {"r2": "R²", "f2": "Cohen's f²"}
# The title and the help of each number.
FIELDS = {
    "predictors": ("Predictors", "In the whole model. Count a factor once for each level but its reference."),
    "tested": ("Predictors tested", "Leave it empty to test them all, or give 1 for a single predictor."),
    "r2": ("Expected R²", "Of the whole model. Small, medium and large are .02, .13 and .26."),
    "r2_change": ("R² that they add", "What the tested predictors add to the others."),
    "f2": ("Expected f²", "Small, medium and large are 0.02, 0.15 and 0.35."),
    "n": ("Cases", "With no missing values."),
    "power": ("Power", "The chance of detecting the effect, if it is there."),
    "alpha": ("Significance level", ""),
    "mean": ("Outcome's mean", "Optional. With the SD, it adds the criterion for the intercept."),
    "sd": ("Outcome's SD", ""),
}
START = {"question": "n", "effect": "r2", "predictors": "3", "r2": ".13", "f2": "0.15", "power": ".80", "alpha": ".05"}
_OPTIONAL = ("tested", "mean", "sd")


def fields_of(values: Mapping[str, str]) -> list[str]:
    """The numbers that this question takes. The others wait, hidden and unused."""
    question = values["question"]
    if question == "prediction":
        return ["predictors", "r2", "mean", "sd"]
    some = values.get("tested", "") not in ("", values["predictors"])
    effect = ["f2"] if values["effect"] == "f2" else ["r2", "r2_change"] if some else ["r2"]
    given = [name for name in ("n", "power") if name != question]
    return ["predictors", "tested", *([] if question == "effect" else effect), *given, "alpha"]


def plan(values: Mapping[str, str]) -> Output | None:
    from betaweight.analysis.power import power
    from betaweight.report.overview import power_document

    names = fields_of(values)
    numbers: dict[str, Any] = {name: _number(name, values[name]) for name in names if values.get(name)}
    if set(names) - {*numbers, *_OPTIONAL} or ("mean" in numbers) != ("sd" in numbers):
        return None
    return Output("power", power_document(power(**numbers, prediction=values["question"] == "prediction")))


def _number(name: str, text: str) -> float:
    """A comma is a decimal mark unless it could divide thousands."""
    try:
        number = float(text if re.search(r"[1-9]\d*,\d{3}$", text) else text.replace(",", "."))
    except ValueError:
        raise InputError(named(name) + " must be a plain number, such as 1200 or 0.8.", name) from None
    return int(number) if number.is_integer() else number
