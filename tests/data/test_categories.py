"""Categories are compared as written, in each kind of data and under each option that takes them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from data.loading import column_file, load, notes, opened, read, refusal, values

import betaweight as bw

LONG = [120330000000000001 + n for n in range(3)]
CODES = {"points": ["1.1", "1.10", "1.2"], "commas": ["1,2", "1,20", "3"], "zeros": ["007", "7", "70"], "long": LONG}
SIZES = [5, 7, 9]


def table(codes):
    rng = np.random.default_rng(4)
    groups = [code for code, size in zip(codes, SIZES, strict=True) for _ in range(size)]
    return pl.DataFrame({"y": rng.normal(size=len(groups)), "x": rng.normal(size=len(groups)), "g": groups})


def saved(frame, kind, folder):
    path = folder / f"data.{kind}"
    if kind == "xlsx":
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for at, row in enumerate([frame.columns, *frame.cast({"g": pl.String}).rows()]):
                sheet.write_row(at, 0, row)
    elif kind == "parquet":
        frame.write_parquet(path)
    else:
        frame.write_csv(path)
    return {"table": lambda: bw.read(path), "pandas": lambda: pd.DataFrame(frame.to_dict(as_series=False))}.get(
        kind, lambda: path
    )()


@pytest.mark.parametrize("kind", ["csv", "streamed", "table", "xlsx", "parquet", "pandas"])
@pytest.mark.parametrize("codes", CODES.values(), ids=CODES)
def test_codes_stay_apart(codes, kind, tmp_path, stream):
    data, names = saved(table(codes), kind, tmp_path), list(map(str, codes))
    if kind == "streamed":
        stream()

    def fit(formula="y ~ x", **options):
        return bw.regress(data, formula, show="none", **options)

    def terms(result):
        return set(result.coefficients["name"]) - {"(Intercept)"}

    assert terms(fit("y ~ factor(g)")) == terms(fit("y ~ g", categorical="g")) < {f"g[{name}]" for name in names}
    assert terms(fit("y ~ g", reference={"g": names[1]})) == {f"g[{names[0]}]", f"g[{names[2]}]"}
    assert sorted(each.to_dict()["sample"]["n"] for each in bw.regress_by(data, "y ~ x", "g", show="none")) == SIZES
    for typed in [f'"{names[1]}"'] if "," in names[1] else [f'"{names[1]}"', names[1]]:
        assert fit(where=f"g == {typed}").to_dict()["sample"]["n"] == SIZES[1]
    assert fit(cluster="g").to_dict()["models"][0]["fit"]["df2"] == 2
    assert set(map(str, read(data, ["g"], verbatim=["g"])["g"])) == set(names)


@pytest.mark.usefixtures("either_way")
def test_a_late_spelling_is_a_level_too(save):
    path = save(column_file(["1.1"] * 300 + ["1.10"]))
    dataset = load(path, categorical=["x"])
    assert dataset.variables["x"].levels == ("1.1", "1.10")
    assert "'1.1' and '1.10' were kept apart" in notes(dataset)
    assert read(path, categorical=["x"], missing_codes={"x": ["1.1"]})["x"][-2:] == [None, "1.10"]


def test_codes_that_no_float_merges_stay_numbers_under_their_own_names(save):
    dataset = load(save(column_file(["1.9", "1.10", "02"])), categorical=["x"])
    assert values(dataset)["x"] == [1.9, 1.1, 2]
    assert dataset.variables["x"].value_labels == {1.1: "1.10", 2: "02"}
    assert read(save(column_file(["3", "3.0", "4"])), categorical=["x"])["x"] == [3, 3, 4]


def test_a_filter_on_amounts_takes_numbers(tmp_path):
    data = saved(table(CODES["points"]), "csv", tmp_path)
    assert bw.regress(data, "y ~ x", where="g < 1.15", show="none").to_dict()["sample"]["n"] == 12


@pytest.mark.usefixtures("either_way")
def test_names_that_look_like_markers(save):
    text = "y,x\nNA,Nat\nnan,Nan\n3,NAT \n4,NaN\n5,nan\n6,NaT\n7,Na\n8,Null\n9,Lab\n"
    assert read(save(text))["x"] == ["Nat", "Nan", "Nat", None, None, None, "Na", "Null", "Lab"]
    assert read(save(text), verbatim=["x"])["x"][:4] == ["Nat", "Nan", "NAT", None]
    assert read(save("y,x\n1,Nat\n2,Nan\n"))["x"] == ["Nat", "Nan"]


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("first", ["0.5", "NA", "#N/A"])
def test_a_late_gap_among_numbers_leaves_the_words_beside_it(save, first):
    text = f'"y","x","land"\n{first},1,"EU"\n' + '1.5,2,"US"\n' * 500 + '2.5,NA,"NA"\n'
    assert [column[-2:] for column in read(save(text)).values()] == [[1.5, 2.5], [2, None], ["US", "NA"]]


@pytest.mark.usefixtures("either_way")
def test_quotes_tell_namibia_from_missing(save):
    start = '"y","x","z"\n1,"EU","a"\nNA,"NA",NA\n'
    assert read(save(start)) == {"y": [1, None], "x": ["EU", "NA"], "z": ["a", None]}
    assert read(save('"y","x"\n"1","EU"\n"NA","NA"\n'))["x"] == ["EU", None]
    assert "both in quotes" in refusal(save(start + '3,NA,"b"\n'))


@pytest.mark.parametrize("kind", ["csv", "streamed", "parquet"])
@pytest.mark.parametrize(("cells", "count"), [(["Oak", "oak", "Elm"], 2), (["AA", "Aa", "aa"], 3)])
def test_a_cluster_is_what_a_level_is(cells, count, kind, tmp_path, stream):
    data = saved(table(cells), kind, tmp_path)
    if kind == "streamed":
        stream()
    assert len(load(data, categorical=["g"]).variables["g"].levels) == count
    assert bw.regress(data, "y ~ x", cluster="g", show="none").to_dict()["models"][0]["fit"]["df2"] == count - 1


def test_where_case_matters_once_nothing_is_merged(save):
    path = save(column_file(["AABB", "aabb", "CcDd", "CCdd"]))
    assert len(load(path, categorical=["x"]).variables["x"].levels) == 4


@pytest.mark.usefixtures("either_way")
def test_a_code_with_its_label(save):
    path = save(column_file(["2"] * 300 + ["1 - Not at all", "9 - Don't know"]))
    dataset = load(path, missing_codes={"x": ["don't know"]})
    assert values(dataset)["x"][-3:] == [2, 1, None]
    assert dataset.variables["x"].value_labels == {1: "Not at all", 9: "Don't know"}
    row = opened(save(column_file(["10 = Always", "2 = Rarely"]))).read().describe().row(1, named=True)
    assert (row["type"], row["levels"]) == ("labelled", ["2 = Rarely", "10 = Always"])
