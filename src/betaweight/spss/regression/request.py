"""What one REGRESSION command asks for."""

from dataclasses import dataclass, field

from betaweight.spss.tokens import Token
from betaweight.spss.workspace import Column

CRITERIA = {"PIN": 0.05, "POUT": 0.10, "FIN": 3.84, "FOUT": 2.71, "TOLERANCE": 0.0001, "CIN": 95.0}

Plotted = Column | str  # a variable, or the keyword of a case statistic


@dataclass
class Block:
    method: str
    token: Token
    columns: list[Column] | None  # None for all the variables but the outcomes
    subsets: list[list[Column]] = field(default_factory=list)  # of TEST


@dataclass
class Equation:
    outcomes: list[Column] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)


@dataclass
class Casewise:
    limit: float | None  # None lists every case
    judged: str
    shown: list[str]


@dataclass
class Request:
    line: int
    variables: list[Column] = field(default_factory=list)
    equations: list[Equation] = field(default_factory=lambda: [Equation()])
    statistics: set[str] = field(default_factory=set)
    level: float | None = None
    criteria: dict[str, float] = field(default_factory=dict)
    by_f: bool = False
    origin: bool = False
    weights: Column | None = None
    select: tuple[Column, str, float | str] | None = None
    missing: str = "listwise"
    include_user_missing: bool = False
    descriptives: set[str] = field(default_factory=set)
    residuals: dict[str, list[str]] = field(default_factory=dict)  # each keyword, with its case statistics
    id: Column | None = None
    casewise: Casewise | None = None
    scatterplots: list[tuple[Plotted, Plotted]] = field(default_factory=list)
    partial_plots: tuple[Column, ...] | None = None  # empty for all
    save: dict[str, str | None] = field(default_factory=dict)  # each keyword, with the name that was typed
    outfiles: list[tuple[str, str]] = field(default_factory=list)  # COVB or CORB, and where

    def criterion(self, name: str) -> float:
        return self.criteria.get(name, CRITERIA[name])

    @property
    def columns(self) -> list[Column | None]:
        plotted = (each for pair in self.scatterplots for each in pair if isinstance(each, Column))
        return [*self.variables, *plotted, self.weights, self.id, self.select[0] if self.select else None]

    @property
    def has_plots(self) -> bool:
        of_residuals = self.residuals.keys() & {"HISTOGRAM", "NORMPROB"}
        return bool(of_residuals or self.scatterplots) or self.partial_plots is not None

    @property
    def examines_cases(self) -> bool:
        return bool(self.residuals or self.casewise or self.save) or self.has_plots
