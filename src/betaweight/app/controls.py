"""Where the form puts each option of `Spec`, and what it calls it. Kinds, choices and help come from `OPTIONS`."""

from betaweight.sections import REGISTRY
from betaweight.spec import OPTIONS
from betaweight.spec.options import PREPARING
from betaweight.wording.numbers import format_number
from betaweight.wording.words import listing

_TITLES = {
    "then": "Add block",
    "categorical": "Treat as categories",
    "numeric": "Treat as a number",
    "ordinal": "Treat as ordinal",
    "reference": "Reference level",
    "center": "Centre the predictors",
    "p_enter": "p to enter",
    "p_remove": "p to remove",
    "f_enter": "F to enter",
    "f_remove": "F to remove",
    "max_steps": "Most steps",
    "tolerance": "Least tolerance",
    "penalty": "Penalty",
    "mix": "Share of lasso",
    "reconsider": "Reconsider earlier blocks",
    "where": "Filter",
    "exclude_row": "Rows left out",
    "exclude_id": "Cases left out",
    "scale_minimum": "Share of items needed",
    "scale_range": "Possible answers",
    "focus_coding": "Compare the focus's levels",
    "levels": "Order of answers",
    "by": "Split by",
    "id": "Label cases by",
    "weights": "Precision weights",
    "frequency": "Frequency weights",
    "unweighted": "Ignore the file's weight",
    "missing": "Missing data",
    "auxiliary": "Helps to impute",
    "imputed": "Imputations numbered in",
    "missing_code": "Missing code",
    "matrix": "Table of correlations",
    "se": "Standard errors",
    "cluster": "Cluster by",
    "lone_clusters": "Strata with one cluster",
    "require": "Cases must also have",
    "compare": "Keep to compare",
    "bootstrap": "Bootstrap",
    "level": "Confidence level",
    "test": "Test a hypothesis",
    "at": "Probe at",
    "ss_type": "Type of sums of squares",
    "adjust": "Adjust comparisons by",
    "margins": "Adjusted means",
    "population_sd": "Population SD",
    "predict": "New cases from a file",
    "predict_reading": "Read the new cases with",
    "show": "Show",
    "decimal": "Decimal mark",
}
# What the command line writes with an option, and the page offers as a download.
_DOWNLOADS = {"json": "Download: JSON", "save_cases": "Download", "save_predictions": "Download with predictions"}
_CHOICES = {
    "subsets": "Best subsets",
    "sidak": "Šidák",
    "p": "p value",
    "cp": "Mallows's Cp",
    "adj-r2": "Adjusted R²",
    "cr2": "Few clusters (CR2)",
    "elastic-net": "Elastic net",
    "center": "Set against the grand mean",
    "certain": "Taken as certain",
    "impute": "Multiple imputation",
    "mean": "Mean substitution",
    ".": "Point (1.5)",
    ",": "Comma (1,5)",
    "dmy": "Day first",
    "mdy": "Month first",
    **{name: name.upper() for name in ("aic", "bic")},
    **{name: f"Robust ({name.upper()})" for name in ("hc0", "hc1", "hc2", "hc3")},
}
_UNSET = dict.fromkeys(("se", "imputations", "penalty", "mix", "criterion", "lone_clusters"), "automatic")
_BLANKS = {"\t": "tab", " ": "space"}
SECTION_TITLES = {each.name: (each.title, each.about) for each in REGISTRY if each.title}
# The values that a picker offers for an option that is a number. The first is the default.
PRESETS = {
    "imputations": {"": "Automatic", **{each: each for each in ("20", "50", "100", "200")}},
    "penalty": {"": "Predicts best", "1se": "Simpler (1 SE rule)"},
    "mix": {"": "50%", **{f"{each / 100}": f"{each}%" for each in (10, 25, 75, 90)}},
    "scale_minimum": {"": "80%", "1": "All", "0.75": "75%", "0.66": "Two thirds", "0.5": "Half", "0.001": "Any one"},
}
EXAMPLES = {
    "where": "None: all cases",
    "bootstrap": "None",
    "test": "Equation",
    "exclude_row": "Row number",
    "reliability": "0 to 1",
    "population_sd": "SD",
}
# Where the declared help would only repeat the title.
_HELP = {
    "missing": "Listwise drops each case that lacks a value. To keep those cases, multiple imputation is safest.",
    "criterion": "What a search goes by. Automatic is the p value for stepping, and BIC for best subsets.",
    "at": "Where to show a variable's slopes or means, in its own units: 25, 35. Or type percentiles.",
    "margins": "Balanced weighs all levels equally, and Observed as the cases have them. Automatic is Balanced, or "
    "Observed with sampling weights.",
    "reliability": "Also show the model corrected for this variable's measurement error. For a scale, you can type "
    "alpha or omega.",
    "id": "A variable that tells who is who, such as a participant number.",
    "imputations": "Automatic is the percentage of incomplete cases, and at least 20.",
    "auxiliary": "Variables outside the model that predict the missing values, or who lacks them.",
    "imputed": "Only for a file that already holds imputations, one under another.",
    "cluster": "Schools, clinics or a survey's primary units, within which cases are alike.",
    "strata": "Keep the file whole, and choose a subpopulation with the filter.",
    "scale_minimum": "For a case to get a score. It holds for all scales.",
    "se": "Automatic is classical, or HC1 with sampling weights. HC3 allows for unequal spread.",
    "bootstrap": "How many resamples for bootstrap (BCa) intervals. 5000 is a good choice.",
}
GROUP_TITLES = {
    "Model": "More terms",
    "Selection": "Stepwise and subsets",
    "Sample": "Filter and split",
    "Missing": "Missing data and imputation",
    "Survey": "Weights, clusters and surveys",
    "Inference": "Standard errors, bootstrap and tests",
}
READING_GROUP = "Reading the file"
# Where the form groups options otherwise than the command line does, and in what order.
_GROUPS = {
    "Missing": ("missing", "imputations", "auxiliary", "require", "imputed"),
    "Survey": ("sampling_weights", "cluster", "strata", "lone_clusters", "frequency", "weights", "unweighted"),
    READING_GROUP: ("matrix",),
}
_GROUP_OF = {option: group for group, options in _GROUPS.items() for option in options}
# These have controls of their own. The app has no scheduler: its data never leave this computer.
_OWN_CONTROLS = {
    "then", "method", "categorical", "numeric", "ordinal", "reference", "center", "missing_code", "show", "predict",
    "predict_reading", "scheduler", "focus", "mediator", "focus_coding", "penalty", "mix", "compare",
}  # fmt: skip
_ON_DATA_TAB = ("categorical", "numeric", "ordinal", "missing_code", *PREPARING)


