"""Rows of totals and means, with a label or none, and the real cases that look like them."""

import itertools

import numpy as np
import pytest
import xlsxwriter
from data.loading import load, notes, read, refusal, values

pytestmark = pytest.mark.usefixtures("either_way")


def simulated(n):
    random = np.random.default_rng(n)
    return np.column_stack([np.sort(random.normal(50, 9, n)), random.normal(0, 1, n), random.gamma(2, 9, n)]).round(2)


def lines(rows, form="{:.2f}"):
    return "".join(",".join(map(form.format, row)) + "\n" for row in rows)


FOOTERS = {
    "sums": lambda data: lines([data.sum(0)]),
    "sums apart": lambda data: ",,\n" + lines([data.sum(0)]),
    "one sum": lambda data: f",,{data[:, 2].sum():.2f}\n",
    "grouped sums": lambda data: lines([data.sum(0)], '"{:,.2f}"'),
    "sums and a note": lambda data: lines([data.sum(0)]) + "Source: simulated\n",
    "means": lambda data: lines([data.mean(0)], "{:.6f}"),
    "rounded means": lambda data: lines([data.mean(0)]),
    "means and SDs": lambda data: lines([data.mean(0), data.std(0)], "{:.6f}"),
}


@pytest.mark.parametrize("n", [40, 450])
@pytest.mark.parametrize("footer", FOOTERS)
def test_totals_are_skipped_at_any_length(save, n, footer):
    data = simulated(n)
    dataset = load(save("a,b,c\n" + lines(data) + FOOTERS[footer](data)))
    assert values(dataset)["c"] == data[:, 2].tolist()
    assert "of totals or other summaries" in notes(dataset)


def test_sums_with_decimal_commas(save):
    data = simulated(450)
    text = ("a,b,c\n" + lines([*data, data.sum(0)])).replace(",", ";").replace(".", ",")
    assert values(load(save(text)))["a"] == data[:, 0].tolist()


def test_sums_in_a_long_sheet(tmp_path):
    data = simulated(450)
    with xlsxwriter.Workbook(tmp_path / "long.xlsx") as book:
        sheet = book.add_worksheet()
        for index, row in enumerate(["abc", *data, data.sum(0)]):
            sheet.write_row(index, 0, list(row))
    assert values(load(tmp_path / "long.xlsx"))["a"] == data[:, 0].tolist()


def test_an_outlier_in_the_last_row_is_a_case(save):
    data = simulated(450)
    dataset = load(save("a,b,c\n" + lines([*data, data.sum(0) * 0.9])))
    assert len(values(dataset)["a"]) == 451
    assert "totals" not in notes(dataset)


CORNERS = list(itertools.product([1, 2], [10, 25]))
AT_THE_MEANS = {
    "centre point": [(*x, y) for x, y in zip(CORNERS * 2, [9, 12, 14, 21, 8, 11, 15, 14], strict=True)],
    "long design": [(a, b, 3 * a + a * b) for a, b in CORNERS * 150],
    "a line": [(x, 2 * x, 7 - x) for x in (100, 200, 300, 500, 600, 700)],
    "ratings": [(1, 2, 5), (1, 5, 4), (2, 2, 4), (2, 3, 1), (1, 4, 5), (5, 2, 5)],
}


@pytest.mark.parametrize("gap", ["", "\n"])
@pytest.mark.parametrize("name", AT_THE_MEANS)
def test_a_case_that_equals_the_means_is_kept(save, name, gap):
    rows = AT_THE_MEANS[name]
    dataset = load(save("a,b,c\n" + lines(rows, "{:g}") + gap + lines([np.mean(rows, 0)], "{:g}")))
    assert len(values(dataset)["a"]) == len(rows) + 1


def test_a_sum_under_one_late_column(save):
    data = np.tile(simulated(60), 7)
    text = ",".join(f"x{at}" for at in range(21)) + "\n" + lines(data) + "," * 20 + f"{data[:, 20].sum():.2f}\n"
    assert values(load(save(text), ["x20"]))["x20"] == data[:, 20].tolist()


DATA = simulated(24)[::-1].tolist()
CASES = [[f"P{index}", *row] for index, row in enumerate(DATA)]
STATISTICS = {
    "Total": np.sum, "Average": np.mean, "Median": np.median, "Min": np.min, "Max": np.max,
    "StDev": lambda rows, axis: np.std(rows, axis, ddof=1), "Count": np.count_nonzero,
}  # fmt: skip


