"""Models side by side and sensitivity, against R."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import betaweight as bw
from betaweight.analysis.comparing import several
from betaweight.cli import execute
from betaweight.report.document import Table, plain
from betaweight.saved import dump_analysis

ORACLES = Path(__file__).parents[1] / "oracles"
DATA, R = ORACLES / "surveys.csv", json.loads((ORACLES / "surveys.json").read_text())
SURVEY = {"strata": "stratum", "cluster": "psu", "sampling_weights": "w"}


def agrees(found, expected):
    return {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-9)


def test_models_that_are_not_nested_share_a_sample_and_are_tested_both_ways():
    first, second = bw.compare(DATA, ["y ~ x + gappy", "y ~ x + g + z"], reference={"g": "b"})
    assert first.sample.n == second.sample.n == pl.read_csv(DATA)["gappy"].count()
    assert first.versus is None
    assert agrees(vars(second.versus.adds), R["adds"])
    assert agrees(vars(second.versus.lacks), R["lacks"])
    assert second.versus.aic == pytest.approx(R["aic"])


def test_a_nested_model_is_tested_under_the_design():
    versus = bw.compare(DATA, ["y ~ x + z", "y ~ x + z + g"], **SURVEY)[1].versus
    assert (versus.adds.f, versus.lacks) == (pytest.approx(R["errors"]["survey"]["f"]), None)


@pytest.mark.parametrize(("line", "curve"), [("f", "factor(f)"), ("x", "spline(x)")])
def test_a_line_is_tested_against_another_coding_of_its_variable(line, curve):
    straight, bent = results = bw.compare(DATA, [f"y ~ {line}", f"y ~ {curve}"])
    small, large = (each.models[-1].fit for each in results)
    df = small.df2 - large.df2
    assert bent.versus.adds.f == pytest.approx((small.ss_residual - large.ss_residual) / df / large.see**2)
    assert (len(straight.coefficients), bent.versus.lacks) == (2, None)


def test_holm_adjusts_the_focus_over_the_outcomes():
    results = bw.compare(DATA, "y + v + f ~ x + z", focus="x")
    assert [each.holm["p_adjusted"][0] for each in results] == pytest.approx(R["holm"])
    assert results["v"] is results[1]


@pytest.mark.parametrize(
    "options", [{}, {"center": True}, SURVEY, {"frequency": "f", "then": "z"}, {"no_intercept": True, "where": "z > 0"}]
)
@pytest.mark.parametrize("other", ["v", "gappy", "log(unit)"])
def test_outcomes_that_share_a_pass_give_what_each_gives_alone(other, options, monkeypatch):
    alone = []
    monkeypatch.setattr(several, "analyses_of", lambda *given, fit=several.analyses_of: alone.append(1) or fit(*given))
    results = bw.compare(DATA, f"y + {other} ~ x * g", **options)
    assert bool(alone) == (other == "gappy")
    for each in results:
        single = bw.regress(DATA, f"{each.outcome} ~ x * g", **options)
        for key in ("b", "se", "beta"):
            np.testing.assert_allclose(each.coefficients[key], single.coefficients[key], rtol=1e-9)
        assert each.sample == single.sample


def test_a_dot_leaves_out_the_other_outcomes():
    results = bw.compare(pl.read_csv(DATA).select("y", "v", "x", "z"), "y + v ~ .")
    assert [each.models[-1].terms for each in results] == [("x", "z")] * 2


def test_a_dot_leaves_out_what_the_other_outcomes_are_made_from():
    results = bw.compare(pl.read_csv(DATA).select("y", "v", "f", "x"), "y + total ~ .", compute="total = v + f")
    assert [each.models[-1].terms for each in results] == [("x",)] * 2


def test_slopes_are_tested_between_groups():
    of_x, _, of_all = bw.regress_by(DATA, "y ~ x + z", "g").slope_differences.to_dicts()
    assert agrees(of_x, R["slopes_of_x"])
    assert agrees(of_all, R["all_slopes"])


def test_groups_with_unequal_spreads_are_not_pooled():
    data = pl.read_csv(DATA).with_columns(wide=pl.col("y") * (1 + 3 * (pl.col("g") == pl.col("g").first())))
    results = bw.regress_by(data, "wide ~ x + z", "g")
    assert agrees(results.slope_differences.row(-1, named=True), R["unpooled_slopes"])
    assert set(results.slope_differences["se_kind"]) == {"hc3"}
    assert "It uses HC3 standard errors" in " ".join(repr(results).split())


def test_the_table_shows_the_focus_and_names_the_covariates():
    results = bw.compare(DATA, ["y ~ g", "y ~ g + x", "y ~ g + x + z"], focus="g", **SURVEY)
    table = next(each for each in results.document().blocks if isinstance(each, Table))
    assert [plain(row.cells[0]) for row in table.rows][:6] == ["g", "a", "b", "c", "p, overall", "n"]
    assert table.rows[2].cells[3].startswith(f"{R['errors']['survey']['b'][3]:.2f} (")
    notes = " ".join(map(plain, table.notes))
    assert "Model 1 is unadjusted. Model 2 is adjusted for x. Model 3 is adjusted as Model 2, and for z." in notes
    assert "24 clusters in 8 strata" in notes


def test_the_command_line_and_a_saved_analysis_give_the_same(tmp_path, capsys):
    assert execute(["fit", str(DATA), "y ~ x", "--focus", "x", "y ~ x + z", "--json"]) == 0
    saved = tmp_path / "models.toml"
    saved.write_text(dump_analysis(bw.Spec("y ~ x", compare="y ~ x + z", focus="x"), str(DATA)))
    assert json.loads(capsys.readouterr().out) == json.loads(bw.run(saved).to_json())


def test_regress_points_to_compare():
    with pytest.raises(bw.InputError, match="call compare"):
        bw.regress(DATA, "y + v ~ x")


def test_confounding_follows_the_papers_formulas():
    result = bw.regress(DATA, "y ~ x + z + v", focus="x")
    assert agrees(result.confounding.row(0, named=True), R["confounding"])
    assert agrees(result.benchmarks.filter(covariate="z", times=1).row(0, named=True), R["benchmark"])


@pytest.mark.parametrize("options", [{}, {"se": "hc3"}, SURVEY])
def test_fragility_is_confirmed_by_refitting(options):
    result = bw.regress(DATA, "y ~ x + z", focus="x", **options)
    before = result.coefficients.row(1, named=True)
    assert "Cases Without Which" in repr(bw.regress(DATA, "y ~ x + z", focus="x", show="sensitivity", **options))
    for row in result.fragility.to_dicts():
        after = bw.regress(DATA, "y ~ x + z", exclude_row=row["rows"], **options).coefficients.row(1, named=True)
        assert (row["b"], row["p"]) == pytest.approx((after["b"], after["p"]))
        assert after["b"] * before["b"] < 0 if row["target"] == "sign" else (after["p"] < 0.05) != (before["p"] < 0.05)


def test_a_result_that_one_case_makes_is_found():
    x, y = np.random.default_rng(1).standard_normal((2, 200))
    x[17] = y[17] = 9
    result = bw.regress({"x": x, "y": y}, "y ~ x", show="sensitivity")
    assert result.fragility["rows"][0].to_list() == [18]
    assert "fragile" in [each.code for each in result.findings]


def test_an_estimate_that_moves_does_not_hold_though_it_stays_significant():
    x, noise = np.random.default_rng(2).standard_normal((2, 300))
    y = x + 0.5 * noise
    x[:3], y[:3] = 5, 25
    row = bw.regress({"x": x, "y": y}, "y ~ x").robustness.filter(name="x", variant="without_flagged")
    assert (row["p"][0] < 0.001, row["shift"][0] < -1, row["moved"][0], row["holds"][0]) == (True, True, True, False)


@pytest.mark.parametrize("options", [{}, {"by": "g"}])
def test_each_model_takes_the_hypotheses_that_it_can_test(options):
    results = bw.compare(DATA, ["y ~ x", "y ~ x + z"], test=["x = 0", "x = z"], **options)
    assert [results[at].tests["hypothesis"].to_list() for at in (0, -1)] == [["x = 0"], ["x = 0", "x = z"]]
    with pytest.raises(bw.InputError, match="In y ~ x: There is no coefficient named 'q'"):
        bw.compare(DATA, ["y ~ x", "y ~ x + z"], test="q = 0", **options)


AWKWARD = {"y": "total score", "x": "Age (years)", "z": "a-b", "g": "study arm"}


def test_names_that_need_backticks_get_the_same_tests():
    data = pl.read_csv(DATA).rename(AWKWARD)
    formulas = ["`total score` ~ `Age (years)` + gappy", "`total score` ~ `Age (years)` + `study arm` + `a-b`"]
    versus = bw.compare(data, formulas)[1].versus
    assert agrees(vars(versus.adds), R["adds"])
    assert agrees(vars(versus.lacks), R["lacks"])
    outcomes = bw.compare(data, "`total score` + v + f ~ `Age (years)` + `a-b`", focus="Age (years)")
    assert [each.holm["p_adjusted"][0] for each in outcomes] == pytest.approx(R["holm"])
    plain = bw.regress_by(DATA, "y ~ spline(x) + abs(z)", by="g").slope_differences
    awkward = bw.regress_by(data, "`total score` ~ spline(`Age (years)`) + abs(`a-b`)", by="study arm")
    assert awkward.slope_differences["f"].to_list() == pytest.approx(plain["f"].to_list())


def test_a_dot_leaves_out_what_another_outcome_is_made_from():
    results = bw.compare(pl.read_csv(DATA).select("y", "unit", "x"), "log(unit) + y ~ .")
    assert [each.models[-1].terms for each in results] == [("x",), ("x",)]


def test_what_groups_cannot_do_is_refused(tmp_path):
    with pytest.raises(bw.InputError, match="one regression only"):
        bw.compare(DATA, ["y ~ x", "y ~ x + z"], by="g").save_cases(tmp_path / "cases.csv")
    with pytest.raises(bw.InputError, match="past the"):
        bw.regress_by(DATA, "y ~ x", by="g", exclude_row=99_999)
