"""FREQUENCIES, EXAMINE, MEANS, T-TEST, ONEWAY and GRAPH, against tests/oracles/spss_procedures.R."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from betaweight.analysis.descriptives.counted import Counted
from betaweight.errors import InputError
from betaweight.report.document import Figure

R = json.loads((Path(__file__).parents[1] / "oracles" / "spss_procedures.json").read_text())
DATA = pl.DataFrame(R["data"], strict=False)
EVERYTHING = """
FREQUENCIES y k /STATISTICS ALL /NTILES 4.
EXAMINE y BY k /PERCENTILES /PLOT NPPLOT SPREADLEVEL.
MEANS y x BY k BY arm /CELLS ALL /STATISTICS ALL.
T-TEST GROUPS=arm(1 2) /VARIABLES y x.
T-TEST PAIRS y x.
T-TEST /TESTVAL 3 /VARIABLES y.
ONEWAY y BY k /STATISTICS ALL /POSTHOC TUKEY T2 DUNNETT /CONTRAST 1 -1 0 0 /POLYNOMIAL 2 /ES=OVERALL.
"""
PLOTS = """
FREQUENCIES y /HISTOGRAM NORMAL /BARCHART PERCENT /FORMAT NOTABLE.
EXAMINE y BY arm /PLOT BOXPLOT NPPLOT /NOTOTAL /ID k.
ONEWAY y BY k /PLOT MEANS.
GRAPH /SCATTERPLOT(BIVAR)=x WITH y BY arm /TITLE 'Mine'.
GRAPH /SCATTERPLOT(MATRIX)=x y k BY arm.
"""


@pytest.fixture
def first(run):
    return lambda syntax, data=DATA: run(syntax, data).to_dict()["tables"][0]


def agrees(row, expected, rel=1e-9):
    for key, value in expected.items():
        assert row[key] == pytest.approx(value, rel=rel), key


def leaves(value):
    if isinstance(value, dict):
        return [leaf for key, each in value.items() if key not in ("line", "group") for leaf in leaves(each)]
    return [leaf for each in value for leaf in leaves(each)] if isinstance(value, list) else [value]


def sizes(row):
    return np.array([[each[key] for key in ("estimate", "ci_low", "ci_high")] for each in row["effect_sizes"]])


def test_a_frequency_table_keeps_missing_values_apart(first):
    data = pl.DataFrame({"a": [2, 1, 9, 2, None, 2, 3, 3], "s": [*"bAab", "", *"bbb"]})
    start = "MISSING VALUES a (9).\nVALUE LABELS a 2 'Two'.\nFREQUENCIES "
    found = first(start + "a /STATISTICS MODE MEDIAN.", data)
    assert [tuple(row[key] for key in ("level", "n", "percent", "cumulative_percent")) for row in found["rows"]] == [
        ("1", 1, 12.5, pytest.approx(100 / 6)),
        ("Two", 3, 37.5, pytest.approx(400 / 6)),
        ("3", 2, 25, 100),
        ("9", 1, 12.5, None),
        ("(missing)", 1, 12.5, None),
    ]
    agrees(found["statistics"][0], {"n": 6, "missing": 2, "mode": 2, "median": 2, "max": 3})
    for rest, values in {
        "a /FORMAT DFREQ": [2, 3, 1, 9, None],
        "a /FORMAT DVALUE /MISSING INCLUDE": [9, 3, 2, 1, None],
        "a s /FORMAT LIMIT(4)": ["", "A", "a", "b"],
        "a /FORMAT NOTABLE": [],
    }.items():
        assert [row["value"] for row in first(f"{start}{rest}.", data)["rows"]] == values


def test_a_date_is_listed_as_a_date(first):
    found = first("COMPUTE day = DATE.DMY(k, 3, 2024).\nFORMATS day (DATE11).\nFREQUENCIES day.")
    assert found["rows"][1]["level"] == "2024-03-02"


@pytest.mark.parametrize("method", R["percentiles"])
def test_percentiles(first, method):
    row = first(f"EXAMINE y /PERCENTILES({' '.join(map(str, R['percents']))}) {method}.", DATA[:50])["rows"][0]
    assert list(row["percentiles"].values()) == pytest.approx(R["percentiles"][method])


def test_examine(first):
    rows = first("EXAMINE y BY k.")["rows"]
    assert [row["level"] for row in rows] == [None, "1", "2", "3", "4"]
    for row, expected in zip(rows, R["explore"], strict=True):
        agrees(row, expected, 1e-6)
    assert first("EXAMINE y.", DATA[:40])["rows"][0]["trimmed_mean"] == pytest.approx(R["trimmed_mean"])
    levels = [row["by"] for row in first("EXAMINE y BY w k BY arm /NOTOTAL.")["rows"]]
    assert levels == [["w"]] * 3 + [["k", "arm"]] * 8


def test_examine_is_listwise_unless_told_and_numbers_cases_as_spss_does(first):
    data = pl.DataFrame({"a": [5, 1, 5, 1, 3, 9], "b": [1, 2, 3, 4, 5, None]})
    row = first("EXAMINE a b /STATISTICS EXTREME(2).", data)["rows"][0]
    assert (row["n"], row["missing"], [each["case"] for each in row["extremes"]]) == (5, 1, [1, 3, 4, 2])
    assert first("EXAMINE a b /MISSING PAIRWISE.", data)["rows"][0]["max"] == 9


@pytest.mark.parametrize("n", [12, 150])
def test_lilliefors_rejects_normal_samples_at_its_level(n):
    samples = np.random.default_rng(n).normal(size=(2_000, n))
    p = np.array([Counted.of(each, np.ones(n)).lilliefors()[1] for each in samples])
    assert (p < 0.05).mean() == pytest.approx(0.05, abs=0.015)


def test_t_tests(first):
    agrees(first("T-TEST /TESTVAL=14 /VARIABLES=y /CRITERIA=CI(.90).")["rows"][0], R["one_sample"])
    agrees(first("T-TEST GROUPS=k(3) /VARIABLES=y.")["rows"][0], R["cut"])
    for syntax, key in (("GROUPS=arm /VARIABLES=y", "independent"), ("PAIRS=y WITH x (PAIRED)", "paired")):
        row = first(f"T-TEST {syntax}.")["rows"][0]
        agrees(row, R[key])
        assert sizes(row)[:2] == pytest.approx(np.array(R[f"{key}_sizes"]), abs=1e-6)
    names = [row["name"] for row in first("T-TEST PAIRS=y x k / w WITH y x.")["rows"]]
    assert names == ["y - x", "y - k", "x - k", "w - y", "w - x"]


def test_oneway(first):
    row = first("ONEWAY y BY k /STATISTICS HOMOGENEITY WELCH /POLYNOMIAL=2 /ES=OVERALL /CONTRAST=1 1 -2 0.")["rows"][0]
    agrees(row, R["oneway"])
    agrees(row["robust"][0], R["welch"])
    assert [each["f"] for each in row["homogeneity"][:2]] == pytest.approx(R["levene"])
    assert sizes(row)[0] == pytest.approx(R["eta_squared"], abs=1e-4)
    assert sizes(row)[1, 0] == pytest.approx(R["epsilon_squared"])
    lines = {each["source"]: each for each in row["anova"]}
    trends = ("Linear Term, Weighted", "Quadratic Term, Weighted", "Deviation from Quadratic")
    assert [lines[name]["ss"] for name in trends] == pytest.approx(R["trends"])
    assert [lines[f"{name} Term, Unweighted"]["f"] for name in ("Linear", "Quadratic")] == pytest.approx(
        R["unweighted_trends"]
    )
    for contrast, printed in zip(row["contrasts"], R["pspp"]["contrasts"], strict=True):
        assert [contrast[key] for key in ("difference", "se", "t", "df")] == pytest.approx(printed[:4])


def test_post_hoc_tests(first):
    def row(method):
        return first(f"ONEWAY y BY k /POSTHOC={method}.")["rows"][0]

    for method, expected in R["pairs"].items():
        found = pl.DataFrame(row(method)["comparisons"]).select("difference", "p", "ci_low", "ci_high")
        assert pytest.approx(np.array([*expected.values()]), abs=1e-6) == found.to_numpy().T, method
    for method, expected in R["adjusted_p"].items():
        assert [each["p"] for each in row(method)["comparisons"]] == pytest.approx(expected, abs=1e-6), method
    for method, expected in R["range_p"].items():
        pairs = [each["p"] for each in row(method)["subsets"] if len(each["levels"]) == 2]
        assert pairs
        assert all(any(p == pytest.approx(each, abs=1e-6) for each in expected) for p in pairs)


def test_means(first):
    found = first("MEANS TABLES=y BY k BY arm /STATISTICS LINEARITY.")
    assert [row["mean"] for row in found["rows"] if all(row["levels"])] == pytest.approx(R["cell_means"])
    assert [row["levels"] for row in found["rows"][-3:]] == [[None, "1"], [None, "2"], [None, None]]
    agrees(found["tests"][0], {"r": R["r"], "eta_squared": R["eta_squared"][0]})


def test_fractional_weights_as_in_pspp(first):
    row = first("WEIGHT BY part.\nEXAMINE y /PERCENTILES(5 10 25 50 70 75 90 95).")["rows"][0]
    assert list(row["percentiles"].values()) == pytest.approx(R["pspp"]["percentiles"][0])
    printed = [each[0] for each in R["pspp"]["descriptives"][:5]]
    assert [row[key] for key in ("mean", "ci_low", "ci_high", "trimmed_mean", "median")] == pytest.approx(printed)
    row = first("WEIGHT BY part.\nT-TEST GROUPS=arm(1 2) /VARIABLES=y.")["rows"][0]
    pooled, welch = R["pspp"]["t_test"]
    assert [row[key] for key in ("levene_f", "t", "df", "welch_t", "welch_df")] == pytest.approx(
        [pooled[0], *pooled[2:4], *welch[:2]]
    )


@pytest.mark.parametrize(
    ("before", "same"),
    [
        ("WEIGHT BY w.", DATA[np.repeat(np.arange(DATA.height), DATA["w"])]),
        ("COMPUTE on = w > 1.\nFILTER BY on.", DATA.filter(pl.col("w") > 1)),
        ("SORT CASES BY x.\nCOMPUTE on = w > 1.\nSPLIT FILE BY on.", DATA.filter(pl.col("w") > 1)),
        ("TEMPORARY.\nSELECT IF w > 1.\nGRAPH /BAR=COUNT BY k.", DATA),
    ],
)
def test_the_cases_in_force_are_the_ones_used(run, before, same):
    found = [each for each in run(before + EVERYTHING, DATA).to_dict()["tables"] if each["group"] != {"on": "0"}]
    assert leaves(found) == pytest.approx(leaves(run(EVERYTHING, same).to_dict()["tables"]))


def test_user_missing_values_count_as_missing(run):
    tests = EVERYTHING.replace("/NTILES 4", "/FORMAT NOTABLE")
    coded = run("RECODE y (LO THRU 12 = 99) /k (4 = 9).\nMISSING VALUES y (99) k (9)." + tests, DATA)
    blank = run("RECODE y (LO THRU 12 = SYSMIS) /k (4 = SYSMIS)." + tests, DATA)
    assert leaves(coded.to_dict()["tables"]) == pytest.approx(leaves(blank.to_dict()["tables"]))


@pytest.mark.parametrize(
    "before",
    [
        "COMPUTE y = 5.",
        "COMPUTE y = $SYSMIS.",
        "SELECT IF $CASENUM < 2.",
        "COMPUTE k = $CASENUM.\nSELECT IF k < 5.",
        "COMPUTE w = 0.01.\nWEIGHT BY w.",
    ],
)
def test_data_that_define_nothing_give_blanks(run, before):
    results = run(before + EVERYTHING + PLOTS, DATA)
    assert len(json.loads(results.to_json())["tables"]) == 10
    assert "nan" not in repr(results).lower().replace("significan", "")


def test_what_is_not_built_is_named(run):
    syntax = "FREQUENCIES y /GROUPED=y.\nEXAMINE y /MESTIMATORS HUBER(1.339) /PLOT NONE.\n"
    syntax += "ONEWAY y BY k /POSTHOC QREGW LSD.\nGRAPH /PIE=COUNT BY k."
    messages = [finding.message for finding in run(syntax, DATA).findings if finding.code == "command_skipped"]
    assert all(
        name in message for name, message in zip(("GROUPED", "MESTIMATORS", "QREGW", "PIE"), messages, strict=True)
    )
    with pytest.raises(InputError, match="FREQUENCIES expected"):
        run("FREQUENCIES y /STATISTICS=AVERAGE.", DATA)


def test_each_analysis_names_its_command_and_line(run):
    results = run("REGRESSION /DEPENDENT y /METHOD=ENTER x.\n\nUNIANOVA y BY k.", DATA)
    expected = [("REGRESSION", 1), ("UNIANOVA", 3)]
    assert [(each.command, each.line) for each in results] == expected
    assert [(each["command"], each["line"]) for each in results.to_dict()["analyses"]] == expected


def test_plots(run):
    results = run(PLOTS, DATA)
    figures = {block.title: block for block in results.document(full=True).blocks if isinstance(block, Figure)}
    assert len(figures) == 10
    drawn = {title: figure.draw() for title, figure in figures.items() if "arm = 2" not in title}
    marks = [line.get_xydata() for line in drawn["Mine"].axes[0].lines if line.get_label() == "cases"]
    assert marks[1].tolist() == DATA.filter(arm=2).select("x", "y").to_numpy().tolist()
    medians = [
        line.get_xdata()[0] for line in drawn["Boxplot of y by arm"].axes[0].lines if line.get_label() == "median"
    ]
    assert medians == pytest.approx([DATA.filter(arm=arm)["y"].median() for arm in (1, 2)])
    assert not any(isinstance(block, Figure) for block in results.document().blocks)


def chart(element, more="", variables="x y arm"):
    data = "".join(f'  DATA: {name}_=col(source(s), name("{name}"))\n' for name in ("x", "y", "arm"))
    return (
        f'GGRAPH /GRAPHDATASET NAME="g" VARIABLES={variables} MISSING=LISTWISE /GRAPHSPEC SOURCE=INLINE.\n'
        f'BEGIN GPL\n  SOURCE: s=userSource(id("g"))\n{data}{more}  ELEMENT: {element}\nEND GPL.\n'
    )


def dots(results):
    (figure,) = (block for block in results.document(full=True).blocks if isinstance(block, Figure))
    return figure.name, [
        line.get_xydata().tolist() for line in figure.draw().findobj(lambda each: each.get_label() == "cases")
    ]


def test_the_chart_builders_scatterplot_is_that_of_graph(run):
    built = run("SELECT IF k > 1.\n" + chart("point(position(x_*y_),\n    color.interior(arm_))"), DATA)
    name, clouds = dots(built)
    assert (name, clouds) == dots(run("SELECT IF k > 1.\nGRAPH /SCATTERPLOT=x WITH y BY arm.", DATA))
    assert sum(map(len, clouds)) == DATA.filter(pl.col("k") > 1).drop_nulls(["x", "y"]).height
    assert not built.findings


def test_the_fit_line_of_a_chart_counts_the_weight(run):
    results = run(
        "WEIGHT BY w.\n" + chart("point(position(x_*y_))").replace("INLINE", "INLINE /FITLINE TOTAL=YES"), DATA
    )
    (figure,) = (block for block in results.document(full=True).blocks if isinstance(block, Figure))
    (line,) = figure.draw().findobj(lambda each: each.get_label() == "fit")
    fitted = np.polyfit(DATA["x"], DATA["y"], 1, w=DATA["w"].sqrt())
    assert line.get_ydata() == pytest.approx(np.polyval(fitted, [DATA["x"].min(), DATA["x"].max()]))


@pytest.mark.parametrize(
    ("syntax", "figures", "said"),
    [
        (chart("interval(position(summary.count(bin.rect(y_))), shape.interior(shape.square))"), 1, ""),
        (chart("point(position(x_*y_))\n  ELEMENT: line(position(smooth.loess(x_*y_)))"), 1, "its curves"),
        (chart("point(position(x_*y_))", "  TRANS: y_=eval(y_ * 2)\n"), 0, "was skipped"),
        (chart("point(position(x_*y_))", variables='x MEAN(y)[name="y"]'), 0, "was skipped"),
        ("ALTER TYPE arm (A8).\n" + chart("point(position(arm_*y_))"), 0, "was skipped"),
        (chart("line(position(x_*y_))"), 0, "was skipped"),
    ],
)
def test_other_charts_are_drawn_as_typed_or_named_as_skipped(run, syntax, figures, said):
    results = run(syntax, DATA)
    assert sum(isinstance(block, Figure) for block in results.document(full=True).blocks) == figures
    assert [said in each.message for each in results.findings] == ([True] if said else [])


def test_reshapes_are_those_of_r(data_after):
    numbered = "COMPUTE id = $CASENUM.\nVARSTOCASES /MAKE score FROM y x part /INDEX=time."
    assert data_after(numbered, DATA) == R["long"]
    cases = DATA.select("k", "arm", "y", turn=pl.col("y").cum_count().over("k", "arm")).filter(pl.col("turn") < 5)
    assert data_after("SORT CASES BY arm turn.\nCASESTOVARS /ID=arm turn /INDEX=k.", cases) == R["wide"]
