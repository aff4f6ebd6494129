"""Each scale's reliability and its table of items, among the analysed cases that answered every item."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import polars as pl

from betaweight.analysis.analysis import Analysis, Section
from betaweight.analysis.finding import Finding, level_of
from betaweight.analysis.frames import numbers, records, rows_of, texts
from betaweight.caching import remembered
from betaweight.core import reliability
from betaweight.core.arrays import Array, ratio
from betaweight.design.cases import Cases
from betaweight.frozen import frozen
from betaweight.prepare.plan import Plan, Scale
from betaweight.prepare.steps import keyed
from betaweight.wording.messages import setting
from betaweight.wording.numbers import format_number
from betaweight.wording.words import listing, plural

LOW, POOR = 0.7, 0.6  # of α


@frozen
class ItemMoments:
    """Those of chunks add up."""

    n: float
    weight: float
    means: Array
    products: Array  # about the means

    @staticmethod
    def of(items: Array, frequency: Array | None = None, weight: Array | None = None) -> "ItemMoments":
        """`items` has a row for each case, and no missing value. `weight` is by default the frequency."""
        weight = frequency if weight is None else weight
        total = float(len(items) if weight is None else weight.sum())
        means = (items.sum(axis=0) if weight is None else weight @ items) / (total or 1)
        gaps = items - means
        products = gaps.T @ (gaps if weight is None else gaps * weight[:, None])
        return ItemMoments(float(len(items) if frequency is None else frequency.sum()), total, means, products)

    def __add__(self, other: "ItemMoments") -> "ItemMoments":
        weight, gap = self.weight + other.weight, other.means - self.means
        share = other.weight / (weight or 1)
        products = self.products + other.products + np.outer(gap, gap) * self.weight * share
        return ItemMoments(self.n + other.n, weight, self.means + share * gap, products)

    @property
    def covariance(self) -> Array:
        """An item on which all agree has exactly none, whatever rounding left."""
        varies = self.products.diagonal() > 1e-24 * self.weight * self.means**2
        covariance: Array = self.products * np.outer(varies, varies) * ratio(self.n, self.weight * (self.n - 1))
        return covariance


def item_moments(scales: Mapping[str, Scale], sampled: bool, cases: Cases) -> dict[str, ItemMoments]:
    """Frequencies and sampling weights count. Precision weights say nothing of who answered, and do not."""
    found = {}
    for name, scale in scales.items():
        items = keyed(scale, cases.carried)
        whole = ~np.isnan(items.sum(axis=0))
        frequency, weight = (
            None if each is None else each[whole] for each in (cases.frequency, cases.weight if sampled else None)
        )
        found[name] = ItemMoments.of(items.compress(whole, axis=1).T, frequency, weight)
    return found


@frozen
class Reliabilities:
    defined: Mapping[str, Scale]
    moments: Mapping[str, ItemMoments]
    level: float

    @property
    def scales(self) -> pl.DataFrame:
        schema = texts("name") | numbers("n alpha alpha_ci_low alpha_ci_high omega")
        schema |= dict.fromkeys(("items", "fewest"), pl.Int64) | numbers("low high") | texts("range_from")
        return records(map(self._scale, self.defined), schema)

    def _scale(self, name: str) -> dict[str, object]:
        scale, n, covariance = self.defined[name], self.moments[name].n, self.moments[name].covariance
        alpha = reliability.alpha(covariance)
        low, high = reliability.feldt_interval(alpha, n, len(scale.items), self.level)
        return {
            **{"name": name, "n": n, "items": len(scale.items), "fewest": scale.fewest},
            **{"alpha": alpha, "alpha_ci_low": low, "alpha_ci_high": high, "omega": reliability.omega(covariance)},
            **{"low": scale.ends[0], "high": scale.ends[1], "range_from": scale.ends_from},
        }

    @property
    def items(self) -> pl.DataFrame:
        schema = texts("name scale") | {"reversed": pl.Boolean} | numbers("mean sd item_rest alpha_without")
        rows = (
            {"name": item, "scale": name, "reversed": item in scale.reversed, **row}
            for name, scale in self.defined.items()
            for item, row in zip(scale.items, item_rows(self.moments[name]), strict=True)
        )
        return records(rows, schema)

    def findings(self) -> Iterator[Finding]:
        for name, scale in self.defined.items():
            moments = self.moments[name]
            alpha = reliability.alpha(moments.covariance)
            if np.isnan(alpha):
                cause = "fewer than two cases answered every item" if moments.n < 2 else "its scores do not vary"
                yield Finding("undefined", "note", (name,), f"{name} has no reliability, as {cause}.")
            elif found := _repeated(name, scale, moments) or _reversed(name, scale, moments.covariance, alpha):
                yield found
            elif round(alpha, 2) < LOW:
                yield _low(name, scale, moments.covariance, alpha)


def item_rows(moments: ItemMoments) -> list[dict[str, float]]:
    covariance = moments.covariance
    found = reliability.item_statistics(covariance)
    columns = {"mean": moments.means * (1 if moments.n else np.nan), "sd": np.sqrt(covariance.diagonal())}
    return rows_of(columns | found._asdict())


def _repeated(name: str, scale: Scale, moments: ItemMoments) -> Finding | None:
    """A pattern such as hope* also takes in a total, or a reversed copy, that the file already has."""
    sds = np.sqrt(moments.covariance.diagonal())
    if moments.n < 2 * len(sds) + 10 or not sds.all():
        return None
    values, vectors = np.linalg.eigh(moments.covariance / np.outer(sds, sds))
    if not (exact := values < 1e-4).any():
        return None
    shares = (vectors[:, exact] ** 2).sum(axis=1).round(6)
    last = sorted(np.argsort(shares, kind="stable")[-exact.sum() :])  # of an item and its copy, the later
    items = [scale.items[at] for at in last]
    words = (
        f"In {name}, the other items give {listing(items)} exactly, as they would a total or a reversed copy. So some "
        f"answers count twice, in the score and in α. List the items without {plural(len(items), 'it', 'them')}."
    )
    return Finding("item_repeated", "warning", (name, *items), words, {"items": items})


def _reversed(name: str, scale: Scale, covariance: Array, alpha: float) -> Finding | None:
    against = reliability.against_the_rest(covariance)
    signs = np.where(against, -1, 1)
    turned = covariance * np.outer(signs, signs)
    # An item that is merely unrelated to the rest gains nothing from being turned.
    against &= reliability.item_statistics(turned).item_rest > 0.1
    signs = np.where(against, -1, 1)
    better = reliability.alpha(covariance * np.outer(signs, signs))
    if not against.any() or not better > alpha:
        return None
    items = [item for item, turn in zip(scale.items, against, strict=True) if turn]
    mended = Scale(scale.items, tuple({*scale.reversed} ^ {*items}), scale.fewest)
    words = (
        f"In {name}, {listing(items)} {plural(len(items), 'runs', 'run')} against the other items, so the score "
        f"cancels itself out: α is {_shown(alpha)}, and would be {_shown(better)} with "
        f"{plural(len(items), 'it', 'them')} turned round. If the wording agrees, use "
    )
    evidence = {"items": items, "alpha": alpha, "alpha_reversed": better}
    return Finding(
        "item_reversed", "warning", (name, *items), words + setting(scale={name: mended.typed()}) + ".", evidence
    )


def _low(name: str, scale: Scale, covariance: Array, alpha: float) -> Finding:
    without = np.nan_to_num(reliability.item_statistics(covariance).alpha_without, nan=-np.inf)
    weakest = int(without.argmax())
    words = (
        f"The items of {name} agree only loosely: α is {_shown(alpha)}, below the usual .70. Error in a score weakens "
        "its relations, and leaves it poorly controlled for. Report this as a limitation."
    )
    if without[weakest] > alpha + 0.03:
        words += f" Check {scale.items[weakest]}: without it, α would be {_shown(without[weakest])}."
    return Finding("low_reliability", level_of(alpha < POOR), (name,), words, {"alpha": alpha})


def _shown(alpha: float) -> str:
    return format_number(alpha, "bounded" if alpha > -1 else "statistic")


@remembered
def reliabilities_of(analysis: Analysis) -> Reliabilities:
    passes, spec = analysis.data.need_cases(), analysis.spec
    scales = passes.study.plan.scales if passes.study.plan else {}
    step = partial(item_moments, scales, bool(spec.sampling_weights))
    items = tuple({item: None for scale in scales.values() for item in scale.items})
    return Reliabilities(scales, passes.changed(carried=items).total(step) if scales else {}, spec.level)


def _findings(analysis: Analysis) -> Iterator[Finding]:
    """A scale that the model does not use weakens none of its relations."""
    used = (analysis.data.study.plan or Plan()).behind(analysis.data.formula.sources)
    found = reliabilities_of(analysis).findings()
    return (each for each in found if each.code != "low_reliability" or each.about[0] in used)


SCALES = Section(
    {
        "scales": lambda analysis: reliabilities_of(analysis).scales,
        "scale_items": lambda analysis: reliabilities_of(analysis).items,
    },
    findings=_findings,
)
COMPUTED = Section()  # it has only a table of the definitions
