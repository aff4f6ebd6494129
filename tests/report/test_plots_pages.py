"""Which plots an analysis has, how they fit on the page, and how they sit in a user's program."""

import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import matplotlib.style
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from report.plot_samples import MODELS, collisions, model, points, row_names, study, texts, wide

import betaweight as bw
from betaweight.report import plots
from betaweight.report.document import plain
from betaweight.report.plots import lettering
from betaweight.report.plots.scales import number_labels, round_ticks
from betaweight.report.writers.figures import encode

pytestmark = pytest.mark.filterwarnings("error")
OF_RESIDUALS = ["residuals", "studentized", "scale_location", "histogram", "pp", "qq", "influence", "added_variable"]
OF_THE_FIT = ["coefficients", "importance", "shared_variance"]


def correlations():
    rows = {"name": ["y", "a", "b", "n"], "y": [1, 0.5, 0.3, 80], "a": [0.5, 1, 0.2, 80], "b": [0.3, 0.2, 1, 80]}
    return pl.DataFrame(rows, strict=False)


def with_gaps():
    return study().with_columns(age=pl.when(pl.int_range(240) % 9 > 0).then("age"))


def first_row(level, otherwise):
    return pl.when(pl.int_range(pl.len()) == 5).then(pl.lit(level)).otherwise(otherwise)


AWKWARD = {
    "matrix": lambda: bw.regress(correlations(), "y ~ a + b", matrix=True),
    "perfect": lambda: bw.regress(study().with_columns(y=pl.col("age") * pl.col("stress")), "y ~ age * stress + sex"),
    "perfect curve": lambda: bw.regress(study().with_columns(y=(pl.col("age") - 50) ** 2), "y ~ age + age^2"),
    "intercept": lambda: bw.regress(study(), "y ~ 1"),
    "origin": lambda: bw.regress(study(), "y ~ site + age", no_intercept=True),
    "one df": lambda: bw.regress(study(4), "y ~ age + support"),
    "no slope": lambda: bw.regress({"y": [1, 2, 1, 2, 3, 3], "x": [0, 0, 1, 1, 0, 1]}, "y ~ x"),
    "aliased": lambda: bw.regress(study().with_columns(copy="age", same=1), "y ~ age + copy + same + support"),
    "lone case": lambda: bw.regress(study().with_columns(site=first_row("Alone", "site")), "y ~ site * age", se="hc3"),
    "empty cell": lambda: bw.regress(study().remove(site="North", sex="M"), "y ~ site * sex"),
    "pairwise": lambda: bw.regress(with_gaps(), "y ~ age + support", missing="pairwise"),
    "mean": lambda: bw.regress(with_gaps(), "y ~ age + age^2 + age^3", missing="mean"),
    "product alone": lambda: bw.regress(study(), "y ~ age:support + log(stress)", cluster="f"),
    "nothing enters": lambda: bw.regress(study(), "w ~ age + stress", method="subsets"),
    "far outlier": lambda: bw.regress(study().with_columns(age=first_row(1e7, "age")), "y ~ age + support"),
}


def test_the_plots_come_in_the_order_of_a_report():
    effects = ["means:site", "interaction:optimism:support", "interaction:age^2", "johnson_neyman:optimism:support"]
    assert model("hierarchical").plots == [
        "scatterplot_matrix",
        OF_THE_FIT[0],
        "forest",
        *OF_THE_FIT[1:],
        *effects,
        *OF_RESIDUALS,
    ]


def test_only_those_that_apply_are_listed():
    assert AWKWARD["matrix"]().plots == OF_THE_FIT
    assert AWKWARD["perfect"]().plots == ["scatterplot_matrix", *OF_THE_FIT, "means:sex", "interaction:age:stress"]
    assert AWKWARD["intercept"]().plots == ["histogram", "pp", "qq"]


def test_a_name_may_be_bare_or_in_any_order():
    result = model("three-way")
    assert plots.figure(result.analysis, "interaction").name == "interaction:optimism:support"
    assert plots.figure(result.analysis, "Interaction:Site:age").name == "interaction:age:site"
    assert plain(plots.figure(result.analysis, "added_variable:site").title) == "Added-Variable Plots"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("residual", "no plot named 'residual'. Choose from scatterplot_matrix, .* or added_variable"),
        ("subsets", 'needs method="subsets". Choose from'),
        ("added_variable:agee", "Did you mean 'age'"),
    ],
)
def test_a_wrong_name_gets_the_choices(name, message):
    with pytest.raises(bw.InputError, match=message):
        model("plain").plot(name)


