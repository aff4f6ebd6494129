"""Each option, declared once. The command line, the app's form and the saved file are made from these."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from betaweight.data.source import ReadOptions
from betaweight.sections import SECTIONS
from betaweight.spec.kinds import Option, as_number, declared

STEPPING = ("forward", "backward", "stepwise")
SEARCHES = (*STEPPING, "subsets")
SHRINKAGE = ("ridge", "lasso", "elastic-net")
METHODS = ("enter", *SEARCHES, "remove", *SHRINKAGE)
DEFAULT_SEED = 20_240_101
_BRINGS = {"at": "effects", "adjust": "effects", "margins": "effects", "ss_type": "terms"}  # an option's section


# fmt: off
@dataclass(frozen=True)
class Options:
    """The fields of `Spec`, and what follows from them."""

    formula: str

    compute: tuple[tuple[str, str], ...] = declared(
        "Variables", "pairs", "NAME=EXPR", 'A new variable: "bmi = weight / height^2".')
    scale: tuple[tuple[str, str], ...] = declared(
        "Variables", "pairs", "NAME=ITEMS", 'The mean of items. A minus reverses one: "hope = q1, -q2, q3 to q8".')
    scale_minimum: float = declared(
        "Variables", "number", "SHARE", "The share of a scale's items that a case must answer.", 0.8)
    scale_range: tuple[tuple[str, str], ...] = declared(
        "Variables", "pairs", "NAME=LOW,HIGH",
        "The lowest and highest answer that a scale allows. Default: from its items' levels, labels or answers.")
    levels: tuple[tuple[str, str], ...] = declared(
        "Variables", "pairs", "NAME=LIST", 'The order of categories, which count 1, 2, 3: "q*=Never,Sometimes,Often".')
    label: tuple[tuple[str, str], ...] = declared(
        "Variables", "pairs", "NAME=TEXT", "What tables, plots and sentences call a variable.")
    unit: tuple[tuple[str, str], ...] = declared(
        "Variables", "pairs", "NAME=TEXT", "What a variable is measured in, such as years or mmHg.")

    then: tuple[str, ...] = declared(
        "Model", "list", "TERMS", "A further block of terms (hierarchical regression).")
    compare: tuple[str, ...] = declared(
        "Model", "list", "FORMULA", "A further model, to set beside the first. The formula alone will do.")
    focus: str | None = declared(
        "Model", "text", "NAME", "The predictor that the study is about. The others are covariates.")
    mediator: tuple[str, ...] = declared(
        "Model", "list", "NAME", 'A variable through which the focus acts. Or its equation: "sleep ~ optimism*sex".')
    focus_coding: str | None = declared(
        "Model", "text", "KIND", "In mediation, compare the focus's levels in this way, and not with the reference.",
        choices=("sequential", "helmert", "effect"))
    categorical: tuple[str, ...] = declared(
        "Model", "list", "NAME", "Treat this variable as categories.")
    numeric: tuple[str, ...] = declared(
        "Model", "list", "NAME", "Treat this labelled variable as a number, with one slope.")
    reference: tuple[tuple[str, str], ...] = declared(
        "Model", "pairs", "NAME=LEVEL", "The level that the others are compared with. Default: the first.")
    center: bool = declared(
        "Model", "flag", "", "Centre the predictors before products and powers are formed.")
    ordinal: tuple[str, ...] = declared(
        "Model", "list", "NAME", "Treat this variable as a number. Centring then uses its median.")
    no_intercept: bool = declared(
        "Model", "flag", "", "Regression through the origin.")

    method: str = declared(
        "Selection", "text", "METHOD",
        "How the last block enters: enter, forward, backward, stepwise, subsets, remove, ridge, lasso or "
        "elastic-net. Give one for each block with commas.", "enter")
    criterion: str | None = declared(
        "Selection", "text", "NAME", "What a search goes by. Default: p for stepping, bic for subsets.",
        choices=("p", "aic", "bic", "cp", "adj-r2"))
    p_enter: float = declared(
        "Selection", "number", "P", "A term enters when its p is below this.", 0.05)
    p_remove: float = declared(
        "Selection", "number", "P", "A term leaves when its p is above this.", 0.10)
    f_enter: float | None = declared(
        "Selection", "number", "F", "Step by F in place of p: a term enters when its F is above this.")
    f_remove: float | None = declared(
        "Selection", "number", "F", "Step by F in place of p: a term leaves when its F is below this.")
    max_steps: int | None = declared(
        "Selection", "integer", "N", "Stop stepping after this many steps.")
    tolerance: float | None = declared(
        "Selection", "number", "T",
        "Keep out terms that would bring a tolerance under this, in entered blocks too, as SPSS does. "
        "Default: .0001 when stepping by p, else none.")
    penalty: str | None = declared(
        "Selection", "text", "LAMBDA",
        "The penalty of ridge, lasso or elastic net: a number, or min or 1se to choose it by cross-validation. "
        "Default: min.")
    mix: float | None = declared(
        "Selection", "number", "ALPHA", "The elastic net's share of lasso, between 0 and 1. Default: 0.5.")
    reconsider: bool = declared(
        "Selection", "flag", "", "Let stepping remove a term of an earlier block that its own block names again.")

    where: str | None = declared(
        "Sample", "text", "EXPR", 'Keep these cases: age >= 18 and site != "North".')
    exclude_row: tuple[int, ...] = declared(
        "Sample", "integers", "ROW", "Leave out this row of the data, counted from 1.")
    exclude_id: tuple[str, ...] = declared(
        "Sample", "list", "VALUE", "Leave out the case with this label.")
    by: tuple[str, ...] = declared(
        "Sample", "list", "NAME", "One analysis for each group.")
    id: str | None = declared(
        "Sample", "text", "NAME", "The column that labels cases.")
    weights: str | None = declared(
        "Sample", "text", "NAME", "Weighted least squares: each case's precision.")
    frequency: str | None = declared(
        "Sample", "text", "NAME", "How many cases each row stands for (SPSS's WEIGHT BY).")
    sampling_weights: str | None = declared(
        "Sample", "text", "NAME", "Survey weights. They bring robust standard errors.")
    unweighted: bool = declared(
        "Sample", "flag", "", "Ignore the weight that is switched on in an SPSS file.")
    missing: str = declared(
        "Sample", "text", "RULE", "How missing values are handled.", "listwise",
        ("listwise", "pairwise", "mean", "impute"))
    imputations: int | None = declared(
        "Sample", "integer", "M",
        "How many imputations to make. Default: the percentage of incomplete cases, and at least 20.")
    auxiliary: tuple[str, ...] = declared(
        "Sample", "list", "NAME", "A variable that helps to impute, and stays out of the model.")
    imputed: str | None = declared(
        "Sample", "text", "NAME",
        "The column that numbers the stacked imputations in the file, with 0 for the original cases.")
    require: tuple[str, ...] = declared(
        "Sample", "list", "NAME", "Leave out the cases that lack this variable, as if it were in the model.")
    missing_code: tuple[tuple[str, str], ...] = declared(
        "Sample", "pairs", "NAME=VALUE", "A value that stands for missing: income=999, or *=999 for all variables.")
    matrix: bool = declared(
        "Sample", "flag", "", "The data are a table of correlations, with rows mean, sd and n.")

    se: str | None = declared(
        "Inference", "text", "KIND", "Standard errors. Default: classical, or hc1 with sampling weights. "
        "cr2 is for few clusters.",
        choices=("classical", "hc0", "hc1", "hc2", "hc3", "cr2"))
    cluster: str | None = declared(
        "Inference", "text", "NAME", "Standard errors that allow for cases being alike within these clusters.")
    strata: str | None = declared(
        "Inference", "text", "NAME", "The strata of a survey. Any clusters lie within them.")
    lone_clusters: str | None = declared(
        "Inference", "text", "RULE",
        "For a stratum with one cluster: set it against the grand mean, or take it as certain to be drawn.",
        choices=("center", "certain"))
    bootstrap: int | None = declared(
        "Inference", "integer", "N", "Bootstrap (BCa) intervals from this many resamples.")
    percentile: bool = declared(
        "Inference", "flag", "", "Plain percentile intervals from the bootstrap, in place of BCa ones.")
    seed: int = declared(
        "Inference", "integer", "N", "The seed for resampling and imputation.", DEFAULT_SEED)
    level: float = declared(
        "Inference", "number", "LEVEL", "The confidence level. Tests are judged at 1 minus this.", 0.95)
    test: tuple[str, ...] = declared(
        "Inference", "list", "HYPOTHESIS", 'Test coefficients: "a = b". Commas join several into one test.')
    at: tuple[tuple[str, str], ...] = declared(
        "Inference", "pairs", "NAME=VALUES",
        "Where to probe a variable, in its own units: age=25,35, or age=percentiles.")
    ss_type: int = declared(
        "Inference", "integer", "TYPE", "The sums of squares of the term tests: 1, 2 or 3.", 2)
    adjust: str = declared(
        "Inference", "text", "METHOD", "How comparisons of groups allow for their number.", "holm",
        ("holm", "tukey", "bonferroni", "sidak", "dunnett", "none"))
    margins: str | None = declared(
        "Inference", "text", "KIND",
        "Whether adjusted means weigh levels equally or average over the cases. "
        "Default: balanced, or observed with sampling weights.", choices=("balanced", "observed"))
    reliability: tuple[tuple[str, float | str], ...] = declared(
        "Inference", "number pairs", "NAME=R",
        "Also show the model corrected for this variable's measurement error. For a scale, R may be alpha or omega.",
        words=("alpha", "omega"))
    population_sd: tuple[tuple[str, float], ...] = declared(
        "Inference", "number pairs", "NAME=SD", "Also show the model corrected for this variable's restricted range.")

    predict: str | None = declared(
        "Output", "text", "FILE", "Predict for the new cases in this file.")
    predict_reading: tuple[tuple[str, str], ...] = declared(
        "Output", "pairs", "OPTION=VALUE", "How the new cases are read, where that differs from the data: sheet=2.")
    show: tuple[str, ...] = declared(
        "Output", "list", "LIST",
        f"Sections to show, with commas: {', '.join(SECTIONS)}; or all. "
        "With details, the terminal also has the variables, ANOVA, VIFs, equation and notes. "
        "The checks are always run, unless none drops them.")
    report: str = declared(
        "Output", "text", "KIND",
        "What a report file holds: the warnings, the paper and a supplement, or the paper alone.", "full",
        ("full", "paper"))

    sheet: str | None = declared(
        "Reading the file", "text", "NAME", "The sheet of a workbook, by name or number.")
    header_row: int | None = declared(
        "Reading the file", "integer", "LINE", "The line that holds the column names, counted from 1.")
    separator: str | None = declared(
        "Reading the file", "text", "CHAR", "The character between values, or tab or space.")
    decimal: str | None = declared(
        "Reading the file", "text", "CHAR", "The decimal mark.", choices=(".", ","))
    encoding: str | None = declared(
        "Reading the file", "text", "NAME", "The text encoding, such as utf-8 or cp1252.")
    date_order: str | None = declared(
        "Reading the file", "text", "ORDER", "Whether 01/02/2024 has the day or the month first.",
        choices=("dmy", "mdy"))
    scheduler: str | None = declared(
        "Reading the file", "text", "ADDRESS", "Run the passes over Parquet files on this Dask cluster.")
    # fmt: on

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults. `Spec(formula, **changed)` is this Spec again."""
        return {name: getattr(self, name) for name, default in DEFAULTS.items() if getattr(self, name) != default}

    def has(self, option: str) -> bool:
        """Whether it was given a value other than its default. A property, such as `penalised`, counts if true."""
        return bool(getattr(self, option) != DEFAULTS.get(option, False))

    @property
    def prepares(self) -> bool:
        """Whether it defines, orders or names any variable."""
        return bool(self.compute or self.scale or self.levels or self.label or self.unit)

    @property
    def methods(self) -> tuple[str, ...]:
        """The method of each block."""
        given = tuple(self.method.split(","))
        return ("enter",) * (1 + len(self.then) - len(given)) + given

    @property
    def searches(self) -> bool:
        return any(method in SEARCHES for method in self.methods)

    @property
    def steps(self) -> bool:
        return any(method in STEPPING for method in self.methods)

    @property
    def penalised(self) -> bool:
        return self.methods[-1] in SHRINKAGE

    @property
    def lasso_share(self) -> float:
        return {"ridge": 0.0, "lasso": 1.0}.get(self.methods[-1], self.mix or 0.5)

    @property
    def fixed_penalty(self) -> float | None:
        """None if cross-validation chooses it, and NaN if it is not a number."""
        try:
            return None if self.penalty in (None, "min", "1se") else as_number(self.penalty)
        except ValueError:
            return math.nan

    @property
    def f_limits(self) -> tuple[float, float] | None:
        """F to enter and to remove, if stepping goes by F. The one not given takes SPSS's default."""
        return (self.f_enter or 3.84, self.f_remove or 2.71) if self.f_enter or self.f_remove else None

    def criterion_of(self, method: str) -> str:
        return self.criterion or ("bic" if method == "subsets" else "p")

    @property
    def se_kind(self) -> str:
        """classical, hc0 to hc3, cluster, cr2 or survey."""
        if self.strata or self.cluster:
            return "survey" if self.strata else self.se or "cluster"
        return self.se or ("hc1" if self.sampling_weights else "classical")

    @property
    def alpha(self) -> float:
        return round(1 - self.level, 15)

    @property
    def sections(self) -> tuple[str, ...]:
        """The optional sections asked for by name or by an option, and the checks unless `none` drops them."""
        if "all" in self.show:
            return SECTIONS
        shown = {*self.show, *(name for option, name in _BRINGS.items() if self.has(option))}
        return tuple(name for name in SECTIONS if name in shown or (name == "checks" and "none" not in shown))

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(**{name: getattr(self, name) for name in READING})


OPTIONS: Mapping[str, Option] = {each.name: each.metadata["option"] for each in fields(Options) if each.metadata}
READING = tuple(each.name for each in fields(ReadOptions) if each.name in OPTIONS)  # they settle how a file is read
PREPARING = tuple(name for name, option in OPTIONS.items() if option.group == "Variables")
DEFAULTS = {each.name: each.default for each in fields(Options) if each.metadata}
