"""Roles, splines, shrinkage, imputation and surveys, as clicks. The equations expected are PROCESS's templates."""

import random

import pytest
from app.driving import act

from betaweight.app.draft import Draft
from betaweight.app.edits import EDITS
from betaweight.app.paths import Paths
from betaweight.app.roles import following
from betaweight.design.equations import read_equations
from betaweight.spec import Spec

COLUMNS = ["y", "x", "m", "n", "w", "c", "d e", "a-b", "Age (years)"]


def clicked(draft, *clicks):
    for name, *arguments in clicks:
        draft = following(draft, EDITS[name](draft, *arguments))
    return draft


def equations(draft):
    formula = read_equations(draft.spec(COLUMNS), COLUMNS, ())
    return {each.outcome: " ".join(sorted(term.name for term in each.terms)) for each in (formula, *formula.mediators)}


START = clicked(Draft(), ("choose", ["y", "c"], 0), ("set_focus", "x"))
M, N, W = ("add_mediator", "m"), ("add_mediator", "n"), ("add_moderator", "w")
DIRECT, LATER, NOT_FIRST = (
    ("moderate", "w", "x", "", True),
    ("moderate", "w", "m", "", True),
    ("moderate", "w", "x", "m", False),
)


@pytest.mark.parametrize(
    ("clicks", "expected"),
    [
        pytest.param([W], {"y": "c w x x:w"}, id="1"),
        pytest.param([M, N], {"y": "c m n x", "m": "c x", "n": "c x"}, id="4"),
        pytest.param([M, W, DIRECT, NOT_FIRST], {"y": "c m w x x:w", "m": "c x"}, id="5"),
        pytest.param([M, N, ("set_chain", True)], {"y": "c m n x", "m": "c x", "n": "c m x"}, id="6"),
        pytest.param([M, W], {"y": "c m x", "m": "c w x x:w"}, id="7"),
        pytest.param([W, M], {"y": "c m w x x:w", "m": "c w x x:w"}, id="8"),
        pytest.param([M, W, LATER, NOT_FIRST], {"y": "c m m:w w x", "m": "c x"}, id="14"),
        pytest.param([M, W, LATER, DIRECT], {"y": "c m m:w w x x:w", "m": "c w x x:w"}, id="59"),
        pytest.param([M, W, ("remove_moderator", "w")], {"y": "c m w x", "m": "c w x"}, id="a covariate again"),
        pytest.param([M, W, ("remove_term", "m", 0)], {"y": "c w x"}, id="mediator removed"),
        pytest.param([M, ("remove_term", "x", 0)], {"y": "c m"}, id="focus removed"),
        pytest.param([M, ("set_outcome", ["m"])], {"m": "c x"}, id="mediator made the outcome"),
        pytest.param(
            [M, W, ("add_variables", ["d e"], 0), ("remove_term", "c", 0)],
            {"y": "d e m x", "m": "d e w x x:w"},
            id="covariates follow",
        ),
        pytest.param(
            [M, W, ("add_spline", ["c"], 0), ("set_knots", "c", "3")],
            {"y": "m spline(c, 3) x", "m": "spline(c, 3) w x x:w"},
            id="splines follow",
        ),
        pytest.param(
            [("add_transform", ["x"], 0, "square"), ("add_spline", ["x"], 0), ("add_interaction", ["x", "w"], 0)],
            {"y": "c spline(x) spline(x):w w"},
            id="a spline in every term",
        ),
        pytest.param([W, ("add_spline", ["x"], 0), ("remove_term", "spline(x)", 0)], {"y": "c w"}, id="spline removed"),
        pytest.param([W, ("add_spline", ["x"], 0), ("set_knots", "x", "")], {"y": "c w x x:w"}, id="straight again"),
    ],
)
def test_clicks_give_the_equations(clicks, expected):
    assert equations(clicked(START, *clicks)) == expected