def summary(statistic, cases=CASES, label=None):
    numbers = STATISTICS[statistic](np.array([case[1:] for case in cases]), axis=0)
    return [statistic if label is None else label, *numbers.round(3).tolist()]


def in_groups(label, *, on_top=False):
    groups = [CASES[:7], CASES[7:8], CASES[8:15], CASES[15:]] if label else [CASES[:12], CASES[12:]]
    totals = [summary("Total", group, label.format(number)) for number, group in enumerate(groups)]
    return [
        row
        for group, total in zip(groups, totals, strict=True)
        for row in ([total, *group] if on_top else [*group, total])
    ]


TABLES = {
    **{name: [*CASES, summary(name)] for name in STATISTICS},
    "all of them, apart": [*CASES, [""] * 4, *map(summary, STATISTICS)],
    "under a heading": [*CASES, ["Summary of the sample", "", "", ""], summary("Min"), summary("Max")],
    "on top": [summary("Total"), summary("Average"), *CASES],
    "on top with no label": [summary("Total", label=""), *CASES],
    "at both ends": [summary("Total"), *CASES, summary("Total", label="Grand total")],
    "subtotals": [*in_groups("Subtotal"), summary("Total")],
    "Excel's subtotals": [*in_groups("Site {} Total"), summary("Total", label="Grand Total")],
    "subtotals on top": in_groups("Total", on_top=True),
    "subtotals with no label": in_groups(""),
    "only in the middle": [*CASES[:12], summary("Total", CASES[:12]), *CASES[12:]],
    "German": [*CASES, summary("Total", label="Summe:"), summary("Average", label="Mittelwert")],
}


@pytest.fixture(params=["text", "sheet"])
def table(request, save, tmp_path):
    def table(rows):
        rows = [["who", "a", "b", "c"], *rows]
        if request.param == "text":
            return save(lines(rows, "{}"))
        with xlsxwriter.Workbook(tmp_path / "data.xlsx") as book:
            sheet = book.add_worksheet()
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
        return tmp_path / "data.xlsx"

    return table


@pytest.mark.parametrize("name", TABLES)
def test_summaries_are_skipped_wherever_they_stand(table, name):
    dataset = load(table(TABLES[name]), ["c"])
    assert values(dataset)["c"] == [row[2] for row in DATA]
    assert "of totals or other summaries" in notes(dataset)


@pytest.mark.parametrize("last", [["Zimmer", 0, 0, 0], ["", 0, 0, 0], ["Max", 50, 0.1, 9], ["SD", 48, 0.4, 20]])
def test_cases_that_look_like_summaries(table, last):
    assert len(read(table([*CASES, last]), ["a"])["a"]) == 25
    assert len(read(table([*CASES, last, summary("Total", [*CASES, last])]), ["a"])["a"]) == 25


def test_a_label_and_numbers_that_disagree_are_refused(table):
    assert "'Total' is labelled as a summary" in refusal(table([*CASES, summary("Total", CASES[:15])]))
    twice = [*CASES, summary("Total")]
    assert "'Total' is labelled as a summary" in refusal(table([*twice, summary("Total", twice)]))
    assert "'Yhteensä' holds the totals" in refusal(table([*CASES, summary("Total", label="Yhteensä")]))


def test_no_case_is_lost_from_simulated_tables(save):
    random = np.random.default_rng(7)
    for _ in range(40):
        size = random.integers(8, 60), random.integers(2, 5)
        data = [random.integers(1, 6, size), random.beta(9, 15, size).round(2), random.poisson(0.3, size)]
        rows = data[random.integers(3)].tolist()
        words = random.choice(["Average", "Total", "Good", "M", "N"], len(rows))
        rows = [[word, *row] for word, row in zip(words, rows, strict=True)] if size[0] > 25 else rows
        text = lines([[f"x{at}" for at in range(len(rows[0]))], *rows], "{}")
        assert len(read(save(text), ["x1"])["x1"]) == len(rows)


@pytest.mark.parametrize(
    "codes", [["MIN", "NYA", "BOS", "SEA"], ["M", "T", "W", "R", "F"], ["Average", "Good", "Poor"]]
)
def test_a_category_that_spells_a_statistic_loses_no_case(save, codes):
    """Skewed counts are often at their minimum, a sorted column always is, and close columns agree together."""
    random = np.random.default_rng(3)
    games = np.sort(random.geometric(0.02, 900))[::-1]
    counts = random.binomial(games[:, None] - 1, [0.9, 0.3, 0.05, 0.01]).tolist()
    rows = [[at + 1, codes[at % len(codes)], games[at], *counts[at], games[at] / 1000] for at in range(900)]
    assert len(read(save(lines([["row", "code", *"abcdef"], *rows], "{}")), ["a"])["a"]) == 900


