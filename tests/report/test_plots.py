"""What is drawn, against the analysis's numbers and against plain NumPy."""

from statistics import NormalDist

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from report.plot_samples import ODD_LEVEL, bars, marks, model, points, row_names, study, texts, wide

import betaweight as bw
from betaweight.analysis.diagnostics.plot_lines import smooth
from betaweight.report import plots
from betaweight.report.context import Context
from betaweight.report.document import plain
from betaweight.report.plots.normality import histogram, pp
from betaweight.report.plots.quantities import quantity_named
from betaweight.report.plots.residuals import scatter


def cloud(figure):
    x, y = points(figure, "cases", "flagged")
    order = np.lexsort((y, x))
    return x[order], y[order]


def assert_cloud(figure, x, y):
    order = np.lexsort((y, x))
    assert_allclose(cloud(figure), (np.asarray(x)[order], np.asarray(y)[order]), atol=1e-9)


def coefficient(result, name, field="b"):
    return result.coefficients.filter(name=name)[field].item()


def r2(data, *names):
    x = np.c_[np.ones(len(data)), data.select(names).to_numpy()]
    return 1 - np.linalg.lstsq(x, data["y"].to_numpy())[1][0] / (data["y"].var() * (len(data) - 1))


def slope(line):
    (x0, y0), (x1, y1) = line.get_xydata()[[0, -1]]
    return (y1 - y0) / (x1 - x0)


@pytest.mark.parametrize(
    ("name", "x", "y"),
    [
        ("residuals", "predicted", pl.col("residual")),
        ("studentized", "z_predicted", pl.col("studentized_deleted")),
        ("scale_location", "predicted", pl.col("studentized").abs().sqrt()),
        ("influence", "leverage", pl.col("studentized")),
    ],
)
def test_each_case_is_drawn_and_the_flagged_carry_their_row(name, x, y):
    result = model("hierarchical")
    figure, cases = result.plot(name), result.cases.select(x=x, y=y)
    assert_cloud(figure, cases["x"], cases["y"])
    assert {each.get_text() for each in marks(figure, "case")} == set(result.flagged["row"].cast(str)) >= {"2", "3"}


def test_a_label_is_the_id_and_stands_by_its_own_case():
    result = model("three-way")
    figure = result.plot("residuals")
    places = {each.get_text(): each.get_position() for each in marks(figure, "case")}
    assert set(places) == set(result.flagged["id"])
    for who, *case in result.flagged.select("id", "predicted", "residual").iter_rows():
        label, dot = figure.axes[0].transData.transform([places[who], case])
        assert np.hypot(*(label - dot)) < 0.7 * figure.dpi


def test_weighted_residuals_are_evened_and_heavier_cases_are_larger():
    result, weight = model("one"), study()["w"]
    figure = result.plot("residuals")
    assert_cloud(figure, result.cases["predicted"], result.cases["residual"] * weight.sqrt())
    weight_at = dict(zip(result.cases["predicted"].round(9), weight, strict=True))
    by_size = sorted(marks(figure, "cases"), key=lambda each: each.get_markersize())
    weights = [[weight_at[x] for x in each.get_xdata().round(9)] for each in by_size]
    assert len(weights) > 2 and all(max(weights[i]) < min(weights[i + 1]) for i in range(len(weights) - 1))


def test_survey_weights_leave_residuals_as_they_are():
    result = bw.regress(study(), "y ~ optimism", sampling_weights="w")
    residual = result.cases["residual"]
    assert_cloud(result.plot("residuals"), result.cases["predicted"], residual)
    assert_allclose(cloud(result.plot("qq"))[1], residual.sort() / result.models[0].fit.see)


@pytest.mark.parametrize("name", ["twelve", "large"])
def test_a_contour_joins_points_of_its_cooks_distance(name):
    result = model(name)
    figure = result.plot("influence")
    levels = [float(each.get_text()) for each in figure.axes[0].get_legend().get_texts()]
    for level, line in zip(levels, marks(figure, "cook"), strict=True):
        h, r = line.get_xydata()[:80].T
        assert_allclose(r * r * h / (1 - h) / len(result.coefficients), level)
        assert r.min() < figure.axes[0].get_ylim()[1]


