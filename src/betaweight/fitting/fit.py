"""`Fit`: all that tables, plots and sentences may ask of a model, whatever estimated it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field, fields
from enum import Enum, auto

import numpy as np

from betaweight.caching import cached_property
from betaweight.core.arrays import Array, defined
from betaweight.core.linear.inference import Estimates, FTest, Inference
from betaweight.design.formula import Formula
from betaweight.errors import Unavailable
from betaweight.fitting.analysed import NO_CASES, NO_WHOLE_CASES, AnalysedData
from betaweight.frozen import frozen
from betaweight.wording.messages import Words


class Capability(Enum):
    CASES = auto()  # rows to pass over, which a table of correlations lacks
    WHOLE_CASES = auto()  # and the model is that of those rows, which under pairwise deletion it is not
    TESTS = auto()  # standard errors, intervals and p values
    SUMS_OF_SQUARES = auto()  # it is one least-squares solution
    DIAGNOSTICS = auto()  # it is least squares, or pools such fits, so its residuals and overlap can be judged


@frozen
class FitStatistics:
    r: float
    r2: float
    adj_r2: float
    see: float
    f: float | None
    df1: int
    df2: float  # of the F test: with clusters, their number less one
    p: float | None
    ss_regression: float
    ss_residual: float
    ss_total: float
    df_residual: float
    aic: float | None
    bic: float | None
    cp: float | None
    f2: float | None
    # It takes longer than all the rest of a small fit, and SPSS's tables and those of groups do not show it.
    find_interval: Callable[[], Sequence[float]] | None = field(default=None, repr=False, compare=False)

    @cached_property
    def _interval(self) -> list[float | None]:
        return list(map(defined, self.find_interval())) if self.find_interval else [None, None]

    @property
    def r2_ci_low(self) -> float | None:
        return self._interval[0]

    @property
    def r2_ci_high(self) -> float | None:
        return self._interval[1]

    def to_dict(self) -> dict[str, float | None]:
        names = (*(each.name for each in fields(self) if each.repr), "r2_ci_low", "r2_ci_high")
        return {name: getattr(self, name) for name in names}


@frozen
class Change:
    r2: float
    f: float | None
    df1: int
    df2: float
    p: float | None


@frozen
class EffectSizes:
    """Of each estimated coefficient, and NaN for the intercept. They are classical, whatever the standard errors."""

    beta: Array
    r: Array
    partial: Array
    part: Array
    tolerance: Array
    vif: Array
    b_unadjusted: Array


class Fit(ABC):
    """One set of terms, estimated. Terms go by their places in the formula, and columns by theirs in the design."""

    def __init__(self, data: AnalysedData, terms: tuple[int, ...], se_kind: str | None = None) -> None:
        self.data, self.design, self.spec, self.terms = data, data.design, data.spec, terms
        self.se_kind = se_kind or data.spec.se_kind

    # What it can do

    def lacks(self, capability: Capability) -> Words | None:
        """Why it does not have this, as a sentence that starts "It needs"; or None if it does."""
        if capability in (Capability.CASES, Capability.WHOLE_CASES) and not self.data.passes:
            return NO_CASES
        return NO_WHOLE_CASES if capability is Capability.WHOLE_CASES and self.data.pairs else None

    def has(self, capability: Capability) -> bool:
        return self.lacks(capability) is None

    def need(self, *capabilities: Capability) -> None:
        for reason in filter(None, map(self.lacks, capabilities)):
            raise Unavailable(reason)

    @property
    def examined(self) -> "Fit":
        """The fit whose residuals the checks and plots show. One that pools several gives one of them."""
        return self

    @abstractmethod
    def refit(self, terms: tuple[int, ...]) -> "Fit":
        """The same estimator and cases, with these terms in this order."""

    def equation(self, formula: Formula) -> "Fit":
        """The same estimator, cases and coding, for another equation over their variables."""
        raise Unavailable("It needs further equations, which this estimator cannot fit.")

    # The columns

    @cached_property
    def columns(self) -> list[int]:
        """Those of its terms, aliased ones too, without the constant."""
        return self.design.columns_in(self.terms)

    @property
    @abstractmethod
    def estimated(self) -> list[int]:
        """The columns that have a coefficient. The constant, if there is one, is the first."""

    @property
    @abstractmethod
    def aliased(self) -> Mapping[int, Mapping[int, float]]:
        """Each column that has none, as a weighted sum of those that do."""

    @cached_property
    def position(self) -> dict[int, int]:
        return {column: place for place, column in enumerate(self.estimated)}

    @property
    def names(self) -> list[str]:
        return [self.design.names[column] for column in self.estimated]

    @property
    def intercept(self) -> bool:
        return self.design.formula.intercept

    @property
    def slopes(self) -> list[int]:
        """The estimated columns but for the constant."""
        return self.estimated[self.intercept :]

    def kept(self, term: int) -> list[int]:
        """The estimated columns of a term."""
        return [column for column in self.design.groups[term] if column in self.position]

    # Estimates and tests

    @property
    @abstractmethod
    def perfect(self) -> bool:
        """Whether no error is left, and so nothing to test against."""

    @property
    @abstractmethod
    def inference(self) -> Inference: ...

    @property
    @abstractmethod
    def coefficients(self) -> Estimates:
        """Of the estimated columns."""

    @property
    @abstractmethod
    def effect_sizes(self) -> EffectSizes: ...

    @property
    @abstractmethod
    def statistics(self) -> FitStatistics: ...

    @abstractmethod
    def change_from(self, before: "Fit") -> Change:
        """From a `refit` whose terms are among these, or that has these and more."""

    @abstractmethod
    def inflation(self, columns: Sequence[int]) -> float:
        """Fox and Monette's generalized VIF of these estimated columns."""

    def contrast(self, weights: Array) -> Estimates:
        """Sums of coefficients. Each row has a weight on every column of the design."""
        return self.inference.estimates(weights, self.spec.level)

    def joint_test(self, weights: Array, values: Array | None = None) -> FTest:
        """That these independent sums of coefficients have these values, by default zero."""
        return self.inference.test_values(weights, np.zeros(len(weights)) if values is None else values)

    @cached_property
    def model_test(self) -> FTest:
        return self.inference.test_zero(self.slopes)[1]

    def selector(self, columns: Iterable[int]) -> Array:
        """Weights that pick each of these coefficients."""
        return np.equal.outer(list(columns), range(len(self.design.names))).astype(float)


def whole(df: float) -> float:
    """An int where it is one, as degrees of freedom are unless frequencies are fractions."""
    return int(df) if df % 1 == 0 else df
