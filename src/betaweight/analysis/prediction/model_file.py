"""The model file: JSON with the equation for people to read, and the `Score` that predicts.

The fields of the classes that a Score holds, and their defaults, are the format. To change one, raise FORMAT and
migrate. Reading builds only those classes, from plain values.
"""

import hashlib
import json
import math
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from cattrs import Converter, override
from cattrs.cols import namedtuple_dict_structure_factory, namedtuple_dict_unstructure_factory
from cattrs.gen import make_dict_unstructure_fn
from cattrs.preconf.json import make_converter

from betaweight import limits
from betaweight.analysis.prediction.score import Score, score_of
from betaweight.analysis.prediction.withholding import for_sharing
from betaweight.core.arrays import Array, defined
from betaweight.core.imputation.pooling import PooledCovariance
from betaweight.core.linear.equation import Equation
from betaweight.core.linear.inference import Covariance, Hotelling, Inference
from betaweight.core.linear.solve import Solution
from betaweight.design.encodings import Encoding, FactorEncoding, NumberEncoding, SplineEncoding
from betaweight.design.formula import Formula, Term
from betaweight.errors import InputError
from betaweight.expressions.tree import Node
from betaweight.files import cannot_read, replacing
from betaweight.fitting.fit import Capability, Fit
from betaweight.frozen import frozen
from betaweight.version import VERSION
from betaweight.wording.messages import named

FORMAT = 1
_KIND = "betaweight model"
_KINDS: dict[Any, dict[str, type]] = {
    Encoding: {"number": NumberEncoding, "spline": SplineEncoding, "factor": FactorEncoding},
    Inference: {"covariance": Covariance, "survey": Hotelling, "equation": Equation, "pooled": PooledCovariance},
}
_LIST_OF_VALUES = re.compile(r'\[(?:\n +(?:[-+.\w]+|"[^\n]*"),?)+\n +\]')


@frozen
class Stored:
    outcome: str
    label: str  # of the outcome
    n: float
    coefficients: Mapping[str, float | None]  # None where one is aliased
    covariance: Array | None  # of those that are not, in their order
    score: Score


def write_model(fit: Fit, label: str, path: str | Path, inputs: Iterable[Path]) -> None:
    content = _converter().unstructure(_stored(fit, label))
    record = {"kind": _KIND, "format": FORMAT, "betaweight": VERSION, **content, "checksum": _checksum(content)}
    text = json.dumps(record, indent=1, ensure_ascii=False, allow_nan=False)
    text = _LIST_OF_VALUES.sub(lambda found: re.sub(r"\n +", " ", found[0]), text) + "\n"
    if len(data := text.encode()) > limits.MODEL_BYTES:
        raise InputError(f"The model's file would be over {limits.MODEL_BYTES // 10**6} MB. Use fewer columns.")
    with replacing(path, inputs) as file:
        file.write_bytes(data)


def _stored(fit: Fit, label: str) -> Stored:
    score = for_sharing(score_of(fit), fit)
    b = dict(zip(fit.estimated, fit.coefficients.b, strict=True))
    shown = [0, *fit.columns] if fit.intercept else fit.columns
    coefficients = {fit.design.names[column]: defined(b.get(column, math.nan)) for column in shown}
    roots = fit.inference.covariances(fit.selector(fit.estimated))[1] if fit.has(Capability.TESTS) else None
    covariance = None if roots is None else roots @ roots.T
    return Stored(fit.design.outcome_name, label, fit.data.sample.n, coefficients, covariance, score)


def read_model(path: Path) -> Stored:
    record = _record(path)
    version = record.pop("format", None)
    if isinstance(version, int) and version > FORMAT:
        raise InputError(f"{path.name} has model format {version}, from a later betaweight. Upgrade to open it.")
    content = {key: value for key, value in record.items() if key not in ("kind", "betaweight", "checksum")}
    if version != FORMAT or record.get("checksum") != _checksum(content):
        raise _damaged(path, "it has been changed since it was saved")
    try:
        stored = _converter().structure(content, Stored)
        _try_out(stored.score)
    except Exception as error:  # whatever is wrong with its parts, the remedy is the same
        raise _damaged(path, "its parts do not fit together") from error
    return stored


