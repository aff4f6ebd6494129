"""From a data file to a multiple regression that you can defend and publish."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from betaweight.version import VERSION

if TYPE_CHECKING:
    from betaweight.analysis.power import power
    from betaweight.api import compare, describe, load, read, regress, regress_by, run
    from betaweight.errors import IncompleteRun, InputError
    from betaweight.result import Result, Results
    from betaweight.spec import Spec

__version__ = VERSION
__all__ = [
    "IncompleteRun",
    "InputError",
    "Result",
    "Results",
    "Spec",
    "compare",
    "describe",
    "load",
    "power",
    "read",
    "regress",
    "regress_by",
    "run",
]

# Imported on first use, so that each command loads only what it needs.
_HOMES = {
    "IncompleteRun": "errors",
    "InputError": "errors",
    "Spec": "spec",
    "Result": "result",
    "Results": "result",
    "power": "analysis.power",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'betaweight' has no attribute '{name}'")
    globals()[name] = getattr(import_module(f"betaweight.{_HOMES.get(name, 'api')}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
