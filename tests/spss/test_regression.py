"""REGRESSION against R."""

import json
from datetime import date

import polars as pl
import pyreadstat
import pytest
from pytest import approx
from reading_back import check_coefficients

from betaweight.errors import InputError

PLAIN = "REGRESSION /DEPENDENT y /METHOD=ENTER a b"
PASTED = """REGRESSION
  /DESCRIPTIVES MEAN STDDEV CORR SIG N
  /MISSING LISTWISE
  /STATISTICS COEFF OUTS CI(95) BCOV R ANOVA COLLIN TOL CHANGE ZPP
  /CRITERIA=PIN(.05) POUT(.10) TOLERANCE(.0001)
  /NOORIGIN
  /DEPENDENT y
  /METHOD=ENTER a
  /METHOD=STEPWISE b c d
  /PARTIALPLOT ALL
  /SCATTERPLOT=(*ZRESID ,*ZPRED) (y2 ,*SDFIT)
  /RESIDUALS DURBIN HISTOGRAM(ZRESID) NORMPROB(ZRESID) ID(group)
  /CASEWISE PLOT(ZRESID) OUTLIERS(1.5)."""


def same(found, expected):
    return found == [None if value is None else approx(value, rel=1e-9) for value in expected]


def slopes(result):
    return result.coefficients["b"].to_list()


@pytest.mark.parametrize(
    "syntax",
    [
        PLAIN,
        "regr var=Y A to B/dep y/ent",
        "REG VARS y,a,b /STATS=DEF CHA COLL /DEP=y /METHOD ENTER.",
        "REGRESSION DEPENDENT=y /ENTER a /ENTER=b /RESID HIST NORM /CASE.",
        "REGRESSION /VARIABLES=a b /DEPENDENT=y.",
        "REGRESSION /VARIABLES=(COLLECT) /METHOD=ENTER a b y /DEPENDENT y.",
        "REGRESSION /VARIABLES=b c y a /DEPENDENT y /ENTER a b c /REMOVE c.",
        "REGRESSION\n/DEPENDENT y\n\n/METHOD=ENTER a b /* both.\n/STATISTICS COEFFICIENTS CI (.9).",
    ],
)
def test_each_way_to_type_it(syntax, run, data, r):
    assert slopes(run(syntax, data)[0]) == approx(r["plain"])


def test_saved_columns_have_spss_names_and_r_values(data_after, data, r):
    """Row 3 lacks only the outcome, so it still gets a prediction."""
    everything = "MCIN ICIN FITS PRED ZPRED ADJPRED SEPRED MAHAL COOK LEVER RESID ZRESID SRESID DRESID SDRESID"
    found = data_after(f"{PLAIN} /CRITERIA=CIN(90) /SAVE {everything}.", data)
    assert list(found)[data.width :] == list(r["saved"])
    for name, expected in r["saved"].items():
        assert same(found[name], expected), name


def test_suffixes_rise_and_allow_for_skipped_procedures(data_after, data):
    syntax = (
        f"{PLAIN} /SAVE COOK.\nNOMREG group WITH y /SAVE=PRED.\n{PLAIN} /SAVE COOK PRED RESID(e) ICIN(x) DFBETA(db)."
    )
    assert list(data_after(syntax, data))[data.width :] == [
        "COO_1",
        "PRE_2",
        "e",
        "COO_2",
        "db0",
        "db1",
        "db2",
        "Lx",
        "Ux",
    ]


def test_saved_columns_stay_with_their_cases_through_sorting_and_splitting(data_after, data, r):
    syntax = (
        f"COMPUTE n = $CASENUM.\nSORT CASES BY group c.\nSPLIT FILE BY group.\n{PLAIN} /SAVE PRED.\nSORT CASES BY n."
    )
    assert same(data_after(syntax, data)["PRE_1"], r["by_group"])


@pytest.mark.parametrize("choice", ["TEMPORARY.\nSELECT IF group = 1.", "COMPUTE f = group = 1.\nFILTER BY f."])
def test_hidden_cases_are_not_scored(choice, data_after, data, r):
    expected = [value if group == 1 else None for value, group in zip(r["by_group"], data["group"], strict=True)]
    assert same(data_after(f"{choice}\n{PLAIN} /SAVE PRED.", data)["PRE_1"], expected)


def test_select_scores_the_other_cases(run, data_after, tables, data, r):
    syntax = f"{PLAIN} /SELECT group EQ 1 /SAVE PRED."
    assert same(data_after(syntax, data)["PRE_1"], r["selected"]["predicted"])
    headers, row = tables(run(syntax, data))["Model Summary"]
    assert row[headers.index("Unselected")] == approx(r["selected"]["r"])


def test_variables_that_no_method_names_still_count_for_deletion(run, data, r):
    (result,) = run("REGRESSION /VARIABLES=y a b c d /DEPENDENT y /ENTER a b.", data)
    assert len(result.models) == 1
    assert slopes(result) == approx(r["with_idle"])
    assert (result.sample.filtered, result.sample.incomplete) == (0, 4)


