"""The sections that an analysis can have, in a report's order. It imports nothing, so `Spec` can list them.

A section is a module of `analysis` and one of `report.tables`. Each holds the section's name in capitals: there a
`Section`, and here its `Entry`s. They are imported when the section is first wanted.
"""

from typing import NamedTuple


class Listing(NamedTuple):
    """One with a `title` can be asked for by name. The others come with any of their `options`, or always."""

    name: str
    module: str
    tables: str
    title: str = ""
    about: str = ""
    options: tuple[str, ...] = ()


# fmt: off
REGISTRY = (
    Listing("focus", "effects.focus", "focus", options=("focus",)),
    Listing("ratios", "effects.logs", "focus"),
    Listing("attrition", "descriptives.variables", "sample"),
    Listing("computed", "descriptives.scales", "scales", options=("compute",)),
    Listing("characteristics", "descriptives.characteristics", "characteristics", "Characteristics", "Table 1"),
    Listing("scales", "descriptives.scales", "scales", options=("scale",)),
    Listing("imputation", "imputation.section", "imputation"),
    Listing("descriptives", "descriptives.variables", "variables", "Descriptives", "Means, SDs and correlations"),
    Listing("shrinkage", "model.shrinkage", "shrinkage", options=("penalised",)),
    Listing("mediation", "mediation.section", "mediation", options=("mediator",)),
    Listing("terms", "model.details", "coefficients", "Term tests", "One F test for each predictor, factors whole"),
    Listing("covariance", "model.details", "coefficients", "Covariance", "Of the coefficients"),
    Listing("excluded", "model.details", "selection", "Excluded terms", "What each would add"),
    Listing("curves", "model.curves", "curves"),
    Listing("versus", "comparing.versus", "sides"),
    Listing("tests", "model.hypotheses", "inference", options=("test",)),
    Listing("bootstrap", "stability.bootstrap", "inference", options=("bootstrap",)),
    Listing("corrected", "model.corrections", "inference", options=("reliability", "population_sd")),
    Listing("predictions", "prediction.sections", "predictions", options=("predict",)),
    Listing("accuracy", "prediction.sections", "predictions", options=("predict",)),
    Listing("text", "model.details", "summary", "Written results", "An APA results section to paste into a paper"),
    Listing("importance", "importance.shares", "importance", "Importance", "Each predictor's share of R²"),
    Listing("patterns", "importance.surprises", "importance", "Patterns", "Suppression and redundancy"),
    Listing("effects", "effects.section", "effects", "Effects", "Group means, simple slopes, interaction plots"),
    Listing("steps", "model.search", "selection", options=("method",)),
    Listing("subsets", "model.search", "selection", options=("method",)),
    Listing("checks", "diagnostics.judgements", "diagnostics", "Assumption checks", "Residual tests, plots, outliers"),
    Listing("cases", "diagnostics.judgements", "diagnostics", "Case statistics", "Residuals, leverage and influence"),
    Listing("collinearity", "diagnostics.collinearity", "diagnostics", "Collinearity", "Condition indices"),
    Listing("validation", "stability.validation", "stability", "Validation", "How well it would predict new cases"),
    Listing("robustness", "stability.robustness", "stability", "Robustness", "The same model by other methods"),
    Listing("sensitivity", "stability.fragility", "sensitivity", "Sensitivity", "To confounders, and to a few cases"),
)
# fmt: on

SECTIONS = tuple(each.name for each in REGISTRY if each.title)
