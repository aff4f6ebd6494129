"""Files that were cut short, and Arrow's categories and rarer types."""

import gzip
import os

import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from data.loading import load, read, refusal
from pyarrow import feather, parquet

import betaweight as bw

TYPES = {
    "zone": pa.array([1, 2], pa.timestamp("us", "+05:30")),
    "view": pa.array([[1], [2]], pa.list_view(pa.int8())),
    "runs": pa.RunEndEncodedArray.from_arrays([2], [1]),
    "interval": pa.array([(1, 1, 1)] * 2, pa.month_day_nano_interval()),
    "bands": pa.array(pd.cut(pd.Series([1, 2]), 2)),
}


@pytest.mark.parametrize("kind", ["xpt", "dta", "sav", "por"])
def test_a_cut_file_is_refused(tmp_path, kind):
    path = tmp_path / f"data.{kind}"
    frame = pd.DataFrame({"Y": [n + 0.5 for n in range(60)], "X": [1.0, 2.0] * 30, "T": ["abc"] * 60})
    labels = {"variable_value_labels": {"X": {1: "one", 2: "two"}}} if kind == "dta" else {}
    getattr(pyreadstat, "write_" + kind.replace("xpt", "xport"))(frame, path, **labels)
    whole = path.read_bytes()
    assert len(read(path)["Y"]) == 60
    for lost in (100, 160, 333):
        path.write_bytes(whole[:-lost])
        assert "cut short" in refusal(path)


@pytest.mark.usefixtures("either_way")
def test_feather_keeps_its_categories(tmp_path):
    dose = pd.Categorical(["high", "low", "mid"], ["low", "mid", "high"])
    pd.DataFrame({"dose": dose, "site": pd.Categorical([10, 2, 10])}).to_feather(tmp_path / "data.feather")
    variables = load(tmp_path / "data.feather").variables
    assert (variables["dose"].levels, variables["site"].levels) == (("low", "mid", "high"), ("2", "10"))


@pytest.mark.parametrize("kind", TYPES)
def test_an_unused_column_of_any_type_blocks_nothing(tmp_path, kind):
    table = pa.table({"y": [1.5, 2.5], "other": TYPES[kind]})
    table = table.replace_schema_metadata(pa.table(pd.DataFrame()).schema.metadata)
    feather.write_feather(table, tmp_path / "data.feather")
    assert read(table, ["y"]) == read(tmp_path / "data.feather", ["y"]) == {"y": [1.5, 2.5]}
    if kind in ("zone", "view"):  # Parquet lacks the others
        parquet.write_table(table, tmp_path / "data.parquet")
        assert read(tmp_path / "data.parquet", ["y"]) == {"y": [1.5, 2.5]}


def test_a_zone_with_no_name_needs_no_setting_of_polars(tmp_path, capfd):
    parquet.write_table(pa.table({"seen": pa.array([43_200], pa.timestamp("s", "+05:30"))}), tmp_path / "data.parquet")
    assert read(tmp_path / "data.parquet") == {"seen": [0.5]}
    assert "POLARS_IGNORE_TIMEZONE_PARSE_ERROR" not in os.environ
    assert not capfd.readouterr().err


def test_a_packed_spss_file_is_read(tmp_path):
    pyreadstat.write_sav(pd.DataFrame({"x": [1.5, 2.5]}), tmp_path / "data.sav")
    (tmp_path / "data.sav.gz").write_bytes(gzip.compress((tmp_path / "data.sav").read_bytes()))
    assert bw.read(tmp_path / "data.sav.gz").frame["x"].to_list() == [1.5, 2.5]
