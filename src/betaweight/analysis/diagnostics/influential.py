"""The finding that a case, or a few that mask each other, move a coefficient."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from betaweight.analysis.finding import Finding
from betaweight.core.arrays import Array, row_norms
from betaweight.core.distributions.tails import t_p
from betaweight.core.linear.deletion import greedy_deletions
from betaweight.design.cases import id_text
from betaweight.fitting.least_squares import LeastSquares
from betaweight.wording.messages import setting
from betaweight.wording.numbers import amount, fixed
from betaweight.wording.words import listing, plural

_MOST_CASES = 4
_CASES_FOR_EACH = 10  # residual df for each case left out
_SEARCHED = 12  # directions
_FOCUS_SHARE = 0.85  # of the least move, for a coefficient of the focus
_GROSS_MOVE = 3.0  # standard errors, from which one case counts whatever its residual


def case_name(case: Mapping[str, Any]) -> str:
    label = id_text(case["id"])
    return f"row {case['row']} ({label})" if label else f"row {case['row']}"


def influence(fit: LeastSquares) -> Iterator[Finding]:
    suspects = fit.residual_sums and fit.residual_sums.suspects
    if not suspects or not fit.slopes or fit.solution.df < 3:
        return
    copies = np.ceil(np.minimum(suspects.columns["frequency"], _MOST_CASES)).astype(int)
    cases = {name: np.repeat(each, copies, axis=0) for name, each in suspects.columns.items()}
    if moved := _largest_move(fit, cases):
        yield _finding(fit, cases, *moved)


def _least_moves(counts: Array, df: float) -> Array:
    """In standard errors, for each count of cases: enough to matter, and more than 99 in 100 clean samples give.

    The second was fitted to the simulated studies of benchmarks/findings.py.
    """
    least: Array = np.maximum(0.7 + 0.3 * counts, (4.5 + 4.2 * counts) / np.sqrt(df))
    return least


def _largest_move(fit: LeastSquares, cases: Mapping[str, Array]) -> tuple[int, Array, float, float] | None:
    """The coefficient's place, the cases, and its move in standard errors; and its t without them."""
    solution, focus = fit.solution, fit.data.focus
    whitened, residuals, lengths = cases["whitened"], cases["residual"] / solution.s, row_norms(solution.root)
    steps = int(min(max(solution.df // _CASES_FOR_EACH, 1), _MOST_CASES, len(residuals)))
    places = np.tile(np.arange(fit.intercept, len(lengths)), 2)
    signs = np.repeat([1, -1], len(places) // 2)
    directions = solution.root[places] * (signs / lengths[places])[:, None]
    focal = np.zeros(len(places), dtype=bool)
    if focus:
        focal[:] = [any(part.predictor == focus for part in fit.design.columns[c].parts) for c in fit.slopes] * 2
    counts = np.arange(1, steps + 1)
    least = np.outer(np.where(focal, _FOCUS_SHARE, 1), _least_moves(counts, solution.df))
    singly = -(directions @ whitened.T) * (residuals / np.maximum(1 - row_norms(whitened) ** 2, 1e-8))
    promise = np.sort(np.maximum(singly, 0))[:, -steps:].sum(axis=1) / least[:, -1]
    tried = np.argsort(-promise)[: min(_SEARCHED, np.count_nonzero(promise > 0.5))]
    if not len(tried):
        return None
    found = greedy_deletions(whitened, residuals, directions[tried], steps)
    spread = np.sqrt(np.maximum(solution.df - found.lost, 1e-12) / (solution.df - counts))
    # A sampling weight makes a residual count for more, without making it any rarer.
    weight = np.maximum.accumulate(cases["precision"][found.cases], axis=1) if fit.scale.survey else 1.0
    t = found.shift / (spread * np.sqrt(np.maximum(found.variance * weight, 1e-300)))
    # In a small level ordinary residuals move a coefficient. So they must be rare too, for the choice there was.
    limit = 0.01 * 0.07 ** (counts - 1) / np.where(focal[tried], 1, max(len(fit.slopes) / 4, 1) ** 1.5)[:, None]
    passes = (found.shift >= least[tried]) & (t_p(t, solution.df - counts) < limit)
    passes[:, 0] |= found.shift[:, 0] >= np.maximum(_GROSS_MOVE, least[tried, 0])
    if not passes.any():
        return None
    # The focus comes first, and a further case must add a quarter to the move to be named.
    merit = np.where(passes, found.shift * 0.8**counts * np.where(focal[tried], 1e9, 1)[:, None], 0)
    row, step = np.unravel_index(merit.argmax(), merit.shape)
    place, move = int(places[tried[row]]), float(signs[tried[row]] * found.shift[row, step])
    before = solution.b[place] / (solution.s * lengths[place])
    after = (before + move) / (spread[row, step] * np.sqrt(1 + found.variance[row, step]))
    return place, found.cases[row, : step + 1], move, float(after)


def _finding(fit: LeastSquares, cases: Mapping[str, Array], place: int, gone: Array, move: float, t: float) -> Finding:
    solution, name = fit.solution, fit.names[place]
    b = float(solution.b[place])
    without = b + move * solution.s * float(np.linalg.norm(solution.root[place]))
    listed = {int(cases["row"][at]): at for at in gone}
    rows, names = list(listed), [case_name({"row": row, "id": cases["id"][at]}) for row, at in listed.items()]
    who = listing(names)
    if fit.data.frequency:
        who = f"{len(gone)} of the cases in {who}"
    verdict = ""
    if fit.se_kind == "classical" and fit.data.whole_cases:
        was, now = (p < fit.spec.alpha for p in (fit.coefficients.p[place], t_p(t, solution.df - len(gone))))
        verdict = "" if was == now else ", and it becomes significant" if now else ", and it is no longer significant"
    errors = "standard errors" if fit.se_kind == "classical" else "classical standard errors"
    words = (
        f"Without {who}, the coefficient of {name} goes from {amount(b)} to "
        f"{'' if fit.data.whole_cases else 'about '}{amount(without)}, "
        f"a move of {fixed(abs(move), 1)} {errors}{verdict}. "
        f"Check {plural(len(gone), 'its', 'their')} values. If they are right, report both models: compare with "
    )
    evidence = {"cases": len(gone), "rows": rows, "cook": cases["cook"][list(listed.values())].tolist()}
    evidence |= {"name": name, "b": b, "b_without": without, "move": move}
    about = tuple(f"row {row}" for row in rows)
    return Finding("influential", "warning", about, words + setting(exclude_row=rows) + ".", evidence)