@pytest.mark.parametrize("numbers", [[0, 0, 0], [0, 0, 31]])
def test_one_person_named_min_is_a_case(table, numbers):
    counts = np.random.default_rng(5).geometric(0.01, (60, 3)).tolist()
    rows = [[f"P{at}", *row] for at, row in enumerate([[0, 0, 0], *counts])]
    assert len(read(table([*rows[:30], ["Min", *numbers], *rows[30:]]), ["a"])["a"]) == 62


@pytest.mark.parametrize("label", ["Total", "Average", "Max"])
def test_a_last_summary_of_a_balanced_design_with_dummies(table, label):
    cases = [["abc"[at % 3], *(int(at % 3 == level) for level in range(3))] for at in range(30)]
    assert len(read(table([*cases, summary(label, cases)]), ["a"])["a"]) == 30


def test_lines_are_counted_past_summaries(save):
    rows = [["who", "a", "b", "c"], summary("Total"), *CASES[:20], ["P", "forty", 1, 1], *CASES[20:]]
    assert "row 21 (line 23)" in refusal(save(lines(rows, "{}")), ["a"])


def test_every_row_can_be_kept(table):
    found = read(table([*CASES[:2], [""] * 4, *CASES[2:], summary("Total")]), ["a"], every_row=True)["a"]
    assert (len(found), found[2]) == (26, None)


def test_a_table_of_correlations_can_be_opened(save):
    assert len(read(save("variable,a,b,c\na,1,,\nb,.3,1,\nc,.5,.1,1\nmean,.6,.5,1\nsd,2,3,1\nn,80,80,80\n"))["a"]) == 6


def test_sums_with_no_label_are_told_from_cases_that_lack_their_first_cell(table):
    cases = [["" if index % 9 == 4 else f"P{index}", *row] for index, row in enumerate(simulated(900).tolist())]
    rows = [*cases[:40], summary("Total", cases[:40], ""), *cases[40:600], summary("Total", cases[40:600], "")]
    assert read(table([*rows, *cases[600:]]), ["a"])["a"] == [case[1] for case in cases]


def test_gaps_and_comments_do_not_make_a_file_be_searched(save, monkeypatch):
    monkeypatch.delattr("betaweight.data.layout.summaries.Search.run")
    remarks = ["Fine", "Above average", "Above average", "Above average", "In total it was long", "I mean it"]
    rows = [["" if at % 9 == 4 else at, remarks[at % 6], *row] for at, row in enumerate(simulated(900).tolist())]
    assert len(read(save(lines([["id", "remark", "a", "b", "c"], *rows], "{}")), ["a"])["a"]) == 900


def test_a_lone_total_far_from_both_ends(table):
    cases = [[f"P{index}", *row] for index, row in enumerate(simulated(900).tolist())]
    assert len(read(table([*cases[:600], summary("Total", cases[:600]), *cases[600:]]), ["a"])["a"]) == 900
    assert "'Total' is labelled" in refusal(table([*cases[:600], summary("Total", cases[:500]), *cases[600:]]), ["a"])


@pytest.mark.parametrize("names", ["P{row}", "Site {group}"])
@pytest.mark.parametrize("label", ["Subtotal", "Total", "Site {group} Total"])
def test_subtotals_that_are_out_of_date_are_refused(table, names, label):
    rows = []
    for group in range(3):
        cases = [[names.format(row=row, group=group), *DATA[row]] for row in range(8 * group, 8 * group + 8)]
        rows += [*cases, summary("Total", cases[:6], label.format(group=group))]
    assert "is labelled as a summary" in refusal(table([*rows, *CASES[:8]]), ["a"])


def test_the_word_total_among_categories_or_comments(table):
    for words in (["Total", "Partial"] * 12, [*(f"Remark {row}" for row in range(23)), "good overall"]):
        assert len(read(table([[word, *row] for word, row in zip(words, DATA, strict=True)]), ["a"])["a"]) == 24


def test_a_wild_row_does_not_make_the_last_cases_means(save, monkeypatch):
    monkeypatch.setattr("betaweight.data.execution.chunks.TEXT_BYTES", 100_000)
    data = simulated(20_000)
    data[300] = 9_999_999
    assert len(read(save("a,b,c\n" + lines(data)), ["a"])["a"]) == len(data)