def test_the_trend_follows_a_line_exactly_and_gives_the_means_of_few_values():
    x = np.random.default_rng(0).normal(size=200)
    at, trend = smooth(x, 3 - 2 * x, np.ones(200))
    assert_allclose(trend, 3 - 2 * at)
    assert_allclose(smooth(np.array([1.0, 1, 2]), np.array([0.0, 4, 5]), np.array([3.0, 1, 1])), [[1, 2], [1, 5]])


def test_normal_plots_use_bloms_positions():
    result = model("plain")
    z, positions = np.sort(result.cases["z_residual"]), (np.arange(1, 241) - 3 / 8) / 240.25
    assert_cloud(result.plot("pp"), positions, [NormalDist().cdf(each) for each in z])
    assert_cloud(result.plot("qq"), [NormalDist().inv_cdf(each) for each in positions], z)


@pytest.mark.parametrize("frequency", [None, "f"])
def test_a_thinned_sample_is_counted_and_ranked_in_full(frequency):
    data = study(9_000)
    result = bw.regress(data, "y ~ age + support", frequency=frequency)
    z = np.sort(np.repeat(result.cases["z_residual"].to_numpy(), data["f"] if frequency else 1))
    left, right, _, counts = bars(result.plot("histogram"), "counts")
    assert_allclose(counts, np.searchsorted(z, right) - np.searchsorted(z, left))
    assert counts.sum() == len(z)
    scores, drawn = cloud(result.plot("qq"))
    rank = (np.searchsorted(z, drawn - 1e-11) + 1 + np.searchsorted(z, drawn + 1e-11)) / 2
    assert_allclose([NormalDist().cdf(each) for each in scores], (rank - 3 / 8) / (len(z) + 1 / 4))
    assert len(drawn) < 2_100
    assert_allclose(drawn[[0, -1]], z[[0, -1]])
    assert "thinned" in plain(plots.figure(result.analysis, "qq").reading)
    assert "thinned" not in plain(plots.figure(model("plain").analysis, "qq").reading)


def test_frequencies_equal_repeated_rows():
    data, formula = study(60), "y ~ age + support"
    counted = bw.regress(data, formula, frequency="f")
    repeated = bw.regress(data[np.repeat(np.arange(60), data["f"])], formula)
    assert_allclose(*(bars(each.plot("histogram"), "counts") for each in (counted, repeated)))
    for name, mark in [("histogram", "normal"), ("residuals", "trend"), ("scatterplot_matrix", "fit")]:
        assert_allclose(*(points(each.plot(name), mark) for each in (counted, repeated)), atol=1e-9)
    positions, expected = cloud(repeated.plot("pp"))
    means = pl.DataFrame({"x": positions, "y": expected}).group_by(pl.col("y").round(10)).mean()
    assert_cloud(counted.plot("pp"), means["x"], means["y"])


def test_the_normal_curve_holds_as_many_cases_as_the_bars():
    figure = model("plain").plot("histogram")
    (left, right, _, counts), (x, y) = bars(figure, "counts"), points(figure, "normal")
    assert np.trapezoid(y, x) == pytest.approx((counts * (right - left)).sum(), rel=0.002)


@pytest.mark.parametrize("options", [{}, {"center": True}, {"no_intercept": True}])
def test_the_cloud_of_an_added_variable_plot_has_the_slope_b(options):
    result = bw.regress(study(), "y ~ age + site + optimism * support", **options)
    for name in ("age", "site[North]", "optimism:support") if "no_intercept" in options else ("age", "site[South]"):
        figure = result.plot(f"added_variable:{name}")
        x, y = cloud(figure)
        assert x @ y / (x @ x) == pytest.approx(coefficient(result, name))
        assert slope(marks(figure, "fit")[0]) == pytest.approx(coefficient(result, name))


def test_added_variables_are_the_residuals_of_two_weighted_regressions():
    data = study()
    others, root = np.c_[np.ones(240), data["support"]], data["w"].sqrt().to_numpy()[:, None]
    both = data.select("age", "y").to_numpy()
    left = both - others @ np.linalg.lstsq(others * root, both * root)[0]
    assert_cloud(bw.regress(data, "y ~ age + support", weights="w").plot("added_variable:age"), *left.T)


def test_the_grid_of_added_variables_has_each_slope_under_its_name():
    result = model("plain")
    figure = result.plot("added_variable")
    assert [each.get_text() for each in marks(figure, "title")] == ["age", "optimism", "support"]
    assert_allclose([slope(each) for each in marks(figure, "fit")], result.coefficients["b"][1:])


