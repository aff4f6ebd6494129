"""From a model to its comparison, its paper, its use on new cases and its syntax, by clicks alone."""

from app.clicking import choose, click, download, expect, upload

from betaweight import example


def test_the_tools_and_the_paper(page, tmp_path):
    output = page.locator("#tool_output")
    page.click("#tools")
    page.click("text=Power and sample size")
    page.get_by_label("Expected R²").fill(".26")
    page.keyboard.press("Enter")
    expect(output).to_contain_text("36 cases")
    upload(page, example.PATH)
    choose(page, "recovery", "age")
    model = download(page, tmp_path, "Download", "Model .json")

    click(page, "Keep to compare")
    choose(page, "support")
    expect(page.locator("#results")).to_contain_text("Each Model Against the One Before")
    page.click("#tab-paper")
    output.locator("[data-figure]").first.scroll_into_view_if_needed()
    expect(output.locator("img").first).to_be_visible()
    assert download(page, tmp_path, "Word").name == "recovery-paper.docx"

    upload(page, model)
    upload(page, example.PATH, by="text=Choose the cases…")
    expect(output).to_contain_text("320 new cases")
    upload(page, *(each for each in example.FILES if each.suffix == ".sps"))
    expect(output).to_contain_text("Variables Entered/Removed")
    page.click("#close-tool")
    expect(page.locator("#kept")).to_contain_text("recovery from age")
