"""What a newcomer types first, at the command line and in a notebook."""

import shlex

import pytest

import betaweight as bw
from betaweight import example
from betaweight.cli import execute
from betaweight.report.labels import distinct_labels
from betaweight.report.reproduce import command
from betaweight.spec import OPTIONS

FILE = str(example.PATH)
SYNTAX = str(example.PATH.with_name("analysis.sps"))
TABLE = str(example.PATH.with_name("table.csv"))


@pytest.fixture(scope="module")
def result():
    return bw.regress(FILE, "recovery ~ age + site")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["fit", "recovery ~ age", FILE], "data first"),
        ([FILE, "recovery ~ age"], "betaweight fit"),
        ([SYNTAX], "betaweight run"),
        (["descibe", FILE], "Did you mean describe"),
        (["fit", FILE, "“recovery", "~", "age”"], "curly quotes"),
        (["fit", FILE, "'recovery", "~", "age'"], "single quotes"),
        (["fit", FILE, "recovery ~ age", "\\"], "on one line"),
        (["run", FILE], "holds data"),
        (["run", "score.json"], "betaweight predict"),
        (["fit", FILE, "recovery ~ age", "-o", "cases.csv"], "--save-cases"),
        (["fit", SYNTAX, "y ~ x"], "betaweight run"),
        (["fit", FILE, "recovery ~ age", "-o", "report.pdf"], "print that to PDF"),
        (["fit", FILE.removesuffix(".sav"), "recovery ~ age"], "Did you mean recovery.sav"),
        (["fit", FILE, "recovery ~ age", "–focus", "age"], "long dash"),
        (["fit", FILE, "recovery ~ age", "--moderator", "sex"], "y ~ x*w"),
        (["fit", FILE, "recovery ~ age", "--weight", "bmi"], "--sampling-weights for a survey"),
        (["fit", FILE, "recovery ~ age", "--se", "Robust"], "Use --se hc3"),
        (["fit", FILE, "recovery ~ age", "--ss-type", "III"], "Use --ss-type 3"),
        (["fit", FILE, "recovery ~ age", "--show", "terms,means"], "Use --show effects"),
    ],
)
def test_a_slip_gets_its_remedy(capsys, arguments, words):
    assert execute(arguments) == 2
    assert words in capsys.readouterr().err


@pytest.mark.parametrize(("file", "said"), [(TABLE, True), (FILE, False)])
def test_describe_knows_a_table_of_correlations(capsys, file, said):
    assert execute(["describe", file]) == 0
    assert ("--matrix" in capsys.readouterr().out) == said


def test_a_keyword_of_another_program_points_the_way():
    with pytest.raises(bw.InputError, match='se="hc3"'):
        bw.regress(FILE, "recovery ~ age", robust=True)


def test_help_lists_every_keyword():
    assert all(f" {name}: " in bw.regress.__doc__ for name in OPTIONS if name not in ("by", "compare"))


def test_completion_offers_the_sections_and_no_machinery(result):
    assert {*result.to_dict(), "predict", "save", "importance"} <= set(dir(result))
    assert not {"basis", "resampler"} & set(dir(result))


def test_names_from_other_libraries_point_the_way(result):
    with pytest.raises(AttributeError, match=r"result\.coefficients"):
        result.params  # noqa: B018
    assert not hasattr(result, "anything")
    with pytest.raises(KeyError, match="Female"):
        bw.regress_by(FILE, "recovery ~ age", by="sex")["women"]


def test_one_new_case_needs_no_lists(result):
    assert result.predict({"age": 60, "site": "City"}).equals(result.predict({"age": [60], "site": ["City"]}))


def test_predictions_are_labelled_by_id(tmp_path):
    (tmp_path / "new.csv").write_text("patient,age\n0071,60\n0072,\n")
    shown = repr(bw.regress(FILE, "recovery ~ age", id="patient", predict=tmp_path / "new.csv"))
    assert "1    0071" in shown
    assert "2    0072" in shown
    assert "Predictions of" in repr(bw.regress(FILE, "recovery ~ age", id="patient", predict={"age": [60]}))


def test_saved_predictions_have_a_weight_only_under_weights(tmp_path):
    for weights in (None, "bmi"):
        bw.regress(FILE, "recovery ~ age", weights=weights, predict={"age": 60}, save_predictions=tmp_path / "p.csv")
        assert ("weight" in bw.read(tmp_path / "p.csv").names) == bool(weights)


def test_a_survey_item_keeps_its_own_words(tmp_path):
    label = "Please rate the following statements about your studies - I sleep well"
    assert distinct_labels({"Q4_1": label}, 44) == {"Q4_1": "Please rate the… I sleep well (Q4_1)"}
    (tmp_path / "q.csv").write_text('y,Q2\nScore,Gender - Selected Choice\n{"ImportId":1},{"ImportId":2}\n1,a\n2,b\n')
    assert bw.read(tmp_path / "q.csv").variables["Q2"].label == "Gender"


def test_a_filter_is_quoted_as_it_was_typed():
    assert "--where \"site != 'Valley'\"" in command(bw.Spec("y ~ x", where="site != 'Valley'"), "a.csv", "posix")


def test_the_report_of_a_syntax_file_can_be_reproduced(tmp_path):
    (tmp_path / "again").mkdir()
    bw.run(SYNTAX, FILE).save(tmp_path / "first.md")
    lines = (tmp_path / "first.md").read_text("utf-8").replace("\\\n", "").splitlines()
    line = next(line for line in lines if "betaweight run " in line)
    assert execute([*shlex.split(line)[1:], "-o", str(tmp_path / "again" / "first.md")]) == 0
    assert (tmp_path / "again" / "first.md").read_bytes() == (tmp_path / "first.md").read_bytes()


def test_german_nouns_keep_their_capitals():
    data = {"Erschöpfung": [1, 3, 2, 5, 4, 7], "Alter": [20, 25, 31, 38, 44, 52]}
    text = bw.regress(data, "Erschöpfung ~ Alter").text.long
    assert "Erschöpfung from Alter" in text
