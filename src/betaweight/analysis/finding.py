"""A finding gives the evidence, what it means for the conclusion, and the next step."""

from collections.abc import Mapping
from dataclasses import field
from typing import Any, Literal

from betaweight.frozen import frozen
from betaweight.wording.messages import Message, Remedy, Voice, Words
from betaweight.wording.voices import COMMAND_LINE, PYTHON

Level = Literal["warning", "note"]

# Each code with its title, the most serious first.
TITLES = {
    "group_failed": "A group could not be fitted",
    "perfect_fit": "The fit is perfect",
    "suspicious_code": "A value looks like a code for missing",
    "item_repeated": "An item repeats others of its scale",
    "item_reversed": "An item runs against the rest of its scale",
    "nominal_as_number": "Category codes are used as a number",
    "aliased": "A column adds nothing to the others",
    "binary_outcome": "The outcome has only two values",
    "selection_optimism": "A search chose this model",
    "shrunken": "The coefficients are shrunken",
    "small_sample": "The sample is small for this model",
    "cases_per_candidate": "There are few cases for each candidate",
    "survey_weight": "A survey's weight may be taken for a precision",
    "repeated_cases": "Several rows belong to one case",
    "influential": "One or a few cases move the result",
    "missed_interaction": "The model lacks an interaction",
    "nonlinearity": "The relation is not a straight line",
    "mediator_interaction": "The focus and the mediator interact",
    "autocorrelation": "Neighbouring rows have similar residuals",
    "unequal_variance": "The residuals' spread is not constant",
    "outlier": "A case lies far from its prediction",
    "missing_main_effect": "A product stands without its parts",
    "collinearity": "Predictors overlap",
    "floor_ceiling": "The outcome piles up at one end",
    "low_reliability": "A scale's reliability is low",
    "cases_lost": "Cases are lost to missing values",
    "chains_unsettled": "The imputations had not settled",
    "few_imputations": "More imputations could change a conclusion",
    "much_imputed": "A result rests mostly on imputed values",
    "auxiliary_unused": "An auxiliary variable was set aside",
    "stacked_unsplit": "Stacked imputations were split unasked",
    "mean_substitution": "Means stand in for missing values",
    "pairwise_deletion": "Each correlation has its own cases",
    "fractional_frequencies": "The frequencies are not whole numbers",
    "few_clusters": "There are few clusters",
    "non_normal": "The residuals are not normal",
    "miscalibrated": "The predictions do not suit the new cases",
    "extrapolation": "Some predictions lie outside the data",
    "lone_case": "A case has a coefficient to itself",
    "lost_resamples": "Some resamples could not be fitted",
    "not_robust": "A conclusion depends on the method",
    "fragile": "A result leans on a few cases",
    "suppression": "A coefficient differs sharply from its correlation",
    "no_unique_contribution": "The model is significant, but no predictor is",
    "multivariate_power": "The predictors matter only together",
    "null_washout": "A correlation is significant, but the model is not",
    "trivial_block": "A block is significant, but adds almost nothing",
    "skewed_outcome": "The outcome is skewed",
    "reference_group": "The reference group is a weak baseline",
    "answers_in_words": "Answers in words have an order",
    "levels_merged": "Spellings were merged",
    "labelled_as_categories": "A labelled variable is used as categories",
    "file_weight": "The file's weight is applied",
    "command_failed": "A command could not be run",
    "results_withheld": "Results are withheld",
    "not_a_command": "A line is not a command",
    "repeated_key": "A key occurs more than once",
    "comment_ran_on": "A comment swallowed a command",
    "unreadable_value": "Some values could not be read",
    "unknown_dataset": "The syntax names a dataset that it did not open",
    "same_file": "One file stands in for several",
    "data_unused": "The given data were not used",
    "option_not_run": "An option was not run",
    "command_skipped": "A command was skipped",
    "criteria_adjusted": "A limit for stepping was changed",
    "name_taken": "A saved column got another name",
    "file_saved": "A file was written",
    "unchecked": "The assumptions were not checked",
    "undefined": "Some numbers are undefined",
    "unavailable": "A section could not be computed",
    "reading": "How the data were read",
}
_RANK = {code: rank for rank, code in enumerate(TITLES)}


@frozen
class Finding:
    """`evidence` holds the numbers that the words rest on, by name.

    `terms` and `outcome` are the pieces of formula that the words suggest, for a front end that can apply them.
    """

    code: str
    level: Level
    about: tuple[str, ...]
    words: Words
    evidence: Mapping[str, Any] = field(default_factory=dict, compare=False)
    terms: tuple[str, ...] = ()
    outcome: str | None = None

    @property
    def message(self) -> str:
        return self.worded(PYTHON)

    @property
    def remedies(self) -> list[Remedy]:
        """The changes of `Spec` that the message offers."""
        return Message.of(self.words).remedies

    def worded(self, voice: Voice) -> str:
        return Message.of(self.words).worded(voice)

    def to_dict(self) -> dict[str, Any]:
        """For JSON, which is the same whatever wrote it, so it has the command line's wording."""
        head = {"code": self.code, "level": self.level, "about": self.about, "message": self.worded(COMMAND_LINE)}
        return head | {"evidence": self.evidence, "remedies": self.remedies}

    @property
    def title(self) -> str:
        return TITLES.get(self.code, self.code.replace("_", " ").capitalize())

    @property
    def rank(self) -> tuple[bool, int]:
        return self.level != "warning", _RANK.get(self.code, len(_RANK))


def level_of(serious: object) -> Level:
    return "warning" if serious else "note"
