"""Remedies as buttons, and options as the titles of their controls."""

import json
import re
from html import unescape

import pytest

from betaweight.app.draft import Block, Draft
from betaweight.app.edits import EDITS
from betaweight.app.voice import message, worded
from betaweight.errors import InputError
from betaweight.spec import OPTIONS, Spec
from betaweight.wording.messages import named, setting

COLUMNS = ["y", "a", "b", "c d"]
SPEC = Spec("y ~ a", then=("b + `c d`",), missing_code={"a": 9}, show="terms", numeric="b")


def buttons(words, draft):
    found = re.findall(r'data-click="(.*?)">(.*?)</button>', message(words, draft))
    return [(json.loads(unescape(action)), unescape(label)) for action, label in found]


def clicked(words, draft):
    ((action, _),) = buttons(words, draft)
    return EDITS[action.pop("do")](draft, **action)


@pytest.mark.parametrize(
    ("words", "label"),
    [
        (setting(se="hc3", cluster=None), "Standard errors: Robust (HC3)"),
        (setting(bootstrap=5000, percentile=True), "Bootstrap: 5000; Percentile"),
        (setting(decimal=","), "Decimal mark: Comma (1,5)"),
        (setting(header_row=0), "Header row: 0"),
        (setting(missing_code={"c d": -9, "a": 9.5}), "Missing code: c d=-9 and a=9.5"),
        (setting(numeric="a"), "Treat as a number: a"),
        (setting(show="cases"), "Show: Case statistics"),
        (setting(method="stepwise"), "Method: Stepwise"),
        (setting(then="a:b"), "Add block: a:b"),
        (setting(numeric=None), "Treat as a number: none"),
    ],
)
def test_a_button_gives_the_spec_that_the_remedy_does(words, label):
    assert buttons(words, Draft.of(SPEC))[0][1] == label
    assert clicked(words, Draft.of(SPEC)).spec(COLUMNS) == SPEC.remedied(words.remedies[0])


def test_a_remedy_that_would_be_refused_only_leads_to_its_control():
    draft = Draft.of(Spec("y ~ a", cluster="b"))
    assert buttons(setting(se="hc3"), draft)[0][0] == {"do": "reveal", "option": "se"}
    with pytest.raises(InputError):  # a click on a page that is out of date
        EDITS["apply_remedy"](draft, [["se", "hc3"]])
    assert buttons(setting(scheduler="x") + named("scheduler"), draft) == []


def test_a_remedy_mends_a_draft_that_is_no_spec_yet_and_keeps_all_else():
    blocks = (Block(("a",)), Block())
    draft = Draft("y", blocks, {"percentile": True, "p_enter": "0,01"})
    assert clicked(setting(bootstrap=200), draft) == Draft("y", blocks, {**draft.options, "bootstrap": 200})
    assert clicked(setting(sheet="Second"), Draft()).reading().sheet == "Second"
    assert clicked(setting(show="cases"), Draft()).sections == ("checks", "cases")
    assert clicked(setting(categorical="b"), Draft.of(SPEC)).get("numeric") == ()


def test_a_title_is_a_name_in_any_sentence():
    assert all(re.fullmatch("“[^“”]+”", worded(named(option))) for option in OPTIONS)
    assert buttons("Drop " + named("matrix") + ".", Draft()) == [
        ({"do": "reveal", "option": "matrix"}, "“Table of correlations”")
    ]


def test_users_text_stays_text():
    html = message("The level <b>--se hc3</b>. Use " + setting(reference={"a": '"><b>'}), Draft())
    assert "<b>" not in html
    assert html.count("<button") == 1
