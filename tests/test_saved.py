"""Saved analyses. The files in saved/ stand for those that users hold: never edit one, add another.

The data in format-1.csv are simulated.
"""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import betaweight as bw
from betaweight import InputError, Spec
from betaweight.saved import Saved, dump_analysis, load_analysis, parse_analysis

FOLDER = Path(__file__).with_name("saved")


def test_format_1_opens_whole():
    saved = load_analysis(FOLDER / "format-1.toml")
    spec, data = saved.spec, saved.data
    assert data == str(FOLDER / "format-1.csv")
    assert spec == Spec(
        "score ~ `Age (years)` + site", then=("dose + dose^2", "mood"), categorical="site", center=True, ordinal="mood",
        method="enter,enter,forward", p_enter=0.9, p_remove=0.95, max_steps=5, where="`Age (years)` >= 21",
        exclude_row=4, id="patient", weights="w", se="hc3", bootstrap=200, seed=7, level=0.9, test="dose = 0",
        predict=data, show="terms,text", separator=";", decimal=",", encoding="utf-8", reference="site=Süd",
        missing_code=("dose=-9", "dose=99"),
    )  # fmt: skip
    assert load_analysis(FOLDER / "format-1-rest.toml") == Saved(
        Spec(
            "y ~ a + b + c", numeric="a", no_intercept=True, method="stepwise", criterion="p", f_enter=4, f_remove=3,
            tolerance=0.01, reconsider=True, by="sex", frequency="count", missing="mean", cluster="school",
            sheet="Wave 2", header_row=3, date_order="dmy", reliability="a=0.8", population_sd="b=15",
        ),
        None,
    )  # fmt: skip
    for line in ('sampling_weights = "w"', "unweighted = true", "matrix = true"):
        assert list(parse_analysis(f'format = 1\nformula = "y ~ x"\n{line}', "a").spec.changed()) == [line.split()[0]]


def test_format_1_runs_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (result,) = bw.run(FOLDER / "format-1.toml")
    lines = (FOLDER / "format-1.csv").read_text(encoding="utf-8").replace(",", ".").splitlines()
    rows = [line.split(";") for row, line in enumerate(lines) if row not in (0, 2, 4, 7, 11)]
    y, age, dose, mood, w = np.array([[row[at] for at in (1, 2, 4, 5, 6)] for row in rows], float).T
    sites = [[row[3] == level for row in rows] for level in ("Nord", "Ost")]
    design = np.c_[np.ones(len(y)), age, *sites, dose, dose**2, mood] * np.sqrt(w)[:, None]
    expected = np.linalg.lstsq(design, y * np.sqrt(w))[0]
    unmoved_by_centring = [1, 2, 3, 5, 6]
    assert result.coefficients["b"].to_numpy()[unmoved_by_centring] == pytest.approx(expected[unmoved_by_centring])


@settings(derandomize=True, deadline=None)
@given(st.text(), st.text(), st.floats(0.01, 0.99))
def test_what_is_saved_comes_back(name, text, number):
    spec = Spec(text, then=(name,), where=text, missing_code=[(name, text), (name, "9")], level=number, seed=0)
    assert parse_analysis(dump_analysis(spec, "C:\\my data\\a.sav"), "a") == Saved(spec, "C:\\my data\\a.sav")


def test_a_file_as_notepad_saves_it(tmp_path):
    (path := tmp_path / "a.toml").write_bytes('\ufeffformat = 1\r\nformula = "âge ~ x"\r\n'.encode())
    assert load_analysis(path) == Saved(Spec("âge ~ x"), None)


def test_a_scheduler_is_never_saved():
    assert parse_analysis(dump_analysis(Spec("y ~ x", scheduler="somewhere"), None), "a").spec == Spec("y ~ x")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('format = 2\nformula = "y ~ x"', "later betaweight"),
        ('formula = "y ~ x"', "needs format = 1"),
        ("format = 1\nformula = 3", "needs format = 1"),
        ("y ~ x", "not a saved analysis"),
        ("a = " + "[" * 5000, "not a saved analysis"),
        ('format = 1\nformula = "y ~ x"\ncentre = true', "Did you mean 'center'"),
        ('format = 1\nformula = "y ~ x"\nlevel = "high"', "takes a number"),
        ('format = 1\nformula = "y ~ x"\nscheduler = "somewhere"', "names a scheduler"),
        ('format = 1\nformula = "y ~ x"\nScheduler = "somewhere"', "names a scheduler"),
        ('format = 1\nformula = "y ~ x"\ncls = 1', "no option named"),
        ('format = 1\nformula = "y ~ x"\noutput = "report.html"', "no option named"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_explained(text, reason):
    with pytest.raises(InputError, match=reason):
        parse_analysis(text, "a.toml")


def test_a_windows_path_typed_by_hand_is_explained():
    with pytest.raises(InputError, match="path with /"):
        parse_analysis('format = 1\ndata = "C:\\Users\\a.sav"', "a.toml")