def test_listing_reads_no_cases_and_leaves_matplotlib_alone():
    script = (
        "import sys, betaweight as bw; r = bw.regress({'y': [1, 3, 2, 5, 9], 'x': [1, 2, 3, 4, 4]}, 'y ~ x');"
        "assert r.plots and 'matplotlib' not in sys.modules and 'glimpse' not in vars(r);"
        "r.plot('qq')._repr_png_(); assert 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("name", [*MODELS, *AWKWARD])
def test_no_text_is_clipped_or_overlaps(name):
    result = AWKWARD[name]() if name in AWKWARD else model(name)
    found = {each: collisions(figure.draw()) for each, figure in plots.figures(result.analysis).items()}
    assert found and not {each: faults for each, faults in found.items() if faults}


def test_the_check_above_sees_both_faults():
    figure = model("plain").plot("histogram")
    figure.text(0.95, 0.5, "off the edge")
    figure.text(0.5, 0.04, "over the title")
    assert collisions(figure) == ["off the edge", ("Standardized residual", "over the title")]


def test_long_lists_are_cut_to_the_most_important_and_say_so():
    result = model("levels")
    figure, means = plots.figure(result.analysis, "means:school"), result.means["mean"].sort(descending=True)
    assert "24 of the 500 levels" in plain(figure.reading)
    assert [each for each in points(figure.draw(), "filled")[0] if each == each] == [*means.head(12), *means.tail(12)]
    result = bw.regress(wide(200, 40), "y ~ .")
    figure = plots.figure(result.analysis, "coefficients")
    assert "25 of the 40 coefficients" in plain(figure.reading)
    assert set(row_names(figure.draw())) == set(result.coefficients[1:].top_k(25, by=pl.col("t").abs())["name"])


def test_many_products_give_the_strongest_few_and_the_rest_by_name():
    result = bw.regress(wide(200, 6), "y ~ (x0 + x1 + x2 + x3 + x4 + x5)^2")
    products = result.coefficients.filter(pl.col("name").str.contains(":")).sort(pl.col("t").abs())["name"]
    assert {name for name in result.plots if name.startswith("inter")} == {
        f"interaction:{name}" for name in products[3:]
    }
    assert plots.figure(result.analysis, f"interaction:{products[0]}").name == f"interaction:{products[0]}"


def test_long_labels_that_differ_in_the_middle_stay_apart():
    for name in ("coefficients", "shared_variance", "added_variable"):
        shown = [each.get_text() for each in texts(model("wordy").plot(name)) if len(each.get_text()) > 30]
        assert len(shown) == len(set(shown)) >= 12


def test_labels_are_text():
    names = {"age": r"$\frac{ $ 50% \$", "support": "年齢 $a$", "site": "_site"}
    result = bw.regress(study().rename(names), "y ~ `{age}` + `{support}` * `{site}`".format(**names))
    for figure in plots.figures(result.analysis).values():
        drawn = figure.draw()
        drawn.savefig(io.BytesIO(), format="pdf", bbox_inches="tight")
        assert not [each for each in texts(drawn) if "$" in each.get_text() and each.get_parse_math()]
    assert {*names.values(), "_East $x$ & $y"} - {names["age"]} <= {
        each.get_text() for each in texts(result.plot("interaction"))
    }
    assert names["age"].encode() in encode(plots.figure(result.analysis, "coefficients"), "web").data


def test_the_users_settings_neither_change_a_plot_nor_are_changed():
    figure, before = plots.figure(model("hierarchical").analysis, "interaction"), dict(matplotlib.rcParams)
    usual = encode(figure, "png", 60).data
    assert dict(matplotlib.rcParams) == before
    with matplotlib.style.context(["dark_background", "ggplot", {"figure.autolayout": True, "savefig.bbox": "tight"}]):
        assert encode(figure, "png", 60).data == usual


def test_threads_draw_the_same_pictures():
    def pictures(mapper):
        figures = plots.figures(bw.regress(study(80), "y ~ age + support").analysis).values()
        return list(mapper(lambda each: encode(each, "png", 50).data, figures))

    with ThreadPoolExecutor(4) as pool:
        assert pictures(pool.map) == pictures(map)


def test_a_notebook_can_show_a_plot():
    assert model("plain").plot("residuals")._repr_png_()[0].startswith(b"\x89PNG")


@settings(derandomize=True, deadline=None)
@given(st.floats(-1e6, 1e6), st.floats(1e-3, 1e6), st.integers(-20, 20), st.integers(2, 8))
def test_ticks_are_few_inside_the_range_and_printed_exactly(low, span, power, most):
    low, high = low * 10.0**power, (low + span) * 10.0**power
    ticks, slack = round_ticks(low, high, most), 1e-5 * (high - low)
    assert 2 <= len(ticks) <= most and low - slack <= ticks[0] and ticks[-1] <= high + slack
    printed = [float(each.replace("−", "-").replace(",", "")) for each in number_labels(ticks)]
    assert np.abs(np.subtract(printed, ticks)).max() <= 100 * slack


@settings(derandomize=True, deadline=None)
@given(st.text("aW i_:×年\n", max_size=300), st.integers(30, 200), st.integers(1, 4))
def test_wrapped_text_fits_its_room(text, room, lines):
    wrapped = lettering.wrap(text, room, lines)
    assert wrapped.count("\n") < lines and lettering.width(wrapped) <= room
    assert "…" in wrapped or "".join(wrapped.split()) == "".join(text.split())
