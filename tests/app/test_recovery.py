"""The last analysis is offered at the next start."""

import os

import pytest
from app.driving import act, buttons, finish, shown, upload

from betaweight import example
from betaweight.app.home import state_folder
from betaweight.app.recovery import Recovery
from betaweight.app.state import State, first_state
from betaweight.app.workbench import Workbench

ROWS = "id,y,x,g\n" + "".join(f"secret{n},{n * n % 17}.0625,{n % 7},{'ab'[n % 2]}\n" for n in range(30))


@pytest.fixture
def start(tmp_path):
    """None is closed before the next starts, as after a crash."""
    started = []

    def start(state=None):
        started.append(bench := Workbench(state or State(), tmp_path, Recovery(state_folder())))
        bench.start(lambda: None)
        finish(bench)
        return bench

    yield start
    for bench in started:
        bench.close()


@pytest.fixture
def study(tmp_path):
    (path := tmp_path / "study.csv").write_text(ROWS)
    return path


def offers(bench):
    return [action for action in buttons(shown(bench)).values() if action["do"] == "recover"]


def test_the_next_start_offers_the_analysis_and_keeps_no_data(start, study):
    first = start()
    upload(first, study)
    act(first, "choose", names=["y", "x", "g"], block=None)
    act(first, "add_entry", option="exclude_row", value="4")
    act(first, "add_entry", option="reference", name="g", value="b")
    act(first, "keep_model")
    act(first, "add_block")
    act(first, "type_case", name="x", value="31415")
    (kept,) = state_folder().iterdir()
    assert not any(each in kept.read_text() for each in ("secret", ".0625", "31415", str(study.parent)))
    assert os.name == "nt" or (kept.stat().st_mode | kept.parent.stat().st_mode) & 0o077 == 0

    second = start()
    assert "Now choose the data" in act(second, **offers(second)[0])
    study.write_text(ROWS.replace("secret0,0.0625,0,a\n", ""))
    upload(second, study)
    assert second.run.result.sample.n == 28
    assert second.state.draft.options == {**first.state.draft.options, "exclude_row": (3,)}
    assert second.state.draft.kept[0].get("exclude_row") == (3,)
    assert second.state.draft.blocks == first.state.draft.blocks


def test_a_file_named_by_its_path_is_reopened_and_an_unfinished_model_is_kept(start, study):
    first = start(first_state(str(study)))
    act(first, "choose", names=["y"], block=None)
    for again in (start(), start(first_state(str(study)))):
        act(again, **offers(again)[0])
        assert again.state == first.state


def test_a_look_at_other_files_loses_nothing_and_forgetting_deletes(start, study):
    first = start(first_state(str(study)))
    act(first, "choose", names=["y", "x"], block=None)
    act(first, "example")
    assert len(offers(start())) == 1
    act(first, "set_option", option="se", value="hc3")
    second = start()
    assert [each["name"] for each in offers(second)] == [example.PATH.name, "study.csv"]
    for each in offers(second):
        act(second, "forget", name=each["name"])
    assert not offers(second) and not list(state_folder().iterdir())


def test_a_damaged_record_or_an_unwritable_folder_stops_nothing(start, capsys):
    state_folder().write_text("a file is in its place")
    bench = start()
    act(bench, "example")
    act(bench, "set_option", option="se", value="hc3")
    assert "not being kept" in capsys.readouterr().err
    state_folder().unlink()
    act(bench, "set_option", option="se", value="hc1")
    (kept,) = state_folder().iterdir()
    kept.write_text(kept.read_text()[:40])
    assert not offers(start())
