"""From answers in words to a moderated mediation, without typing a formula. Python referees the numbers."""

import pytest
from app.clicking import choose, click, enter, expect, pick, unfold, upload
from app.driving import settle

import betaweight as bw
from betaweight import example

SURVEY = example.PATH.with_name("survey.csv")


def test_answers_in_words_become_a_scale_with_a_mediator(page, bench):
    upload(page, SURVEY)
    click(page, "Data")
    click(page, "Order answers")
    click(page, "Order 6 columns")
    click(page, "Build a scale")
    for item in range(1, 7):
        page.locator("#checklist").get_by_label(f"o{item}", exact=True).check()
    settle(page)
    click(page, "Turn them round")
    expect(page.get_by_label("Reverse o5")).to_be_checked()
    alpha = page.locator("#alpha b").inner_text()
    page.get_by_label("Name", exact=True).fill("optimism")  # with no Enter: it counts all the same
    click(page, "Add the scale")
    click(page, "Labels and units")
    enter(page, "Unit of age", "years")
    click(page, "Analysis")
    choose(page, "recovery", "age")
    unfold(page, "Focus, moderators and mediators")
    pick(page, "Focus", "optimism")
    pick(page, "Add a mediator", "weight")
    pick(page, "Add a moderator", "sex")
    page.get_by_label("weight → recovery").check()
    settle(page)
    expect(page.locator("#paths text")).to_have_text(["optimism", "recovery", "weight", "sex"])
    expect(page.locator("#paths .moderates")).to_have_count(2)
    expect(page.locator("#results")).to_contain_text("Index of Moderated Mediation")

    expected = bw.regress(
        SURVEY,
        "recovery ~ age + optimism + weight*sex",
        levels={"o?": "Strongly disagree,Disagree,Neutral,Agree,Strongly agree"},
        scale={"optimism": "o1 to o6, -o3, -o5"},
        focus="optimism",
        mediator="weight ~ age + optimism*sex",
    )
    assert bench.run.result.mediation["effect"].to_list() == pytest.approx(expected.mediation["effect"].to_list())
    assert float(alpha.removeprefix("α = ")) == pytest.approx(expected.scales["alpha"][0], abs=0.005)