def test_the_matrix_has_each_pairs_own_line_in_the_variables_units():
    data, names = study(), ["age", "support", "y"]
    figure = bw.regress(data, "y ~ age + site + support", center=True, weights="w").plot("scatterplot_matrix")
    for line, (row, column) in zip(marks(figure, "fit"), [(1, 0), (2, 0), (2, 1)], strict=True):
        x, y = data[names[column]], data[names[row]]
        assert_allclose(line.get_xdata(), [x.min(), x.max()])
        assert_allclose(line.get_ydata(), np.polyval(np.polyfit(x, y, 1, w=data["w"].sqrt()), line.get_xdata()))


def test_coefficients_are_betas_with_the_chosen_errors():
    result = bw.regress(study(), "y ~ age + sex + optimism + support", se="hc3")
    figure, table = result.plot("coefficients"), result.coefficients[1:]
    assert row_names(figure) == ["age", "sex: M", "optimism", "support"]
    limits = table.select(pl.col("ci_low", "ci_high") * pl.col("beta") / pl.col("b")).to_numpy()
    assert_allclose(points(figure, "intervals")[0], limits.ravel())
    for name, wanted in (("filled", table["p"] < 0.05), ("hollow", table["p"] >= 0.05)):
        assert wanted.any()
        assert_allclose(points(figure, name), [table["beta"].filter(wanted), wanted.arg_true()])


def test_importance_is_ranked_and_sums_to_r2():
    result = model("plain")
    figure, table = result.plot("importance"), result.importance.sort("shapley", descending=True)
    assert row_names(figure) == table["term"].to_list()
    assert_allclose(bars(figure, "shares")[1], 100 * table["shapley"])
    assert bars(figure, "shares")[1].sum() == pytest.approx(100 * r2(study(), "age", "optimism", "support"))


def test_each_number_of_the_venn_diagram_lies_in_its_terms_circles():
    result, names = model("plain"), ["age", "optimism", "support"]
    figure = result.plot("shared_variance")
    circles = figure.axes[0].patches
    for name, terms, share in result.commonality.iter_rows():
        [text] = marks(figure, name)
        inside = [np.hypot(*np.subtract(text.get_position(), each.center)) < each.radius for each in circles]
        assert inside == [each in terms for each in names]
        shown = float(text.get_text().replace("−", "-").replace("< 0.1", "0").rstrip("%"))
        assert shown == pytest.approx(100 * share, abs=0.05)


def test_bars_of_unique_and_shared_variance():
    data = study().with_columns(north=pl.col("site") == "North", south=pl.col("site") == "South")
    columns = {"age": ["age"], "site": ["north", "south"], "optimism": ["optimism"], "support": ["support"]}
    figure = bw.regress(data, "y ~ " + " + ".join(columns)).plot("shared_variance")
    every = [column for each in columns.values() for column in each]
    start, end, *_ = bars(figure, "shared")
    for name, unique, shared in zip(row_names(figure), bars(figure, "unique")[1], end - start, strict=True):
        rest = [column for column in every if column not in columns[name]]
        assert unique == pytest.approx(100 * (r2(data, *every) - r2(data, *rest)))
        assert unique + shared == pytest.approx(100 * r2(data, *columns[name]))


def test_means_and_their_intervals():
    result = model("hierarchical")
    figure = result.plot("means:site")
    assert row_names(figure) == result.means["level"].to_list()
    assert_allclose(points(figure, "filled")[0], result.means["mean"])
    assert_allclose(points(figure, "intervals")[0], result.means.select("ci_low", "ci_high").to_numpy().ravel())


def test_a_product_of_factors_shows_the_cell_means():
    data = study()
    figure = bw.regress(data, "y ~ site * sex").plot("interaction")
    sites = [each.get_text() for each in figure.axes[0].get_xticklabels()]
    for sex in "FM":
        assert_allclose(points(figure, sex)[1], [data.filter(site=site, sex=sex)["y"].mean() for site in sites])


@pytest.mark.parametrize(
    "names", [("optimism", "support", None), ("age", "site", None), ("optimism", "support", "stress")]
)
def test_the_lines_of_an_interaction_have_the_simple_slopes(names):
    result = model("three-way")
    figure = result.plot("interaction:" + ":".join(filter(None, names)))
    slopes = result.slopes.filter(pl.col("moderator2").eq_missing(names[2]), predictor=names[0], moderator=names[1])
    assert_allclose([slope(line) for axes in figure.axes for line in axes.lines], slopes["b"])
    assert len({repr(line._unscaled_dash_pattern) for line in figure.axes[0].lines}) == 3  # told apart without colour
    if names[1] == "site":
        assert ODD_LEVEL in [each.get_text() for each in figure.axes[0].get_legend().get_texts()]


