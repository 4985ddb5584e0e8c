"""Charts, tables and failures, in a browser: on each screen, in each theme, and on paper."""

from collections import Counter, defaultdict

import pytest

from tests.report.page.visitor import SCREENS, Way

A4 = Way(718, "dark", "mouse")
"""The width between margins of a centimetre."""

STICKING_OUT = """(root) => {
  const edge = document.documentElement.clientWidth + 1;
  return [...document.querySelectorAll(`${root} :is(table, th, td, svg, text, p, pre, button, input)`)]
    .filter((part) => part.checkVisibility() && part.getBoundingClientRect().right > edge)
    .map((part) => part.outerHTML.slice(0, 80));
}"""

LEAST_CONTRAST = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const lightOf = (colours) => {
    for (const colour of colours) (pen.fillStyle = colour), pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((n) => ((n / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const kinds = new Map([...document.querySelectorAll(":is(main, dialog) :is(a.count, p, h1, .chip, text)")]
    .map((part) => [part.tagName + part.classList + part.parentNode.classList, part]));
  return Math.min(...[...kinds.values()].map((part) => {
    const behind = [];
    for (let at = part; at; at = at.parentElement) behind.unshift(getComputedStyle(at).backgroundColor);
    const ink = getComputedStyle(part)[part.tagName === "text" ? "fill" : "color"];
    const [one, other] = [lightOf(["white", ...behind]), lightOf([ink])];
    return Math.max(one / other, other / one);
  }));
}"""


def unbeaten(rows, spent):
    """Worked out from the grades alone."""
    by_arm = defaultdict(list)
    for row in rows:
        if row["success"] is not None:
            by_arm[row["arm"], row["variant"]].append(row)
    points = {
        arm: (sum(r["success"] for r in own) / len(own), round(sum(r[spent] for r in own) / len(own), 10))
        for arm, own in by_arm.items()
    }
    return {
        arm
        for arm, (rate, cost) in points.items()
        if not any(r >= rate and c <= cost and (r, c) != (rate, cost) for r, c in points.values())
    }


@pytest.mark.parametrize(
    ("name", "spent", "axis"),
    [("wide", "cost", "cost of 1,000 steps"), ("study", "tokens", "tokens per step")],
)
def test_the_arms_that_nothing_beats_are_marked_for_each_model(visit, request, way, name, spent, axis):
    report = request.getfixturevalue(name)
    labels = {(arm.group.arm, arm.group.variant): arm.group.label for arm in report.analysis.arms}
    cards = visit(report, way).page.locator("#ship .card:has(.plot)").all()
    for card, model in zip(cards, report.analysis.models, strict=True):
        best = unbeaten([row for row in report.analysis.rows if row["model"] == model], spent)
        names = sorted(labels[arm] for arm in best)
        assert 0 < len(best) < len(labels)
        assert sorted(card.locator(".plot .label.unbeaten text").all_text_contents()) == names
        assert sorted(card.locator("tr.unbeaten th .term").all_text_contents()) == names
        assert card.locator(".plot .beaten .mark").count() == len(labels) - len(best)
        assert axis in card.locator(".plot").text_content()


def test_where_judges_decide_the_picture_shows_their_verdicts(visit, judged):
    visitor = visit(judged)
    assert "judge's score" in visitor.text("#ship .plot")
    assert visitor.text("#ship tr:has(th :text-is('V-instr')) td") == "50.0%"


def test_size_has_a_panel_for_each_arm_a_mark_for_each_model_and_counts_of_nodes(visit, wide, way):
    visitor = visit(wide, way)
    panels = visitor.page.locator("#curves .card").first.locator("figure")
    assert panels.count() == 14
    lines = panels.first.locator(".series").all()
    assert len({line.locator(".mark").first.get_attribute("d") for line in lines}) == len(lines) == 2
    tasks = [wide.run.index.task(cell) for cell in wide.run.cells]
    ranges = [text.split("\N{EN DASH}") for text in panels.first.locator(".small").all_text_contents()]
    for bucket, (least, most) in zip(("xs", "s", "m", "l"), ranges, strict=False):
        trees = (task.steps[0].target or task.tree for task in tasks if task.tags["bucket"] == bucket)
        assert all(int(least) <= len(list(tree.walk())) <= int(most) < 3 * int(least) for tree in trees)
    assert len(ranges) > 1
    assert "nodes)" in visitor.text("#tables .card:has-text('by size') tbody th")


def test_a_mark_stands_at_its_value_and_opens_its_steps(visit, study):
    visitor, line = visit(study), study.analysis.tables[0].lines[1]
    strip = visitor.page.locator("#rates tbody .strip").nth(1)
    whole, mark = strip.bounding_box(), strip.locator("circle").bounding_box()
    assert (mark["x"] + 5 - whole["x"]) / whole["width"] == pytest.approx(line.rate.rate, abs=0.01)
    visitor.use(strip.locator("circle"))
    assert visitor.text("#steps-title").startswith(line.group.label)


def test_a_table_sorts_by_value_both_ways_and_back(visit, wide, way):
    visitor, arms = visit(wide, way), wide.analysis.arms
    rows = [(f"{arm.group.label} {arm.group.model}", arm.total["input_tokens"]) for arm in arms]
    for order in (sorted(rows, key=lambda row: -row[1]), sorted(rows, key=lambda row: row[1]), rows):
        visitor.use("#spending .sort:has-text('input tokens')")
        shown = zip(visitor.texts("#spending tbody th"), visitor.texts("#spending .model"), strict=True)
        assert list(map(" ".join, shown)) == [name for name, _ in order]


def test_failures_are_grouped_by_kind_commonest_first_with_examples_that_open(visit, wide, way):
    visitor, most_kinds = visit(wide, way), 0
    for label in dict.fromkeys(arm.group.label for arm in wide.analysis.arms):
        arms = [arm for arm in wide.analysis.arms if arm.group.label == label]
        rows = (wide.analysis.rows[i] for arm in arms for i in arm.outcomes.get("wrong", ()))
        classes = Counter(row["metrics"].get("failure") for row in rows)
        kinds = visitor.texts(f"#failures .card[aria-label='{label}'] .kind")
        sizes = [int(kind.split()[0]) for kind in kinds]
        assert sizes == sorted(sizes, reverse=True)
        assert sum(sizes) == sum(arm.rate.n - arm.rate.successes for arm in arms)
        if count := classes["misgrounded"]:
            assert f"{count} Changed the wrong node, or nothing" in kinds
        most_kinds = max(most_kinds, len(set(sizes)))
    assert most_kinds > 1
    example = visitor.page.locator("#failures .example:visible").last
    name, whole = example.locator("a").text_content(), example.text_content()
    visitor.use(example.locator("a"))
    assert name in visitor.text(".side > .note")
    assert visitor.page.text_content(".reason")[:60] in whole


@pytest.mark.parametrize("screen", SCREENS, ids=str)
def test_nothing_is_wider_than_the_screen_and_all_text_can_be_read(visit, wide, judged, screen):
    for report in (wide, judged):
        visitor = visit(report, screen)
        assert visitor.page.evaluate(STICKING_OUT, "main") == []
        visitor.use("[data-label=pairs] a")
        assert visitor.page.evaluate(STICKING_OUT, "dialog") == []
        assert visitor.page.evaluate(LEAST_CONTRAST) >= 4.5
    paper = visitor.page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (int(paper[4:].split(",")[0]) < 64) == (screen.theme == "dark")


def test_on_paper_every_chart_is_whole_and_dark_on_white(visit, wide):
    page = visit(wide, A4).page
    page.emulate_media(media="print")
    assert page.evaluate(STICKING_OUT, "main") == []
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    charts = page.locator(".plot, #tables tbody .strip").evaluate_all("""(charts) => charts.map((chart) =>
      chart.checkVisibility() && getComputedStyle(chart.closest("figure, tr, .card")).breakInside)""")
    assert set(charts) == {"avoid"}
