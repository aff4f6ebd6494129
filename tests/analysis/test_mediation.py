"""Mediation against lavaan and R, under every kind of weight, and what it refuses. All data are simulated."""

import json
import re

import numpy as np
import polars as pl
import pytest
from studies import ORACLES, close

import betaweight as bw
from betaweight import limits

DATA = pl.read_csv(ORACLES / "mediation.csv")
EXPECTED = json.loads((ORACLES / "mediation.json").read_text())
BOTH = {"w": "2,4", "z": "0,2"}
MODELS = {
    "parallel": ("y ~ x + age", ["m1", "m2"], {}),
    "serial": ("y ~ x", ["m3 ~ m2 + age", "m2 ~ x + m1", "m1"], {}),
    "weighted": ("y ~ x + age", ["m1"], {"sampling_weights": "wt"}),
    "arms": ("y ~ arm", ["m1"], {"focus": "arm"}),
    "by_arm": ("y ~ x", ["m1 ~ x*arm"], {}),
    "two_stages": ("y ~ x + m1*z", ["m1 ~ x*w"], {"at": BOTH}),
    "three_way": ("y ~ x", ["m1 ~ x*w*z"], {"at": BOTH}),
    "additive": ("y ~ x", ["m1 ~ x*(w + z)"], {"at": BOTH}),
    "every_path": ("y ~ (x + m1 + m2)*w", ["m1", "m2 ~ (x + m1)*w"], {"at": {"w": "2,4"}}),
    "natural": ("y ~ t*m1 + age", ["m1"], {"focus": "t"}),
}


def mediate(formula="y ~ x + age", mediator=("m1",), data=DATA, **options):
    return bw.regress(data, formula, mediator=mediator, **{"focus": "x", **options})


def row(result, name="x > m1 > y"):
    return result.mediation.filter(pl.col("name") == name).row(0, named=True)


def limits_of(record, prefix=""):
    return [record[f"{prefix}ci_low"], record[f"{prefix}ci_high"]]


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("model", MODELS)
def test_effects_are_lavaans(model, center):
    formula, mediators, options = MODELS[model]
    result = mediate(formula, mediators, bootstrap=100, center=center, **options)
    effects = result.mediation.select("name", "level", "where", "where2", "effect").rows()
    indices = result.moderated_mediation.select(
        pl.lit("index").alias("kind"), "moderator", "where", "moderator2", "where2", "index"
    )
    found = {"|".join(filter(None, key)): value for *key, value in (*effects, *indices.rows())}
    expected = EXPECTED["effects"][model]
    close([found[key] for key in expected], list(expected.values()), rtol=2e-5, atol=1e-6)  # lavaan iterates


def test_tests_intervals_and_sensitivity_are_those_of_r():
    result, drawn = mediate(mediator=["m1", "m2"], bootstrap=20_000), EXPECTED["bootstrap"]
    for name in ("total", "direct"):
        close([row(result, name)[key] for key in ("effect", "se", "p")], EXPECTED[name])
    close(limits_of(row(result)), drawn["first"], atol=0.008)
    close(limits_of(row(result), "standardized_"), drawn["standardized"], atol=0.008)
    close(limits_of(row(result, "indirect")), drawn["sum"], atol=0.008)
    close(limits_of(result.indirect_contrasts.row(0, named=True)), drawn["difference"], atol=0.012)
    close(row(mediate())["rho"], EXPECTED["rho"])


def test_a_table_of_correlations_gets_monte_carlo_intervals():
    numbers = DATA.select("x", "age", "m1", "m2", "y")
    table = pl.concat([numbers.corr(), numbers.mean(), numbers.std(), numbers.count().cast(pl.Float64)])
    table = table.insert_column(0, pl.Series("name", [*numbers.columns, "mean", "sd", "n"]))
    result, drawn = mediate(mediator=["m1", "m2"], data=table, matrix=True), EXPECTED["monte_carlo"]
    close(result.mediation["effect"], mediate(mediator=["m1", "m2"]).mediation["effect"])
    close(limits_of(row(result)), drawn["first"], atol=0.007)
    close(limits_of(row(result, "indirect")), drawn["sum"], atol=0.007)
    close(limits_of(result.indirect_contrasts.row(0, named=True)), drawn["difference"], atol=0.01)
    assert "Monte Carlo" in result.text.short