def _record(path: Path) -> dict[str, Any]:
    how = "Fit a model, and write one with " + named("save_model") + "."
    try:
        if not path.is_file():
            raise InputError(f"There is no model file at {path}. " + how)
        if path.suffix.lower() != ".json" or path.stat().st_size > limits.MODEL_BYTES:
            most = limits.MODEL_BYTES // 10**6
            raise InputError(f"{path.name} is not a model file, which ends in .json and has at most {most} MB. " + how)
        record = json.loads(path.read_bytes())
    except OSError as error:
        raise cannot_read(path, error) from None
    except (ValueError, RecursionError):
        raise _damaged(path, "it is not whole JSON") from None
    if not isinstance(record, dict) or record.get("kind") != _KIND:
        raise InputError(f"{path.name} is not a model file. " + how)
    return record


def _damaged(path: Path, how: str) -> InputError:
    return InputError(f"The model file {path.name} is damaged: {how}. Get another copy, or save the model again.")


def _try_out(score: Score) -> None:
    if any(not 0 < power <= limits.POWER for term in score.design.formula.terms for _, power in term.parts):
        raise ValueError("a power is out of range")
    score.inference.predictions(np.ones((1, score.design.outcome + 1)), score.level)


def _checksum(content: Mapping[str, Any]) -> str:
    """Of the values, so that it survives another layout or other line ends, or a tool that writes 2.0 as 2."""
    values = json.loads(json.dumps(content), parse_int=float)
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]


@cache
def _converter() -> Converter:
    converter = make_converter(omit_if_default=True, unstruct_collection_overrides={frozenset: sorted})
    converter.register_unstructure_hook(float, _number)
    converter.register_unstructure_hook_func(lambda kind: kind == Array, _nested_lists)
    converter.register_structure_hook_func(lambda kind: kind == Array, lambda lists, _: _array(lists))
    converter.register_unstructure_hook(Term, namedtuple_dict_unstructure_factory(Term, converter))
    converter.register_structure_hook(Term, namedtuple_dict_structure_factory(Term, converter))
    # Only residuals need the extra digits.
    converter.register_unstructure_hook(
        Solution, make_dict_unstructure_fn(Solution, converter, precise=override(unstruct_hook=lambda _: None))
    )
    for kind in _KINDS[Inference].values():  # an array cannot be compared with a default
        converter.register_unstructure_hook(
            kind, make_dict_unstructure_fn(kind, converter, _cattrs_omit_if_default=False)
        )
    for name, meant in (("Node", Node), ("Formula", Formula)):  # each holds its own kind, named in quotes
        _register_alias(converter, name, meant)
    for base, kinds in _KINDS.items():
        _register_kinds(converter, base, kinds)
    return converter


def _register_alias(converter: Converter, name: str, meant: Any) -> None:
    converter.register_unstructure_hook_func(lambda kind: kind == name, converter.unstructure)
    converter.register_structure_hook_func(
        lambda kind: kind == name, lambda value, _: converter.structure(value, meant)
    )


def _register_kinds(converter: Converter, base: Any, kinds: Mapping[str, type]) -> None:
    names = {kind: name for name, kind in kinds.items()}
    converter.register_unstructure_hook_func(
        lambda kind: kind is base, lambda value: {"kind": names[type(value)], **converter.unstructure(value)}
    )
    converter.register_structure_hook_func(
        lambda kind: kind is base, lambda fields, _: converter.structure(fields, kinds[fields["kind"]])
    )


def _number(value: float) -> float | str:
    """JSON has no NaN or infinity."""
    return float(value) if math.isfinite(value) else str(float(value))


def _nested_lists(array: Array) -> Any:
    if not array.size:
        return {"empty": list(array.shape)}
    return np.where(np.isfinite(array), array.astype(object), array.astype(str)).tolist()


def _array(lists: Any) -> Array:
    return np.array([]).reshape(lists["empty"]) if isinstance(lists, dict) else np.array(lists, dtype=float)