@pytest.mark.parametrize("name", COLUMNS[-3:])
def test_any_name_can_be_a_mediator(name):
    draft = clicked(START, ("add_mediator", name), W)
    assert equations(draft)[name] == "c w x x:w"
    assert equations(clicked(draft, ("remove_mediator", name))) == {"y": "c w x"}


def test_a_saved_analysis_has_its_roles():
    draft = Draft.of(Spec("y ~ x + m*w", focus="x", mediator="m ~ x"))
    assert Paths.of(draft).moderators == {"w": [("m", "")]}
    assert equations(clicked(draft, ("remove_moderator", "w"))) == {"y": "m w x", "m": "w x"}


def test_any_clicks_leave_equations_that_can_be_read():
    choose = random.Random(1).choice
    for _ in range(40):
        draft = START
        for _ in range(12):
            paths, name = Paths.of(draft), choose(COLUMNS[1:])
            clicks = [(each, name) for each in ("set_focus", "add_mediator", "add_moderator", "remove_mediator")]
            clicks += [("add_variables", [name], 0), ("set_chain", choose([True, False])), ("remove_moderator", name)]
            clicks += [("remove_term", term, 0) for term in draft.terms[1:2]]
            clicks += [("moderate", each, *choose(paths.arrows), choose([True, False])) for each in paths.moderators]
            draft = clicked(draft, choose(clicks))
            found = equations(draft)
            assert not draft.get("focus") or all(draft.get("focus") in terms for terms in found.values())


@pytest.fixture
def model(bench):
    act(bench, "example")
    act(bench, "remove_block", block=1)
    act(bench, "remove_block", block=0)
    act(bench, "choose", names=["optimism", "age"], block=0)
    return bench


def test_the_diagram_and_the_effects_follow_the_roles(model):
    assert "Path diagram: optimism to recovery" in act(model, "set_focus", value="optimism")
    page = act(model, "add_mediator", value="stress")
    assert "optimism to stress, optimism to recovery, stress to recovery" in page
    assert "Indirect" in page
    assert 'class="moderates"' in act(model, "add_moderator", value="site")
    act(model, "set_entry", option="reference", name="site", value="Valley")  # it is only in the mediator's equation
    assert model.run.error is None
    assert model.run.spec.reference == (("site", "Valley"),)


def test_an_interaction_shows_its_slopes(model):
    act(model, "show_section", section="effects", value=False)
    assert "Simple Slopes" in act(model, "add_interaction", names=["optimism", "age"], block=0)
    act(model, "set_entry", option="at", name="age", value="40, 60")
    assert model.run.result.slopes.filter(moderator="age")["at"].to_list() == [40, 60]
    act(model, "remove_term", term="age", block=0)
    assert model.run.error is None


@pytest.mark.parametrize(
    ("on", "off", "option", "value"),
    [
        ({"missing": "impute"}, {"missing": "listwise"}, "imputations", "20"),
        ({"method": "lasso"}, {"method": "enter"}, "penalty", "1se"),
        ({"method": "elastic-net"}, {"method": "ridge"}, "mix", "0.25"),
        ({"strata": "site"}, {"strata": None}, "lone_clusters", "certain"),
    ],
)
def test_an_option_appears_with_what_it_qualifies_and_then_waits(model, on, off, option, value):
    act(model, "apply_remedy", changes=list(map(list, on.items())))
    assert f'<option value="{value}" selected' in act(model, "set_option", option=option, value=value)
    assert model.run.error is None
    assert model.run.spec.has(option)
    assert f'data-option="{option}"' not in act(model, "apply_remedy", changes=list(map(list, off.items())))
    assert model.run.error is None
    assert not model.run.spec.has(option)


def test_clusters_offer_cr2(model):
    assert "set_cr2" in act(model, "set_option", option="cluster", value="site")
    act(model, "set_cr2", value=True)
    assert model.run.result.spec.se_kind == "cr2"
