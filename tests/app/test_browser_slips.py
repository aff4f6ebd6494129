"""Slips of the hand, and what must be in sight, in a window of 1366 by 768."""

import polars as pl
import pytest
from app.clicking import button, choose, click, enter, expect, table, unfold, upload
from app.driving import settle

LONG = "How_often_in_the_last_two_weeks_did_you_feel_"


@pytest.fixture
def wide(page, tmp_path):
    """A simulated survey, whose model lies past the first page of variables and has two outliers."""
    import pyreadstat

    rows = range(80)
    columns = {f"q{at}": [float((row * at) % 8 + 1) for row in rows] for at in range(1, 71)}
    columns |= {LONG + end: [float(row * step % 7) for row in rows] for step, end in ((2, "calm"), (3, "tense"))}
    columns["income"] = [float(row * 5 % 13) for row in rows]
    columns["score"] = [row * 7 % 11 / 3 + {9: 14, 30: 9}.get(row, 0) for row in rows]
    answers = dict(enumerate(["Never", "Once", "Twice", "Monthly", "Weekly", "Daily", "Hourly", "Always"], 1))
    labels = {"column_labels": {"q2": "Worry about income"}, "variable_value_labels": {"q1": answers}}
    pyreadstat.write_sav(pl.DataFrame(columns), str(path := tmp_path / "wide.sav"), **labels)
    upload(page, path)
    choose(page, "score", LONG + "calm", LONG + "tense")
    return page


def double_click(page, control):
    """As on a quick computer, where the page has changed before the second click."""
    control.hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        settle(page)


def is_whole(element):
    return element.evaluate("it => it.scrollWidth <= it.clientWidth")


def test_a_double_click_acts_once(wide, bench):
    page = wide
    page.check("#show-cases")
    settle(page)
    double_click(page, table(page, "cases").get_by_label("Leave out row 3", exact=True))
    assert bench.run.spec.exclude_row == (3,)
    double_click(page, button(page, f"Remove {LONG}calm"))
    assert bench.run.spec.formula == f"score ~ {LONG}tense"
    double_click(page, button(page, "Undo"))
    assert (bench.run.spec.exclude_row, len(bench.state.draft.terms)) == ((), 2)


def test_enter_adds_the_variable_of_that_name(wide, bench):
    wide.fill("#search", "income")
    wide.keyboard.press("Enter")
    settle(wide)
    assert bench.state.draft.terms[-1] == "income"
    for name in wide.locator(f":is(#variables, #model) b:text('{LONG}')").all():
        assert is_whole(name)


def test_the_data_tab_shows_codes_and_finds_variables(wide):
    page = wide
    click(page, "Data")
    expect(page.locator("#about-q1 .values")).to_contain_text("8 = Always")
    expect(page.locator("#sheet tbody td").first).to_have_text("1 Never")
    click(page, "Next columns")
    expect(page.locator("#sheet thead")).to_contain_text("score")
    enter(page, "Search the variables", "income")
    expect(page.locator("#sheet thead th")).to_have_text(["Row", "q2", "income"])
    enter(page, "Add a missing code to income", "11, 12")
    expect(page.locator("#about-income .chips li")).to_have_text(["11", "12"])


def test_a_warning_leads_to_its_case_and_leaves_it_out(wide, bench):
    page = wide
    warning = page.locator(".bw-callout", has_text="lies far from its prediction")
    warning.get_by_text("See row 10").click()
    settle(page)
    expect(page.locator("#sheet [aria-current] td").first).to_have_text("16.66667")
    expect(page.locator("#sheet [aria-current] td").nth(2)).to_be_in_viewport()
    click(page, "Back to the analysis")
    warning.get_by_text("Leave it out").click()
    settle(page)
    assert bench.run.spec.exclude_row == (10,)


def test_the_table_of_cases_fits_and_is_copied_without_advice(wide):
    page = wide
    page.check("#show-cases")
    unfold(page, "Filter")
    page.get_by_label("Label cases by").select_option("q3")
    settle(page)
    assert is_whole(table(page, "cases").locator(".bw-scroll"))
    expect(page.locator("#part-cases")).to_contain_text("For a file with")
    click(page, "Copy the table Statistics of Each Case")
    expect(page.locator("#toast")).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()").strip().endswith("the studentized deleted one.")
