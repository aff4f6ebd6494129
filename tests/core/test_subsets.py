"""Best subsets against brute force on the cases themselves. All data are simulated."""

import signal
import subprocess
import sys
import threading
from itertools import combinations

import numpy as np
import pytest

from betaweight import limits, progress
from betaweight.core.subsets import best_subsets, enumeration, lanes, schedule
from betaweight.errors import InputError


@pytest.fixture(params=["enumerated", "interpreted", "compiled", "in small rounds"])
def path(request, monkeypatch):
    """Send every search down one path. Enumeration hands on those with aliasing."""
    if request.param != "enumerated":
        monkeypatch.setattr(enumeration, "MOST_TERMS", -1)
    if request.param == "interpreted":
        monkeypatch.setattr(schedule, "_worth_interpreting", lambda problem: True)
        monkeypatch.setattr(schedule, "_INTERPRETED_WORK", 10**9)
    else:
        monkeypatch.setattr(schedule, "_worth_interpreting", lambda problem: False)
    if request.param == "in small rounds":
        monkeypatch.setattr(schedule, "_FIRST_QUOTA", 1)


def residuals(x, y):
    return y - x @ np.linalg.lstsq(x, y, rcond=1e-10)[0]


def search(x, y, groups=None, requires=None, forced=None, **options):
    groups = [[j] for j in range(x.shape[1])] if groups is None else groups
    both = np.column_stack([x, y])
    both = both - both.mean(axis=0)
    own = (both**2).sum(axis=0)
    if forced is not None:
        both = residuals(forced - forced.mean(axis=0), both)
    return best_subsets(both.T @ both, groups, requires or [[] for _ in groups], own=own, **options)


def brute_force(x, y, groups, requires, forced, most_columns):
    """For each size, {terms: (sse, rank)}."""
    x = x / np.maximum(np.linalg.norm(x, axis=0), 1e-300)
    base = np.column_stack([np.ones(len(y)), forced])
    base = base / np.linalg.norm(base, axis=0)
    fits = [{} for _ in range(len(groups) + 1)]
    for size, found in enumerate(fits):
        for terms in combinations(range(len(groups)), size):
            if all(parent in terms for term in terms for parent in requires[term]):
                design = np.column_stack([base, x[:, [j for term in terms for j in groups[term]]]])
                slopes, _, rank, _ = np.linalg.lstsq(design, y, rcond=1e-10)
                if most_columns is None or rank - base.shape[1] <= most_columns:
                    found[terms] = (((y - design @ slopes) ** 2).sum(), rank - base.shape[1])
    return fits


def awkward_study(seed, terms=9):
    """Numbers, factors, products with empty cells, totals, copies and zeros, in any order and on any scale."""
    random = np.random.default_rng(seed)
    n = random.choice([10, 14, 60, 200])
    forced = random.normal(size=(n, random.integers(3)))
    common = random.normal(size=(n, 1)) * random.choice([0, 1, 10])
    kinds = ["number"] * 4 + ["factor", "product", "product", "total", "copy", "zero", "forced"]
    kinds = kinds[: random.choice([4, 5, 7, 11, 11])]
    blocks, requires = [], []
    for term in range(random.integers(3, terms + 1)):
        kind = random.choice(kinds) if term > 1 else "number"
        a, b = random.choice(term, 2, replace=False) if term > 1 else (0, 0)
        block = common + random.normal(size=(n, 1))
        if kind == "factor":
            levels = random.integers(3, 6)
            block = np.eye(levels)[random.integers(levels, size=n), 1:]
        elif kind == "product":
            block = (blocks[a][:, :3, None] * blocks[b][:, None, :3]).reshape(n, -1)
        elif kind == "total":
            block = blocks[a][:, :1] + blocks[b][:, :1]
        elif kind == "copy":
            block = blocks[a]
        elif kind == "zero":
            block = np.zeros((n, 1))
        elif kind == "forced" and forced.size:
            block = forced.sum(axis=1, keepdims=True) + random.integers(2) * blocks[a][:, :1]
        blocks.append(block / max(block.std(), 0.1))
        requires.append([a, b] if kind == "product" else [])
    x = np.hstack(blocks)
    y = x @ (random.normal(size=x.shape[1]) * (random.random(x.shape[1]) < 0.4)) + forced.sum(axis=1)
    y = y + random.normal(size=n) * random.choice([0, 0.1, 1, 1, 10])
    groups = np.split(np.arange(x.shape[1]), np.cumsum([block.shape[1] for block in blocks])[:-1])
    order = random.permutation(len(blocks)).tolist()
    return {
        "x": x * 10.0 ** random.integers(-30, 30, x.shape[1]),
        "y": y * 10.0 ** random.integers(-8, 8),
        "groups": [groups[term].tolist() for term in order],
        "requires": [[order.index(parent) for parent in requires[term]] for term in order],
        "forced": forced,
        "most_columns": [None, None, int(random.integers(8))][random.integers(3)],
    }


