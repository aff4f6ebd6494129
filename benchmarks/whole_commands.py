"""Jobs timed from the start of the process to its end."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
from simulate import regression_frame
from timing import BETAWEIGHT, NoPeer, Row, agree, command, peak_megabytes, stored

STATSMODELS = """
import sys, pandas, statsmodels.formula.api as smf
data = pandas.read_csv(sys.argv[1])
fit = smf.ols("y ~ " + " + ".join(data.columns[1:]), data).fit()
print(fit.summary())
print(fit.params.tolist())
"""
PLOTS = """
import matplotlib, statsmodels.api as sm
matplotlib.use("Agg")
figures = [sm.graphics.plot_regress_exog(fit, name) for name in data.columns[1:]]
figures += [sm.graphics.plot_partregress_grid(fit), sm.graphics.influence_plot(fit), sm.qqplot(fit.resid)]
for number, figure in enumerate(figures):
    figure.savefig(f"{sys.argv[2]}/{number}.png")
"""
POLARS_DS = """
import sys, polars as pl, polars_ds as pds
data = pl.read_csv(sys.argv[1])
print(data.select(pds.lin_reg_report(*data.columns[1:], target="y", add_bias=True)))
"""
FIXEST = """
data <- data.table::fread(commandArgs(TRUE)[1])
fit <- fixest::feols(reformulate(names(data)[-1], "y"), data)
print(summary(fit))
cat("[", paste(sprintf("%.17g", coef(fit)), collapse = ","), "]\\n")
"""
FOREIGN = """
fit <- lm(y ~ ., foreign::read.spss(commandArgs(TRUE)[1], to.data.frame = TRUE))
print(summary(fit))
cat("[", paste(sprintf("%.17g", coef(fit)), collapse = ","), "]\\n")
"""
LM = "print(summary(lm(y ~ ., read.csv(commandArgs(TRUE)[1]))))"


def csv(n, k):
    return stored(f"{n}x{k}.csv", lambda path: regression_frame(n, k).write_csv(path, float_precision=4))


def same_coefficients(path, printed):
    ours = json.loads(command(BETAWEIGHT, "fit", path, "y ~ .", "--show", "none", "--json", repeats=1)[1])
    agree(
        [each["b"] for each in ours["analyses"][0]["models"][0]["coefficients"]],
        json.loads(printed.splitlines()[-1]),
        1e-4,
    )


def in_rscript(script, path, program="Rscript", repeats=5):
    try:
        return command(program, "-e", script.strip().replace("\n", "; "), path, repeats=repeats)
    except (FileNotFoundError, subprocess.CalledProcessError) as error:
        raise NoPeer(f"{program} or one of its packages is not installed") from error


def small_file():
    path = csv(200, 5)
    ours = command(BETAWEIGHT, "fit", path, "y ~ .", repeats=10)[0]
    theirs, printed = command(sys.executable, "-c", STATSMODELS, path)
    same_coefficients(path, printed)
    yield Row("Whole command, 200 × 5, default output", ours, "statsmodels", theirs, 0.5)
    yield Row("The same, against the fastest", ours, "Rscript", in_rscript(LM, path)[0])
    imports = command(sys.executable, "-c", "import numpy, scipy.special, polars", repeats=10)[0]
    yield Row("The same, against start-up", ours, "importing NumPy, SciPy and Polars", imports, 1.25)


def large_csv():
    path = csv(1_000_000, 20)
    fit = (BETAWEIGHT, "fit", path, "y ~ .", "--show", "none")
    ours, job = command(*fit, repeats=10)[0], f"Whole command, {path.stat().st_size / 1e6:.0f} MB CSV, `--show none`"
    theirs, printed = in_rscript(FIXEST, path, os.environ.get("FIXEST_RSCRIPT", "Rscript"))
    same_coefficients(path, printed)
    yield Row(job, ours, "fread + fixest", theirs, 0.5, f"{peak_megabytes(*fit):.0f} MB of at most 400")
    script = (sys.executable, "-c", POLARS_DS, path)
    yield Row(
        "The same, against the fastest",
        ours,
        "polars-ds",
        command(*script, repeats=10)[0],
        1,
        note=f"it takes {peak_megabytes(*script):.0f} MB",
    )


def large_sav():
    from polars_readstat import write_readstat

    path = stored("1000000x59.sav", lambda path: write_readstat(regression_frame(1_000_000, 59), str(path)))
    theirs, printed = in_rscript(FOREIGN, path, repeats=2)
    same_coefficients(path, printed)
    for show, job in (("none", "Whole command, .sav, 1,000,000 × 60, `--show none`"), ("checks", "With the checks")):
        fit = (BETAWEIGHT, "fit", path, "y ~ .", "--show", show)
        memory = f"{peak_megabytes(*fit):.0f} MB of at most 500"
        yield Row(job, command(*fit, repeats=2)[0], "`foreign` + `lm`", theirs, 0.5 if show == "none" else None, memory)


def reports():
    with tempfile.TemporaryDirectory() as folder:
        report, path = Path(folder, "report.html"), csv(500, 8)
        small = command(BETAWEIGHT, "fit", path, "y ~ .", "-o", report)[0]
        theirs = command(sys.executable, "-c", STATSMODELS + PLOTS, path, folder, repeats=3)[0]
        yield Row(
            "HTML report, 500 × 8", small, "statsmodels plots", theirs, 0.5, f"{report.stat().st_size / 1e6:.1f} MB"
        )
        large = command(BETAWEIGHT, "fit", csv(1_000_000, 20), "y ~ .", "-o", report, repeats=3)[0]
        size = f"{report.stat().st_size / 1e6:.1f} MB of at most 5"
        yield Row("HTML report, 1,000,000 × 20 CSV", large, "the small report", small, 3, size)


def long_syntax():
    def write(path, rounds):
        commands = []
        for i in range(rounds):
            commands += [
                f"COMPUTE v{i}_{j} = x{j % 8 + 1} * {j + 1} + LN(ABS(x{(i + j) % 8 + 1}) + 1)." for j in range(8)
            ]
            commands += [
                f"RECODE v{i}_0 (LO THRU 0=0) (ELSE=1) INTO r{i}.",
                f"IF (x1 > 0 AND r{i} = 1) v{i}_1 = v{i}_2.",
            ]
            commands += [f"REGRESSION /DEPENDENT y /METHOD=ENTER v{i}_1 v{i}_3 v{i}_5."]
        path.write_text("\n".join(commands), encoding="utf-8")

    first, second = (
        command(
            BETAWEIGHT, "run", stored(f"{n}.sps", lambda path, n=n: write(path, n)), "--data", csv(5_000, 8), repeats=3
        )[0]
        for n in (50, 100)
    )
    yield Row("Syntax: 500 transformations and 50 regressions, 5,000 rows", first)
    yield Row("The same, twice as long", second, "the first", first, 2)


def parquet():
    """Files of a million rows each, read through a pattern."""
    for millions in (1, 10, 100):
        for part in range(millions):
            path = stored(
                f"part-{part:02}.parquet",
                lambda path, part=part: (
                    regression_frame(1_000_000, 20, part).select(pl.all().round(3)).write_parquet(path)
                ),
            )
        pattern = path.with_stem({1: "part-00", 10: "part-0?", 100: "part-??"}[millions])
        for show in ("none", "checks"):
            fit = (BETAWEIGHT, "fit", pattern, "y ~ .", "--show", show)
            memory = f"{peak_megabytes(*fit):.0f} MB of at most 1,000"
            yield Row(f"Parquet, {millions:,},000,000 × 20, `--show {show}`", command(*fit, repeats=1)[0], note=memory)