def test_very_many_rows_get_monte_carlo_intervals_from_the_chosen_errors(monkeypatch):
    monkeypatch.setattr(limits, "RESAMPLED_ROWS", 100)
    result = mediate(se="hc3")
    (a, se_a), (b, se_b) = (
        table.filter(name=name).select("b", "se").row(0)
        for table, name in ((result.equations[0].coefficients, "x"), (result.coefficients, "m1"))
    )
    assert result.mediation_method["intervals"] == "monte_carlo"
    close(row(result)["se"], np.linalg.norm([a * se_b, b * se_a, se_a * se_b]), rtol=0.02)


def test_frequencies_are_repeated_rows_and_clusters_are_drawn_whole():
    counted = DATA.with_row_index("case").with_columns(f=pl.col("case") % 3 + 1)
    repeated = counted.select(pl.all().repeat_by("f").explode())
    weighted, written = mediate(data=counted, frequency="f"), mediate(data=repeated)
    close(
        weighted.mediation.select("effect", "se", "standardized"),
        written.mediation.select("effect", "se", "standardized"),
    )
    twice = mediate(data=pl.concat([counted, counted]), cluster="case")
    close(limits_of(row(twice)), limits_of(row(mediate())))


@pytest.mark.parametrize(
    "options",
    [
        {"se": "hc3"},
        {"strata": "arm", "sampling_weights": "wt"},
        {"weights": "wt"},
        {"cluster": "age"},
        {"where": "age > 35"},
    ],
)
def test_each_equation_is_the_regression_that_it_would_be_alone(options):
    result = mediate(**options)
    alone, total = (bw.regress(DATA, f"{name} ~ x + age", **options).coefficients for name in ("m1", "y"))
    close(result.equations[0].coefficients.select("b", "se", "p"), alone.select("b", "se", "p"))
    close([row(result, "total")[key] for key in ("effect", "se")], total.filter(name="x").select("b", "se").row(0))


def test_groups_blocks_and_gaps():
    groups = bw.regress_by(DATA, "y ~ x", "arm", focus="x", mediator="m1")
    close(row(groups[2])["effect"], row(mediate("y ~ x", where='arm == "c"'))["effect"])
    close(row(mediate("y ~ age", ["m1 ~ x + age"], then="x"))["effect"], row(mediate())["effect"])
    gaps = DATA.with_columns(w=pl.when(pl.col("age") > 35).then("w"))
    result = mediate(mediator=["m1 ~ x + w"], data=gaps)
    assert result.sample.n == gaps["w"].count() == result.equations[0].fit.df_residual + 3


def test_a_covariates_rare_levels_cost_no_resample():
    rare = DATA.with_row_index().with_columns(site=pl.col("index").clip(0, 6).cast(pl.String))
    assert row(mediate("y ~ x + site", data=rare))["draws"] == 5_000
    result = mediate("y ~ site", data=rare, focus="site", reference={"site": "6"})
    close(row(result, "site > m1 > y")["draws"], 5_000 * (1 - np.exp(-1)), rtol=0.04)
    assert "lost_resamples" in [each.code for each in result.findings]


def test_a_curved_focus_is_its_own_moderator():
    result = mediate("y ~ x", ["m1 ~ x + x^2"], at={"x": "3"})
    _, slope, bend = np.polynomial.polynomial.polyfit(DATA["x"], DATA["m1"], 2)
    close(row(result)["effect"], (slope + 6 * bend) * result.coefficients["b"][2])


def test_findings_cover_each_equation_and_a_missed_interaction():
    found = {each.code: each for each in mediate("y ~ t + age", focus="t").findings}
    assert "t:m1" in found["mediator_interaction"].message
    assert "mediator_interaction" not in [each.code for each in mediate("y ~ t*m1 + age", focus="t").findings]
    bent = mediate(data=DATA.with_columns(m1=pl.col("m1") + (pl.col("age") - 40) ** 2 / 40))
    assert ("nonlinearity", "m1") in [(each.code, each.evidence.get("equation")) for each in bent.findings]
    assert re.search(r"In the equation of m1, diagnostics pointed to [^.]*nonlinearity", bent.text.short)