def assert_equals_brute_force(study, keep):
    slack = 1e-11 * study["y"].var() * len(study["y"])
    for found, fits in zip(search(**study, keep=keep), brute_force(**study), strict=True):
        best = sorted(sse for sse, _ in fits.values())[:keep]
        assert len({subset.terms for subset in found}) == len(found) == len(best)
        for subset, least in zip(found, best, strict=True):
            sse, rank = fits[subset.terms]
            assert sse == pytest.approx(least, rel=1e-9, abs=slack)
            assert subset.sse == pytest.approx(sse, rel=1e-7, abs=slack)
            assert subset.columns == rank


def test_equals_brute_force(path):
    for seed in range(120):
        assert_equals_brute_force(awkward_study(seed), keep=1 + seed % 4)


def correlated(terms, seed=0, n=300, rho=0.5):
    random = np.random.default_rng(seed)
    x = random.normal(size=(n, terms))
    for j in range(1, terms):
        x[:, j] = rho * x[:, j - 1] + np.sqrt(1 - rho**2) * x[:, j]
    signal = x[:, ::2] @ random.normal(size=len(x.T[::2]))
    return x, signal + signal.std() * random.normal(size=n)


def noise(terms):
    """Nothing stands out, so the bounds are at their weakest."""
    data = np.random.default_rng(1).normal(size=(3 * terms, terms + 1))
    return data[:, 1:], data[:, 0]


def chosen(found):
    return [[subset.terms for subset in subsets] for subsets in found]


@pytest.mark.parametrize("decimals", [2, 3, 4])
def test_rounded_totals_are_neither_aliased_nor_misjudged(path, decimals):
    x, y = correlated(11, rho=0.9)
    for total in range(3):
        x[:, 8 + total] = x[:, 2 * total : 2 * total + 4].sum(axis=1).round(decimals)
    fits = brute_force(x, y, [[j] for j in range(11)], [[]] * 11, np.empty((len(y), 0)), None)
    for (best,), by_terms in zip(search(x, y), fits, strict=True):
        assert by_terms[best.terms][0] == pytest.approx(min(by_terms.values())[0], rel=1e-7)
        assert best.columns == len(best.terms)


@pytest.mark.parametrize("rho", [0.5, 0.99999])
def test_a_deep_search_agrees_with_enumeration(monkeypatch, rho):
    x, y = correlated(21, rho=rho)
    searched = search(x, y, keep=5)
    monkeypatch.setattr(enumeration, "suits", lambda problem: True)
    assert chosen(searched) == chosen(search(x, y, keep=5))


def test_ties_go_to_the_earlier_terms(path):
    x, y = correlated(2)
    found = search(np.column_stack([x, x.sum(axis=1), x[:, 0]]), y, keep=9)
    assert chosen(found)[2] == [(0, 1), (0, 2), (1, 2), (1, 3), (2, 3), (0, 3)]
    assert [subset.columns for subset in found[2]] == [2, 2, 2, 2, 2, 1]


