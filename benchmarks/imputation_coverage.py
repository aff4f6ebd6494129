"""Bias and coverage of multiple imputation, on simulated data.

    python benchmarks/imputation_coverage.py [--studies 1000] [DESIGN ...]

Each study has 500 cases, of which about a third lack x: completely at random, or at random by the outcome.
"""

import argparse

import numpy as np
import polars as pl
from scipy.special import expit

import betaweight as bw

CASES, IMPUTATIONS = 500, 5


def skewed(rng, w):
    x = np.exp(0.3 * w + 0.6 * rng.standard_normal(CASES))
    return x, 0.6 * x, "y ~ x + w", "x"


def binary(rng, w):
    x = rng.random(CASES) < expit(w - 0.8)
    return np.where(x, "yes", "no"), 0.6 * x, "y ~ x + w", "x[yes]"


def factor(rng, w):
    level = (np.outer(w, [0, 0.6, -0.6, 0.3]) + rng.gumbel(size=(CASES, 4))).argmax(axis=1)
    return np.array(list("abcd"))[level], np.array([0, 0.6, -0.4, 0.2])[level], "y ~ x + w", "x[b]"


def product(rng, w):
    x = 0.4 * w + rng.standard_normal(CASES)
    return x, 0.5 * x + 0.6 * x * w, "y ~ x*w", "x:w"


def square(rng, w):
    x = 0.4 * w + rng.standard_normal(CASES)
    return x, 0.5 * x + 0.6 * x * x, "y ~ x + x^2 + w", "x^2"


DESIGNS = {each.__name__: each for each in (skewed, binary, factor, product, square)}
TRUTH = 0.6  # of the coefficient that each design names


def study(design, at_random, seed):
    """The estimate and whether its interval covers the truth, with imputation and then with listwise deletion."""
    rng = np.random.default_rng(seed)
    w = rng.standard_normal(CASES)
    x, effect, formula, name = design(rng, w)
    y = effect + 0.5 * w + rng.standard_normal(CASES)
    lost = rng.random(CASES) < (expit((y - y.mean()) / y.std() - 0.8) if at_random else 1 / 3)
    data = pl.DataFrame({"y": y, "x": pl.Series(x).scatter(np.flatnonzero(lost), None), "w": w})
    found = []
    for options in ({"missing": "impute", "imputations": IMPUTATIONS, "seed": seed}, {}):
        row = bw.regress(data, formula, **options).coefficients.row(by_predicate=pl.col("name") == name, named=True)
        found += [row["b"], row["ci_low"] < TRUTH < row["ci_high"]]
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=list(DESIGNS))
    parser.add_argument("--studies", type=int, default=1000)
    asked = parser.parse_args()
    print("| x | Missing | Bias | Coverage | Listwise bias | Listwise coverage |\n|---|---|---|---|---|---|")
    for name in asked.designs:
        for at_random in (False, True):
            found = np.array([study(DESIGNS[name], at_random, seed) for seed in range(100, 100 + asked.studies)])
            b, covered, listwise, listwise_covered = found.mean(axis=0)
            error = found[:, 0].std() / asked.studies**0.5 / TRUTH
            print(
                f"| {name} | {'At random' if at_random else 'Completely at random'} | {b / TRUTH - 1:+.1%} "
                f"(SE {error:.1%}) | {covered:.1%} | {listwise / TRUTH - 1:+.1%} | {listwise_covered:.1%} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
