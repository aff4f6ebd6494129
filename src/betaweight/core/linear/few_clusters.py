"""Bell and McCaffrey's CR2 covariance, with the degrees of freedom of Pustejovsky and Tipton (2018).

Under independent errors of one variance, a cluster's residuals have the covariance I + U J U', where U has a few
columns and J is a diagonal of signs. CR2 multiplies them by its inverse root. All that is needed of that follows from
U'U and U'e, which add up over chunks, so no matrix of a cluster's cases by its cases is ever formed.
"""

from dataclasses import KW_ONLY, replace

import numpy as np

from betaweight.core.arrays import Array, ratio
from betaweight.core.linear.inference import Covariance, Estimates
from betaweight.core.linear.solve import Solution
from betaweight.frozen import frozen

_NO_ROOM = 1e-10  # a direction that the model fits exactly within a cluster, as its own dummy does
_BATCH_NUMBERS = 4_000_000


def cluster_grams(columns: Array, codes: Array, clusters: int) -> Array:
    """For each cluster, the cross-products of `columns`, which has one row for each case."""
    parts = np.split(columns[np.argsort(codes, kind="stable")], np.cumsum(np.bincount(codes, minlength=clusters))[:-1])
    return np.array([part.T @ part for part in parts])


@frozen
class Cr2(Covariance):
    """With g the weights that an estimate puts on one cluster's residuals, `reach` gives U'g, and `length` g'g."""

    _: KW_ONLY
    reach: Array
    length: Array
    signs: Array

    @staticmethod
    def of(solution: Solution, grams: Array) -> "Cr2":
        """`grams` are of the whitened columns, the same times the weights if there are any, and the residual."""
        p = len(solution.columns)
        cross, on_residual = grams[:, :-1, :-1], grams[:, :-1, -1:]
        own, mix = np.eye(cross.shape[1])[:, -p:], -np.eye(p)
        if cross.shape[1] > p:
            mix = np.block([[cross[:, p:, p:].sum(axis=0), mix], [mix, 0 * mix]])
        values, vectors = np.linalg.eigh(mix)
        basis, signs = vectors * np.sqrt(np.abs(values)), np.sign(values)
        cross, on_residual, own = basis.T @ cross @ basis, basis.T @ on_residual, np.linalg.solve(basis, own)
        adjusted = _inverse_roots(cross, signs).mT @ own  # g is U times this
        scores, reach = (adjusted.mT @ on_residual)[..., 0], cross @ adjusted
        spread = Covariance.from_meat(solution, 0, scores.T @ scores).spread
        count = len(grams)
        return Cr2(solution, count - 1, spread, clusters=count, reach=reach, length=adjusted.mT @ reach, signs=signs)

    def differences(self, weights: Array, first: Array, second: Array, level: float) -> Estimates:
        coordinates = self._contrasts(weights)[1]
        found = super().differences(weights, first, second, level)
        return replace(found, df=self._df(coordinates[first] - coordinates[second]))

    def _df(self, coordinates: Array) -> Array:
        batches = 1 + len(coordinates) * self.reach[..., 0].size // _BATCH_NUMBERS
        return np.concatenate([self._wishart_df(part[:, None]) for part in np.array_split(coordinates, batches)])

    def _joint_df(self, directions: Array) -> float:
        return float(self._wishart_df(directions[None])[0]) if len(directions) < self.df + 1 else 0.0

    def _wishart_df(self, tests: Array) -> Array:
        """For each set of q contrasts, the df of the Wishart matrix that has the total variance of their estimated
        covariance. With q = 1 that is Satterthwaite's."""
        q, tests = tests.shape[1], np.nan_to_num(tests)[:, None]
        reach = tests @ self.reach.mT  # by test, cluster, contrast and column of U
        shared = (reach * self.signs) @ reach.mT
        own = shared + tests @ self.length @ tests.mT
        values, vectors = np.linalg.eigh(own.sum(axis=1, keepdims=True))
        scale = vectors * np.sqrt(ratio(1.0, values))[..., None, :]
        reach, shared, own = scale.mT @ reach, scale.mT @ shared @ scale, scale.mT @ own @ scale
        variance = _squares(own) - _squares(shared)
        by_contrast = reach.swapaxes(1, 2)
        for contrast in range(q):
            pairs = by_contrast[:, contrast, None].mT @ by_contrast
            signed = pairs * np.outer(self.signs, self.signs)
            variance += (signed * (pairs + pairs.mT)).sum(axis=(1, 2, 3))
        return np.asarray(ratio(q * (q + 1), variance))


def _squares(blocks: Array) -> Array:
    return np.asarray((blocks**2).sum(axis=(1, 2, 3)) + (np.linalg.trace(blocks) ** 2).sum(axis=1))


def _inverse_roots(cross: Array, signs: Array) -> Array:
    """For each cluster, F such that U'(I + U J U')^(-1/2) = F U'. Where there is no inverse, it is Moore-Penrose's."""
    values, vectors = np.linalg.eigh(cross)
    root = vectors * np.sqrt(np.maximum(values, 0))[:, None]
    values, vectors = np.linalg.eigh(root.mT * signs @ root)
    size = np.sqrt(np.maximum(1 + values, _NO_ROOM))
    step = np.where(1 + values > _NO_ROOM, -1 / (size * (1 + size)), 1.0)
    turned = root @ vectors
    return np.asarray(np.eye(len(signs)) + (turned * step[:, None]) @ turned.mT * signs)