def test_several_outcomes_share_one_sample(run, data, r):
    results = run("REGRESSION /VARIABLES=y y2 a b /DEPENDENT y y2 /ENTER.", data)
    assert [each.outcome for each in results] == ["y", "y2"]
    assert [slopes(each) for each in results] == [approx(each) for each in r["outcomes"]]


@pytest.mark.parametrize(("option", "key"), [("/MISSING MEANSUB", "filled"), ("/ORIGIN", "origin")])
def test_options(option, key, run, data, r):
    assert slopes(run(f"{PLAIN} {option}.", data)[0]) == approx(r[key])


def test_include_takes_user_missing_values_as_valid(run, data, r):
    results = run(f"MISSING VALUES a (LO THRU 45).\n{PLAIN} /MISSING INCLUDE.\n{PLAIN}.", data)
    assert slopes(results[0]) == approx(r["plain"])
    assert results[1].sample.n < results[0].sample.n


def test_both_weights_and_cases_without_one(run, data, r):
    extra = data.head(3).with_columns(count=pl.Series([0, -2, None]))
    results = run(f"WEIGHT BY count.\n{PLAIN} /REGWGT=precision.", pl.concat([extra, data]))
    assert results[0].coefficients["se"].to_list() == approx(r["both_weights"])


def test_subset_tests(run, tables, data, r):
    results = run("REGRESSION /STATISTICS DEFAULTS SES /DEPENDENT y /METHOD=TEST (a b) (c d).", data)
    assert results[0].tests["f"].to_list() == approx(r["subset_f"])
    found = tables(results)
    assert [row[5] for row in found["ANOVA"][1:3]] == approx(r["subset_f"])
    assert [row[5] for row in found["Coefficients"][2:]] == approx(r["se_beta"])


def test_backward_can_remove_what_enter_put_in(run, data, r):
    (result,) = run("REGRESSION /CRITERIA FOUT(3.9) /DEPENDENT y /ENTER a b c d /BACKWARD.", data)
    assert [model.terms for model in result.models] == [("a", "b", "c", "d"), tuple(r["backward"])]


def test_enter_keeps_out_what_fails_the_tolerance_limit(run, tables, data):
    found = tables(run("COMPUTE total = a + b.\nREGRESSION /DEPENDENT y /ENTER a b total.", data))
    assert len(found["Excluded Variables"]) == 2
    assert "total" in found["Variables Entered/Removed"][1][1]  # SPSS takes the last-listed variable first


def test_sorting_moves_durbin_watson_but_not_row_numbers(run, tables, data, r):
    syntax = f"{PLAIN} /RESIDUALS DURBIN OUTLIERS.\nSORT CASES BY c (D).\n{PLAIN} /RESIDUALS DURBIN OUTLIERS."
    results = run(syntax, data)
    assert [each.checks.filter(name="durbin_watson")["statistic"].item() for each in results] == approx(r["durbin"])
    headers, first, *_ = tables(results)["Outlier Statistics"]
    assert first[headers.index("Row in File")] == r["largest_residual"]
    place = (data["c"] > data["c"][r["largest_residual"] - 1]).sum() + 1
    assert first[headers.index("Case Number")] == place


def test_split_groups_go_by_label_and_one_may_fail(run, data):
    syntax = "VALUE LABELS group 1 'Treated'.\nIF ($CASENUM = 1) group = $SYSMIS.\nSPLIT FILE SEPARATE BY group.\n"
    results = run(f"{syntax}{PLAIN} /SAVE COOK.", data)
    assert [each.group for each in results] == [{"group": level} for level in ("(missing)", "Treated", "2")]
    assert [bool(each.error) for each in results] == [True, False, False]


def test_bootstrap_applies_to_the_next_regression_only(run, tables, data, r):
    opening = "BOOTSTRAP /SAMPLING METHOD=SIMPLE /VARIABLES TARGET=y INPUT= a b d /CRITERIA CITYPE={} NSAMPLES=400."
    percentile, plain = results = run(f"{opening.format('PERCENTILE')}\n{PLAIN}.\n{PLAIN}.", data)
    (bca,) = run(f"{opening.format('BCA')}\n{PLAIN}.", data)
    assert (slopes(percentile), slopes(plain)) == (approx(r["with_idle"]), approx(r["plain"]))
    assert plain.spec.bootstrap is None
    assert percentile.bootstrap["se"].equals(bca.bootstrap["se"])
    assert not percentile.bootstrap["ci_low"].equals(bca.bootstrap["ci_low"])
    width = (percentile.bootstrap["ci_high"] - percentile.bootstrap["ci_low"]) / percentile.bootstrap["se"]
    assert width.to_list() == approx([3.92] * 3, rel=0.15)
    assert "Bootstrap for Coefficients" in tables(results)


def test_a_result_keeps_the_data_as_they_were(run, data, r):
    first, _ = run(f"{PLAIN}.\nCOMPUTE y = a * a.\nSELECT IF a > 45.\n{PLAIN}.", data)
    assert same(first.cases["residual"].to_list(), [value for value in r["saved"]["RES_1"] if value is not None])