def test_a_perfect_fit_among_many_terms_does_not_visit_every_tie():
    x, _ = correlated(50)
    found = search(x, x[:, 48] - 2 * x[:, 49], keep=2)
    assert chosen(found)[12] == [(*range(10), 48, 49), (*range(9), 10, 48, 49)]
    assert found[1][0].sse > 0 == found[2][0].sse


def test_a_choice_that_rounding_would_make_is_refused():
    x, y = correlated(12)
    with pytest.raises(InputError, match="almost perfectly") as refusal:
        search(x, x[:, 0] + 5e-7 * y / y.std())
    assert refusal.value.option == "method"


def test_nothing_to_choose_from_or_to_explain(path):
    x, y = correlated(3)
    assert chosen(search(x[:, :0], y)) == [[()]]
    assert chosen(search(x, 0 * y)) == [[()], [(0,)], [(0, 1)], [(0, 1, 2)]]
    assert chosen(search(x, y, most_columns=0)) == [[()], [], [], []]


def test_threads_and_interpretation_change_no_bit(monkeypatch):
    x, y = correlated(22)
    x[:, -2:] = x[:, :2]
    monkeypatch.setattr(schedule, "_worth_interpreting", lambda problem: True)
    interpreted = search(x, y, keep=3)
    monkeypatch.setattr(schedule, "_worth_interpreting", lambda problem: False)
    assert search(x, y, keep=3) == interpreted
    monkeypatch.setattr(schedule, "_FIRST_QUOTA", 2_000)
    results = []
    for cores in 1, 2, 7:
        monkeypatch.setattr(lanes, "cores", lambda cores=cores: cores)
        results.append(search(x, y, keep=3))
    assert results[0] == results[1] == results[2]
    assert chosen(results[0]) == chosen(interpreted)


def test_a_small_search_does_not_import_numba():
    script = """
import sys
import numpy as np
from betaweight import limits, progress
from betaweight.core.subsets import best_subsets
from betaweight.errors import InputError
for terms in 8, 20, 26:
    data = np.random.default_rng(0).normal(size=(200, terms + 1))
    assert len(best_subsets(data.T @ data, [[j] for j in range(terms)], [[]] * terms, keep=3)[5]) == 3
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("stop", [KeyboardInterrupt, RuntimeError])
def test_a_watcher_that_raises_stops_the_search_and_its_threads(stop):
    before, caller = set(threading.enumerate()), threading.get_ident()

    def watcher(task, done):
        assert threading.get_ident() == caller
        if set(threading.enumerate()) > before:
            raise stop("enough")

    with pytest.raises(stop, match="enough"), progress.watching(watcher):
        search(*noise(100))
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize("stop", [KeyboardInterrupt, RuntimeError])
def test_compiling_is_reported_and_can_be_stopped(monkeypatch, request, stop):
    import numba

    from betaweight.core.subsets import compiled, tree

    def watcher(task, done):
        if task == compiled.TASK:
            if stop is RuntimeError:
                raise stop
            signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))
    monkeypatch.setattr(compiled, "_explore", numba.njit(tree.explore))
    with pytest.raises(stop, match=r"^$"), progress.watching(watcher):
        search(*noise(40))
    assert not compiled._explore.signatures


def test_a_hopeless_search_is_refused_with_the_alternatives():
    with pytest.raises(InputError, match=r"10 minutes.*earlier block.*fewer candidates.*stepwise") as refusal:
        search(*noise(130))
    assert refusal.value.option == "method"


def test_a_search_that_needs_too_much_memory_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "SUBSET_BYTES", 100_000)
    with pytest.raises(InputError, match="too much memory"):
        search(*noise(40))


def test_a_feasible_search_outlives_its_forecasts_and_reports_its_share(monkeypatch):
    expected, shares = search(*noise(48)), []
    monkeypatch.setattr(schedule, "_FIRST_FORECAST", 0)
    with progress.watching(lambda task, done: shares.append(done)):
        assert search(*noise(48)) == expected
    assert any(0 < share < 1 for share in shares if share)
    assert shares[-1] == 1
