"""What to do here for the words that users bring from other programs. The closest spelling would mislead them."""

from collections.abc import Mapping

from betaweight.errors import InputError
from betaweight.wording.messages import Words, named, phrase, setting


def _use(**changes: object) -> Words:
    return "Use " + setting(**changes) + "."


def _by_word(hints: Mapping[str, Words]) -> dict[str, Words]:
    return {word: hint for words, hint in hints.items() for word in words.split()}


_OPTIONS = _by_word(
    {
        "moderator moderators interaction": "Write a product in the formula, with the moderator second: y ~ x*w.",
        "covariate covariates control controls": phrase("Add them to the formula, and name the {focus}."),
        "weight pweight": phrase(
            "Use {sampling_weights} for a survey's weights, {frequency} for counts, or {weights} for precision."
        ),
        "robust vce cov_type": _use(se="hc3"),
        "alpha ci conf conf_level confidence": phrase("Tests are judged at 1 minus the {level} of the intervals."),
        "impute mice": _use(missing="impute"),
        "filter subset select if": phrase("Choose cases with {where}."),
        "group groups split": phrase("Fit each group with {by}, or allow for groups of cases with {cluster}."),
        "psu": phrase("Name the first stage's units with {cluster}."),
        "standardize standardise standardized beta": "Every result has the standardized coefficients, as β.",
        "logistic logit family random": "betaweight fits linear models only, with no random effects.",
    }
)
_VALUES = {
    "se": _by_word({"robust white": _use(se="hc3"), "cluster clustered": phrase("Name the clusters with {cluster}.")}),
    "adjust": _by_word({"lsd": "LSD makes no adjustment. " + _use(adjust="none")}),
    "missing": _by_word(
        {"mice mi multiple imputation fiml": "To keep incomplete cases, use " + setting(missing="impute") + "."}
    ),
    "ss_type": {"i" * number: _use(ss_type=number) for number in (1, 2, 3)},
    "show": _by_word(
        {
            "means emmeans slopes posthoc comparisons": _use(show="effects"),
            "anova": "For a test of each term, use " + setting(show="terms") + ".",
            "vif": _use(show="collinearity"),
            "correlations": _use(show="descriptives"),
            "table1": _use(show="characteristics"),
            "assumptions residuals": _use(show="checks"),
        }
    ),
}


def refuse_foreign_option(typed: str) -> None:
    if hint := _OPTIONS.get(typed.strip("-").replace("-", "_").lower()):
        raise InputError(f"There is no option named '{typed}'. " + hint)


def refuse_foreign_value(option: str, value: object) -> None:
    if isinstance(value, str) and option in _VALUES and (hint := _VALUES[option].get(value.lower())):
        raise InputError(f"'{value}' is no choice of " + named(option) + ". " + hint, option)