def test_subcommands_choose_the_tables(run, tables, data):
    assert list(tables(run(PLAIN, data))) == ["Variables Entered/Removed", "Model Summary", "ANOVA", "Coefficients"]
    assert list(tables(run(f"{PLAIN} /STATISTICS R.", data))) == ["Variables Entered/Removed", "Model Summary"]
    found = tables(run(PASTED, data))
    assert list(found) == [
        "Descriptive Statistics", "Correlations", "Variables Entered/Removed", "Model Summary", "ANOVA", "Coefficients",
        "Excluded Variables", "Coefficient Correlations", "Collinearity Diagnostics", "Casewise Diagnostics",
        "Residuals Statistics",
    ]  # fmt: skip
    assert found["Coefficients"][0][2:] == [
        "B", "Std. Error", "Beta", "t", "Sig.", "Lower Bound", "Upper Bound", "Zero-order", "Partial", "Part",
        "Tolerance", "VIF",
    ]  # fmt: skip


def test_the_correlations_of_regression_are_one_tailed(run, tables, data, r):
    rows = tables(run("REGRESSION /DESCRIPTIVES SIG /DEPENDENT y /ENTER d a b.", data))["Correlations"]
    assert rows[1][0] == "Sig. (1-tailed)"
    assert rows[1][3] == approx(r["listwise"]["p"] / 2)


@pytest.mark.parametrize("suffix", ["html", "docx", "xlsx", "md", "tex", "txt", "json"])
def test_every_report_format(suffix, run, data, tmp_path):
    plots = "" if suffix == "html" else "/PARTIALPLOT ALL"
    results = run(f"DESCRIPTIVES ALL.\nCORR y a.\nPARTIAL CORR y a BY b.\n{PASTED.replace(plots, '')}", data)
    results.save(path := tmp_path / f"report.{suffix}")
    check_coefficients(path, results)
    assert len(json.loads(results.to_json())["tables"]) == 3


def test_saving_under_a_name_in_use_keeps_the_old_column(run, data, r):
    results = run(f"{PLAIN} /SAVE PRED(a).\n{PLAIN}.", data)
    assert slopes(results[1]) == approx(r["plain"])
    assert [finding.code for finding in results.findings] == ["name_taken"]


def test_outfile(run, data, r, tmp_path):
    run(f"{PLAIN} /OUTFILE=COVB('C:\\me\\b.sav').", data, tmp_path)
    frame, _ = pyreadstat.read_sav(str(tmp_path / "b.sav"), output_format="polars")
    assert frame["ROWTYPE_"].to_list() == ["COV", "COV", "COV", "EST", "SE", "SIG", "DFE"]
    assert list(frame.select("CONST_", "a", "b").row(3)) == approx(r["plain"])


@pytest.mark.parametrize(
    ("syntax", "words"),
    [
        ("REGRESSION /METHOD=ENTER a b.", "expected /DEPENDENT"),
        ("REGRESSION /DEPENDENT y.", "predictors"),
        (f"{PLAIN}\n /STATISTICS COEF ANOVAR.", r"line 2: REGRESSION expected R, COEFF.*found 'ANOVAR'"),
        (f"{PLAIN} /CRITERIA PIN(5).", "PIN.*found '5'"),
        (f"{PLAIN} /SELECT group EQ 7.", "No case has group = 7"),
        (f"{PLAIN} /MATRIX IN(*).", "MATRIX IN"),
        ("STRING s (A1).\nREGRESSION /DEPENDENT y /ENTER s.", "line 2.*s is a string"),
        ("COMPUTE y = 1.\nREGRESSION /DEPENDENT y /ENTER a.", "line 2.*nothing to explain"),
        (f"SELECT IF a > 999.\n{PLAIN}.", "line 2.*No cases are left after SELECT IF"),
    ],
)
def test_refusals(syntax, words, run, data):
    with pytest.raises(InputError, match=words):
        run(syntax, data)


def test_a_stray_word_or_infinity_is_refused_only_where_it_is_used(run, tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("y,a,b,c\n1,1,2,1\n3,2,forty,inf\n2,3,5,1\n5,4,1,2\n4,6,8,2\n")
    assert run("REGRESSION /DEPENDENT y /ENTER a.", path)[0].sample.n == 5
    for use in ("REG /DEP y /ENTER b", "REG /VAR ALL /DEP y", "RECODE b (1=2)", "MISSING VALUES b (9)", "DESC b"):
        with pytest.raises(InputError, match="forty"):
            run(use, path)
    with pytest.raises(InputError, match=r"line 1.*inf"):
        run("COMPUTE z = c * 2.", path)


def test_each_split_group_counts_its_own_filtered_rows(run):
    days = [date(2020, 1, 1)] * 6 + [date(2020, 1, 2)] * 8
    data = pl.DataFrame({"day": days, "x": range(14), "y": [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7]})
    results = run("SPLIT FILE BY day.\nSELECT IF x > 0 AND x < 11.\nREGRESSION /DEPENDENT y /ENTER x.", data)
    samples = {day: results[day].to_dict()["sample"] for day in ("2020-01-01", "2020-01-02")}
    assert [(each["other_groups"], each["n"]) for each in samples.values()] == [(8, 5), (6, 5)]