def test_prose_gives_a_share_only_where_the_signs_agree():
    agreeing, opposed = mediate(), mediate(data=DATA.with_columns(y=pl.col("y") - 0.4 * pl.col("x")))
    close(row(agreeing)["proportion"], row(agreeing)["effect"] / row(agreeing, "total")["effect"])
    assert row(opposed)["proportion"] is None
    assert "of the total effect" in agreeing.text.long
    assert "of the total effect" not in opposed.text.long
    for text in (agreeing.text.short, agreeing.text.long):
        assert "causal only if" in text
        assert f"ρ = {EXPECTED['rho']:.2f}".replace("0.", ".") in text
        assert not re.search(r"(full|partial)(ly|y)? mediat", text)


@pytest.mark.parametrize("model", ["two_stages", "arms", "every_path"])
def test_the_diagram_shows_each_arrow(model):
    formula, mediators, options = MODELS[model]
    result = mediate(formula, mediators, bootstrap=100, **options)
    axes = result.plot("paths").axes[0]
    assert (
        len([each for each in axes.lines if each.get_label() == "arrow"])
        == {"two_stages": 5, "arms": 3, "every_path": 6}[model]
    )
    assert {"m1", "y"} <= {each.get_text() for each in axes.texts}
    assert "Effects of" in str(result)


def test_the_plot_across_a_moderator_is_the_table_drawn_out():
    result = mediate("y ~ x", ["m1 ~ x*w"], at={"w": "3"})
    line = next(each for each in result.plot("indirect_effect").axes[0].lines if each.get_label() == "effect")
    close(np.interp(3, *line.get_data()), row(result)["effect"])


@pytest.mark.parametrize(
    ("formula", "mediators", "options", "words"),
    [
        ("y ~ x", ["m1 ~ x + m2", "m2 ~ x + m1"], {}, "form a loop"),
        ("y ~ x", ["m1 ~ x + y"], {}, "form a loop"),
        ("y ~ x", ["m1 ~ age"], {}, "No path leads from x to the mediator m1"),
        ("y ~ x", ["arm"], {}, "has categories"),
        ("y ~ x", ["t"], {}, "only two values"),
        ("y ~ x", ["m1", "m1 ~ x"], {}, "twice"),
        ("y ~ x", ["y"], {}, "is the outcome"),
        ("y ~ x + age", ["x"], {}, "is the focus"),
        ("y ~ x", ["m1"], {"focus": None}, "focus"),
        ("y ~ x + m1^2", ["m1"], {}, "does not split into paths"),
        ("y ~ x + m1*m2", ["m1", "m2"], {}, "does not split into paths"),
        ("y ~ x*m1", ["m1", "m2"], {}, "does not split into paths"),
        ("y ~ x + I(m1*w)", ["m1 ~ x"], {}, "same column"),
        ("y ~ x + spline(age)", ["m1 ~ x + age"], {}, "one coding"),
        ("y ~ x + m1*age", ["m1 ~ x*w*z"], {}, "may have two"),
        ("y ~ x", ["m1"], {"method": "stepwise"}, "fitted as typed"),
        ("y ~ x", ["m1"], {"method": "lasso"}, "fitted as typed"),
        ("y ~ x", ["m1"], {"missing": "pairwise"}, "one sample"),
        ("y ~ x", ["m1"], {"no_intercept": True}, "intercept"),
    ],
)
def test_refusals(formula, mediators, options, words):
    with pytest.raises(bw.InputError, match=words):
        mediate(formula, mediators, **options)


@pytest.mark.parametrize("center", [False, True])
def test_natural_effects_between_two_chosen_values_are_vanderweeles(center):
    x, m, y = (DATA[name].to_numpy() for name in ("x", "m1", "y"))
    slope, level = np.polyfit(x, m, 1)
    _, direct, by_mediator, joint = np.linalg.lstsq(np.c_[np.ones(len(x)), x, m, x * m], y)[0]
    result = mediate("y ~ x*m1", at="x=-1,2", center=center, bootstrap=100)
    expected = [direct + joint * (level - slope), slope * (by_mediator + 2 * joint)]
    close([row(result, name)["effect"] for name in ("direct", "indirect")], expected)
