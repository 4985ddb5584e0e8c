import pytest

from graftbench.report.page import render_page
from graftbench.report.page.evidence import Budget
from tests.report.page.conftest import MARKUP, MODEL


@pytest.fixture(scope="module")
def opened(browse, study):
    return browse(study.page)


@pytest.fixture
def page(opened):
    yield opened
    opened.keyboard.press("Escape")
    assert opened.problems == []


def row_of(page, section, arm):
    return page.locator(f"#{section} table").first.locator("tr", has=page.locator("th", has_text=arm)).first


def unfold(side):
    """Opens whatever is folded away, as a reader would."""
    for summary in side.locator("summary").all():
        summary.click()
    side.locator("details[open] .message").first.wait_for()
    while side.locator("button.more").count():
        side.locator("button.more").first.click()


def test_the_page_leads_with_the_verdict_and_the_standing(page, study):
    assert page.inner_text("h1") == study.analysis.sentence
    assert study.analysis.notice in page.inner_text("#standing")
    assert page.locator("#standing").bounding_box()["y"] < page.locator("table").first.bounding_box()["y"]


def test_every_chart_draws_marks(page):
    for section in ("rates", "differences", "curves", "spending", "outcomes"):
        charts = page.locator(f"#{section} [data-chart]").all()
        assert charts
        assert all(chart.locator(".point").count() for chart in charts)
    assert page.locator("#differences .shapelayer path").count(), "the margin is shaded"


def test_each_mark_of_the_forest_plot_is_level_with_its_row(page):
    def middles(selector):
        boxes = (
            found.bounding_box() for found in page.locator("#differences table").first.locator(selector).all()
        )
        return [box["y"] + box["height"] / 2 for box in boxes]

    assert middles(".point") == pytest.approx(middles("tbody th"), abs=3)


def test_each_count_of_outcomes_and_pairs_lists_that_many(page):
    listed = page.evaluate("""async () => {
      const found = [];
      for (const count of document.querySelectorAll("#outcomes .count, #differences .count")) {
        count.click();
        await new Promise((resume) => setTimeout(resume));
        found.push([count.textContent, String(document.querySelectorAll(".entry").length)]);
        document.querySelector("dialog").close();
      }
      return found;
    }""")
    assert len(listed) > 12
    assert [pair for pair in listed if pair[0] != pair[1]] == []


def test_a_discordant_pair_shows_both_arms_side_by_side_with_the_difference(page):
    row_of(page, "differences", "X-lastedit").locator(".count[data-tab^='only']").first.click()
    page.locator(".side").first.wait_for()
    left, right = (side.bounding_box() for side in page.locator(".side").all())
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] <= right["x"] + 1
    assert sorted(page.locator(".side h3 .chip").all_inner_texts()) == ["correct", "wrong"]
    wrong = page.locator(".side", has=page.locator("h3 .wrong"))
    assert "Expected (\N{MINUS SIGN}) against actual (+)" in wrong.inner_text()
    assert wrong.locator(".only-old, .only-new").count()


def test_the_conversation_is_exactly_what_the_server_received(page, study):
    row_of(page, "outcomes", "X-history").locator(".count").first.click()
    page.locator(".jump").last.click()
    unfold(page.locator(".side"))
    sent = page.locator(".side .message:not(.reply)")
    roles, texts = sent.locator("b").all_text_contents(), sent.locator("pre").all_text_contents()
    assert len(roles) > 12
    received = [[(message["role"], message["content"]) for message in each] for each in study.requests]
    assert list(zip(roles, texts, strict=True)) in received


def test_markup_in_a_reply_or_a_name_stays_text(page):
    row_of(page, "rates", "X-stateless").locator(".count").first.click()
    assert page.locator(".reply pre").first.text_content().startswith(MARKUP)
    assert MODEL in page.inner_text(".study")
    assert MODEL in page.inner_text(".side .note")
    assert page.locator("#made, img, a[href='#x']").count() == 0
    assert page.title().startswith("Study X")


def test_a_click_on_a_chart_opens_its_steps_and_the_filter_narrows_them(page, study):
    point = page.locator("#rates .trace:last-child .point").first
    point.scroll_into_view_if_needed()
    box = point.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=100)
    page.locator("dialog[open] .entry").first.wait_for()
    line = study.analysis.tables[0].lines[-1]
    assert page.inner_text("#steps-title").startswith(line.group.name)
    page.fill("#filter", f"{line.units[0].task} step")
    assert page.locator(".entry").count() == sum(unit.task == line.units[0].task for unit in line.units)


def test_no_request_leaves_the_page_and_none_could(page, study):
    assert page.requested == [study.page.as_uri()]
    policy = page.get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    assert policy.startswith("default-src 'none'")
    page.evaluate("""() => document.head.append(
      Object.assign(document.createElement("script"), { textContent: "window.ran = true" }))""")
    assert page.evaluate("window.ran") is None
    assert "Content Security Policy" in page.problems.pop()


def test_the_page_and_its_charts_follow_the_theme(page):
    colours = """() => [getComputedStyle(document.body).backgroundColor,
                        document.querySelector("#differences .point")?.style.fill]"""
    light = page.evaluate(colours)
    page.emulate_media(color_scheme="dark")
    page.locator("#differences .point").first.and_(page.locator(f":not([style*='{light[1]}'])")).wait_for()
    page.locator("body[data-drawn]").wait_for()
    assert all(before != after for before, after in zip(light, page.evaluate(colours), strict=True))


def test_a_conversation_that_is_left_out_gives_code_that_prints_it(browse, study, tmp_path, capsys):
    small = tmp_path / "small.html"
    small.write_text(render_page(study.analysis, [study.run], Budget(steps=0)), "utf-8")
    page = browse(small)
    page.locator("#rates .count").first.click()
    exec(page.inner_text(".side pre"), {"RUN": study.run.path})
    assert "onerror" in capsys.readouterr().out


def test_judged_results_stand_apart_and_show_the_judges_calls(browse, judged):
    page = browse(judged.page)
    assert page.locator("#judged [data-chart] .point").count() == len(judged.analysis.judged)
    row_of(page, "judged", "V-conv-memo").locator(".count").last.click()
    page.locator(".side").first.wait_for()
    for judge in judged.analysis.judges:
        assert page.locator(".side h4", has_text=f"to the {judge.role}").count() >= 2
    assert page.problems == []