def title(option: str) -> str:
    return _TITLES.get(option) or _DOWNLOADS.get(option) or option.replace("_", " ").capitalize()


def has_control(option: str) -> bool:
    return option in (*OPTIONS, *_DOWNLOADS) and option != "scheduler"


def help_on(option: str) -> str:
    return _HELP.get(option, OPTIONS[option].help)


def choice_title(choice: str) -> str:
    return SECTION_TITLES[choice][0] if choice in SECTION_TITLES else _CHOICES.get(choice, choice.capitalize())


def value_title(option: str, value: object) -> str:
    if isinstance(value, tuple) and option == "predict_reading":
        name = value[0].replace("-", "_")
        return f"{title(name).lower()} {value_title(name, value[1])}"
    if isinstance(value, tuple):
        return "=".join(value_title(option, each) for each in value)
    if option in ("show", "method") or (option in OPTIONS and OPTIONS[option].choices):
        return choice_title(str(value))
    return format_number(value, "text") if isinstance(value, float) else _BLANKS.get(str(value), str(value))


def setting_title(option: str, value: object) -> str:
    if value is True:
        return title(option)
    if value is None or value is False or value == ():
        return f"{title(option)}: {_UNSET.get(option, 'off' if value is False else 'none')}"
    values = value if isinstance(value, tuple) else (value,)
    if option == "levels" and len(orders := {each[1] for each in values}) == 1:  # once, however many columns share it
        return f"Order {listing((each[0] for each in values), most=4)}: {orders.pop().replace(',', ', ')}"
    return f"{title(option)}: {listing(value_title(option, each) for each in values)}"


def group_of(option: str) -> str:
    return _GROUP_OF.get(option, OPTIONS[option].group)


def plain_options(group: str) -> list[str]:
    """Those whose controls are made from their declaration alone, as a new option's will be."""
    declared = (name for name in OPTIONS if name not in _GROUP_OF and group_of(name) == group)
    return [name for name in (*declared, *_GROUPS.get(group, ())) if name not in _OWN_CONTROLS]


def tab_of(option: str) -> str:
    on_data = option in _ON_DATA_TAB or (option in OPTIONS and group_of(option) == READING_GROUP)
    return "data" if on_data else "analysis"
