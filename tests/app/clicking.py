"""What a user does in the browser."""

import pytest
from app.driving import settle

expect = pytest.importorskip("playwright.sync_api", reason="The app's browser tests need Playwright.").expect


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def click(page, name):
    button(page, name).click()
    settle(page)


def variable(page, name):
    return page.locator(f"#variables [data-name='{name}']")


def tick(page, *names):
    for name in names:
        variable(page, name).click()


def choose(page, *names):
    for name in names:
        variable(page, name).dblclick()
    settle(page)


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")
    settle(page)


def unfold(page, title):
    page.locator("summary", has_text=title).click()


def upload(page, *paths, by="#open"):
    with page.expect_file_chooser() as chooser:
        page.click(by)
    chooser.value.set_files(paths)
    settle(page)


def download(page, folder, *clicks):
    with page.expect_download() as pending:
        for each in clicks:
            button(page, each).click()
    pending.value.save_as(path := folder / pending.value.suggested_filename)
    return path


def table(page, key):
    return page.locator(f".bw-table[data-key={key}]")


def pick(page, label, value):
    page.get_by_label(label, exact=True).select_option(value)
    settle(page)