@pytest.mark.parametrize("kind", [pl.String, pl.Float64])
def test_a_group_has_no_line_where_it_has_no_cases(kind):
    data = study().select("y", "age", band=(pl.col("age") > pl.col("age").median()).cast(int).cast(kind)).drop_nulls()
    lines = bw.regress(data, "y ~ age * band").plot("interaction").axes[0].lines
    ends = data.group_by("band").agg(low=pl.col("age").min(), high=pl.col("age").max()).sort("band")
    assert_allclose([line.get_xdata()[[0, -1]] for line in lines], ends.select("low", "high"))


def test_the_curve_is_the_fitted_quadratic_and_turns_where_marked():
    data = study()
    figure = bw.regress(data, "y ~ age + age^2", center=True).plot("interaction:age^2")
    fit, (x, y) = np.polyfit(data["age"], data["y"], 2), points(figure, "curve")
    assert_allclose(y, np.polyval(fit, x))
    assert_allclose(points(figure, "bounds")[0], -fit[1] / (2 * fit[0]))
    assert f"Maximum at {-fit[1] / (2 * fit[0]):.2f}" in [each.get_text() for each in texts(figure)]
    assert_allclose(cloud(figure)[1], data.sort("age")["y"], atol=0.002)


def test_the_johnson_neyman_band_touches_zero_at_the_bounds():
    result = model("hierarchical")
    figure, [region] = result.plot("johnson_neyman"), result.johnson_neyman.to_dicts()
    bounds = np.unique(points(figure, "bounds")[0])
    assert_allclose(bounds, [each for each in (region["low"], region["high"]) if each > study()["support"].min()])
    for band in figure.axes[0].patches:
        x, y = band.get_xy()[:-1].T
        within, (low, high) = ~np.isin(x[: len(x) // 2], bounds), np.split(y, 2)
        assert set((low * high[::-1])[within] > 0) == {band.get_label() == "significant"}
        assert_allclose((low * high[::-1])[~within], 0, atol=1e-9)
    assert len(figure.axes[0].patches) == len(bounds) + 1 > 1


def test_the_selection_path_has_each_steps_r2():
    result = model("stepwise")
    figure = result.plot("selection_path")
    assert row_names(figure) == [f"+ {term}" for term in result.steps["term"]]
    assert_allclose(points(figure, "r2")[0], [r2(wide(200, 10), *each.terms) for each in result.models])


def test_the_subsets_plot_has_each_sizes_score_and_terms():
    result = model("subsets")
    figure = result.plot("subsets")
    assert_allclose(points(figure, "best"), result.subsets.select("size", "bic").to_numpy().T)
    held = [(size, row_names(figure, 1)[int(row)]) for size, row in points(figure, "held", "chosen terms").T]
    assert sorted(held) == sorted(
        (size, term) for size, terms in result.subsets["size", "terms"].rows() for term in terms
    )
    assert {row_names(figure, 1)[int(row)] for row in points(figure, "chosen terms")[1]} == set(result.models[-1].terms)


def test_any_two_columns_can_be_plotted():
    result = bw.regress(study().rename({"stress": "leverage"}), "y ~ age + leverage + site")
    context = Context(result.analysis)

    def drawn(plot, *names):
        return plot(context, *(quantity_named(context, name) for name in names)).draw()

    assert_cloud(drawn(scatter, "cook", "age"), study()["age"], result.cases["cook"])
    assert_cloud(drawn(scatter, "*leverage", "leverage"), study()["stress"], result.cases["leverage"])
    by_site = drawn(scatter, "y", "site")
    sites, (x, y) = [each.get_text() for each in by_site.axes[0].get_xticklabels()], cloud(by_site)
    assert [sites[round(each)] for each in x[np.argsort(y)]] == study().sort("y")["site"].to_list()
    left, right, _, counts = bars(drawn(histogram, "leverage"), "counts")
    assert_allclose([(left + right) / 2, counts], np.unique(study()["stress"], return_counts=True))
    age = study()["age"].sort()
    assert_allclose(cloud(drawn(pp, "age"))[1], [NormalDist(age.mean(), age.std()).cdf(a) for a in age])
