"""How time grows with the rows, for each feature and awkward shape, through each interface. All data are simulated.

    python benchmarks/shapes.py [WORDS OF A JOB'S NAME ...]

Times include the default checks and the printed output. Python starts from a frame, unless the job is a file format.
"""

import sys
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field

import numpy as np
import polars as pl
import pyreadstat
from app_latency import chromium, find_browser, time_opening
from simulate import regression_frame
from timing import BETAWEIGHT, best, command, shown, stored

import betaweight as bw
from betaweight.api import analyse
from betaweight.wording.voices import flag


def plain(n):
    return regression_frame(n, 20).select(pl.all().round(3))


def with_codes(count):
    return lambda n: plain(n).with_columns(site=np.random.default_rng(0).integers(0, count, n))


def with_gaps(n):
    rng, frame = np.random.default_rng(0), plain(n)
    return frame.with_columns(pl.when(pl.Series(rng.random(n) > 0.018)).then(name) for name in frame.columns[1:])


def survey(n):
    """Answers from 1 to 5 with a few gaps, groups, and a weighted design of 20 strata with 10 clusters each."""
    rng = np.random.default_rng(3)
    traits = rng.normal(size=(3, n)) + rng.normal(size=n)
    columns = {
        f"q{at + 1}": np.clip(np.round(3 + 0.6 * traits[at // 6] + rng.normal(size=n)), 1, 5) for at in range(18)
    }
    columns |= {"age": rng.integers(18, 90, n), "income": np.round(np.exp(10 + 0.4 * traits[0] + rng.normal(size=n)))}
    columns = {name: pl.Series(values).set(pl.Series(rng.random(n) < 0.02), None) for name, values in columns.items()}
    arm, sex, psu = rng.integers(0, 4, n), rng.integers(0, 2, n), rng.integers(0, 200, n)
    y = np.round(50 + traits.sum(axis=0) + arm + 0.5 * arm * sex + 5 * rng.normal(size=n), 1)
    design = {"stratum": psu // 10, "psu": psu, "w": np.round(np.exp(rng.normal(0, 0.5, n)), 3)}
    return pl.DataFrame({"y": y, "arm": arm, "sex": sex, **columns, **design})


def write_messy(frame, path):
    cells = frame.select(pl.all().cast(str).str.replace(".", ",", literal=True).fill_null("#N/A") + " ")
    path.write_text(
        "Größen, Welle 1\r\n\r\n" + cells.write_csv(separator=";", line_terminator="\r\n"), "cp1252", newline=""
    )


WRITERS = {
    ".parquet": pl.DataFrame.write_parquet,
    ".sav": lambda frame, path: pyreadstat.write_sav(frame, str(path)),
    ".xlsx": pl.DataFrame.write_excel,
    ".csv": write_messy,
}
ENTER = "REGRESSION /DEPENDENT y /METHOD=ENTER x1 TO x20"

SMALL, LARGE = (1_000, 10_000, 100_000), (5_000, 100_000, 1_000_000)


@dataclass
class Job:
    name: str
    options: dict = field(default_factory=dict)
    syntax: str | None = None
    data: Callable = plain
    sizes: tuple = LARGE
    format: str = ".parquet"
    formula: str = "y ~ ."


JOBS = [
    Job("Default output", syntax=ENTER),
    Job("Stepwise", {"method": "stepwise"}, "REGRESSION /DEPENDENT y /METHOD=STEPWISE x1 TO x20"),
    Job("A spline", formula="y ~ . + spline(x1)"),
    Job("Best subsets", {"method": "subsets"}),
    Job("Stepwise with validation", {"method": "stepwise", "show": "validation"}, sizes=SMALL),
    Job("Clustered errors", {"cluster": "site"}, data=with_codes(1_000)),
    Job(
        "Bootstrap of 1,000",
        {"bootstrap": 1000},
        f"BOOTSTRAP /CRITERIA NSAMPLES=1000.\n{ENTER}",
        sizes=SMALL,
    ),
    Job("Robustness", {"show": "robustness"}, data=with_gaps, sizes=SMALL),
    Job(
        "Cases, importance, effects, text", {"show": "cases,importance,patterns,effects,text"}, formula="y ~ . + x1:x2"
    ),
    Job("A factor of 500 levels", {"categorical": "site"}, data=with_codes(500)),
    Job(
        "1,000 predictors",
        {},
        ENTER.replace("x20", "x1000"),
        lambda n: regression_frame(n, 1000),
        (2_000, 10_000, 100_000),
    ),
    Job("30% of rows incomplete", {}, ENTER, with_gaps),
    Job("The same, pairwise", {"missing": "pairwise"}, ENTER.replace("/DEP", "/MISSING PAIRWISE /DEP"), with_gaps),
    Job(
        "1,000 groups",
        {"by": "site"},
        f"SORT CASES BY site.\nSPLIT FILE BY site.\n{ENTER}",
        with_codes(1_000),
        (50_000, 100_000, 1_000_000),
    ),
    *(
        Job(name, options, syntax, survey, sizes, formula=formula)
        for name, formula, options, syntax, sizes in (
            (
                "Survey: three scales",
                "y ~ age + a + b + c",
                {"scale": ["a = q1 to q6", "b = q7 to q12", "c = q13 to q18"]},
                "COMPUTE a = MEAN.5(q1 TO q6).\nCOMPUTE b = MEAN.5(q7 TO q12).\nCOMPUTE c = MEAN.5(q13 TO q18).\n"
                "RELIABILITY /VARIABLES=q1 TO q6.\nREGRESSION /DEPENDENT y /METHOD=ENTER age a b c",
                LARGE,
            ),
            (
                "Survey: two-way ANCOVA",
                "y ~ factor(arm) * factor(sex) + age",
                {"focus": "arm", "adjust": "tukey"},
                "UNIANOVA y BY arm sex WITH age /EMMEANS=TABLES(arm) COMPARE",
                LARGE,
            ),
            (
                "Survey: a moderator",
                "y ~ q1 * age + log(income)",
                {"focus": "q1", "show": "effects,text"},
                "PROCESS y=y /x=q1 /w=age /cov=income /model=1 /jn=1",
                LARGE,
            ),
            (
                "Survey: two mediators",
                "y ~ q1 + age",
                {"focus": "q1", "mediator": ["q7", "q13"]},
                "PROCESS y=y /x=q1 /m=q7 q13 /cov=age /model=4",
                SMALL,
            ),
            (
                "Survey: weights, strata, clusters",
                "y ~ factor(arm) + q1 + age + log(income)",
                {"sampling_weights": "w", "strata": "stratum", "cluster": "psu"},
                None,
                LARGE,
            ),
            ("Survey: CR2", "y ~ factor(arm) + q1 + age", {"cluster": "psu", "se": "cr2"}, None, LARGE),
            ("Survey: imputation", "y ~ factor(arm) + q1 + q7 + age + log(income)", {"missing": "impute"}, None, SMALL),
            ("Survey: imputation with a product", "y ~ q1 * age + q7", {"missing": "impute"}, None, SMALL),
            ("Survey: lasso", "y ~ . - psu - stratum - w", {"method": "lasso"}, None, LARGE),
            ("Survey: two models", "y ~ q1 + age", {"compare": "y ~ q1 + age + q7 + q13"}, None, LARGE),
        )
    ),
    Job("SPSS file", {}, ENTER, format=".sav"),
    Job("Workbook", {}, ENTER, format=".xlsx", sizes=SMALL),
    Job("Messy CSV", {}, ENTER, with_gaps, format=".csv"),
]


def times(job, n, browser):
    frame, key = job.data(n), "".join(filter(str.isalnum, job.name))
    path = stored(f"{key}-{n}{job.format}", lambda path: WRITERS[job.format](frame, path))
    data = frame if job.format == ".parquet" else path
    pairs = ((name, each) for name, value in job.options.items() for each in np.atleast_1d(value))
    flags = [word for name, value in pairs for word in (flag(name), value)]
    syntax = job.syntax and stored(f"{key}.sps", lambda path: path.write_text(job.syntax + "."))
    return (
        best(lambda: repr(analyse(data, job.formula, **job.options)), 1, 1)[0],
        command(BETAWEIGHT, "fit", path, job.formula, *flags, repeats=1)[0],
        syntax and command(BETAWEIGHT, "run", syntax, "--data", path, repeats=1)[0],
        browser and time_opening(browser, path, bw.Spec(job.formula, **job.options)),
    )


if __name__ == "__main__":
    print("| Job | Rows | Python | Command line | Syntax | App |\n|---|---|---|---|---|---|")
    with chromium() if find_browser() else nullcontext() as browser:
        for job in JOBS:
            if not sys.argv[1:] or any(words.lower() in job.name.lower() for words in sys.argv[1:]):
                columns = zip(*(times(job, n, browser) for n in job.sizes), strict=True)
                cells = [" / ".join(shown(seconds) for seconds in column if seconds) for column in columns]
                print(f"| {job.name} | {' / '.join(f'{n:,}' for n in job.sizes)} | {' | '.join(cells)} |", flush=True)
