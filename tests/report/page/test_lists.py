"""From a count to its steps: lists, search, addresses, pairs and conversations, in a browser."""

import pytest

from graftbench.report.page import render_page
from graftbench.report.page.evidence import Budget
from tests.report.page.conftest import MARKUP, MODEL

LOST = "#differences tbody tr:has(th:has-text('X-stateless')) [data-label=lost] a"
CHOSEN = ".entry[aria-pressed=true]"


def steps_shown(visitor):
    return [text.split(", step ")[1].split()[0] for text in visitor.texts(".side > .note")]


def listed(visitor):
    return int(visitor.text("#matches b").split()[0].replace(",", ""))


@pytest.mark.parametrize("name", ["study", "wide", "judged"])
def test_every_kind_of_count_lists_as_many_as_it_says(visit, request, name):
    found = visit(request.getfixturevalue(name)).page.evaluate("""() => {
      const found = [];
      for (const part of document.querySelectorAll("main :is(.lead, .card)")) {
        const counts = [...part.querySelectorAll("a.count")];
        for (const count of new Set([...counts.slice(0, 2), ...counts.slice(-1)])) {
          history.replaceState(null, "", count.hash);
          dispatchEvent(new PopStateEvent("popstate"));
          const matches = document.querySelector("#matches b").textContent;
          found.push([parseInt(count.textContent), parseInt(matches), count.hash]);
        }
      }
      return found;
    }""")
    assert len(found) > 30
    assert [each for each in found if each[0] != each[1]] == []


def test_tasks_solved_opens_those_tasks_and_not_their_steps(visit, study, way):
    number, arm = next((n, a) for n, a in enumerate(study.analysis.arms) if a.solved_tasks < a.tasks)
    visitor = visit(study, way)
    visitor.use(visitor.page.locator("#spending tbody tr").nth(number).locator("a").last)
    assert visitor.text("#matches") == f"{arm.tasks} tasks"
    rows = [row for row in study.analysis.rows if row["arm"] == arm.group.arm]
    unsolved = {row["task"] for row in rows if not row["success"]}
    names = visitor.texts(".entry:not(:has(.correct)) > :first-child")
    assert sorted(names) == sorted(unsolved)


def test_a_gate_opens_the_pairs_that_gave_its_verdict(visit, study, way):
    (check,) = study.analysis.gates[0].checks
    visitor = visit(study, way)
    visitor.use("#gates a:has-text('pairs')")
    assert f" lost of {listed(visitor)}," in check.found
    assert [text.split()[0] for text in visitor.texts(".side h3")] == ["X-lastedit", "X-history"]


def test_the_expected_tree_is_green_and_the_wrong_one_red(visit, study, way):
    visitor = visit(study, way)
    visitor.use(LOST)

    def tint(side):
        line = visitor.page.locator(f".diff [data-side={side}]").first
        colour = line.evaluate("(line) => getComputedStyle(line).backgroundColor")
        return [float(part) for part in colour.split()[1:4]]

    (red, green, _), (wrong_red, wrong_green, _) = tint("expected"), tint("actual")
    assert green > red
    assert wrong_red > wrong_green
    wanted = visitor.text(".reason").split("should be ")[1].split(";")[0]
    assert wanted in visitor.text("[data-side=expected]")
    assert wanted not in visitor.text("[data-side=actual]")
    assert visitor.texts(".side:has(h3 .correct) :is([data-side=actual], [data-side=expected])") == []


def test_arrow_keys_work_after_a_click_on_anything(visit, study, way):
    visitor = visit(study, way)
    visitor.use(LOST)
    entries = visitor.texts(".entry")
    things = (CHOSEN, ".jump[aria-pressed=true]", ".side summary", "#detail", "#tabs [aria-pressed=true]")
    for thing in things:
        visitor.use(thing)
        before = entries.index(visitor.text(CHOSEN))
        visitor.press("ArrowDown")
        assert visitor.text(CHOSEN) == entries[before + 1], thing


def test_both_sides_of_a_pair_move_to_the_same_step(visit, study, way):
    visitor = visit(study, way)
    visitor.use(LOST)
    start = int(steps_shown(visitor)[0])
    if way.hand == "keyboard":
        visitor.press("ArrowRight")
    else:
        visitor.use(visitor.page.locator(".jump").nth(start))
    assert steps_shown(visitor) == [str(start + 1)] * 2


def test_a_pair_of_whole_tasks_opens_at_one_step(visit, wide):
    visitor = visit(wide)
    visitor.use("#gates .card:has-text('Dropping tool calls') a:has-text('lost')")
    assert steps_shown(visitor) == ["2", "2"]


def test_steps_are_searched_and_filtered(visit, study, way):
    undo = [row for row in study.analysis.rows if row["tags"].get("anaphora") == "undo"]
    visitor = visit(study, way)
    visitor.type("#find input", "UNDO x-stateless")
    visitor.press("Enter")
    assert listed(visitor) == sum(row["arm"] == "X-stateless" for row in undo) > 0
    visitor.use("#filtering summary")
    visitor.select("[name=task]", "anaphora-2")
    assert listed(visitor) == sum((row["arm"], row["task"]) == ("X-stateless", "anaphora-2") for row in undo)
    visitor.use("#matches button")
    assert listed(visitor) == sum(row["arm"] == "X-stateless" for row in undo)


def test_replies_are_searched_when_asked(visit, study, way):
    visitor = visit(study, way)
    visitor.use("#find button")
    visitor.type("#search", "onerror")
    assert "The replies were not searched" in visitor.text("#detail")
    visitor.use("#replies")
    assert listed(visitor) == sum(row["calls"] > 0 for row in study.analysis.rows)


def test_a_long_list_is_paged_and_the_arrows_cross_pages(visit, study):
    visitor = visit(study)
    visitor.use("#find button")
    last = visitor.texts(".entry")[-1]
    visitor.use("#pages [name=Next]")
    assert last not in visitor.texts(".entry")
    visitor.press("ArrowUp")
    assert visitor.text(CHOSEN) == last


def test_back_undoes_each_change_of_view(visit, study, way):
    visitor = visit(study, way)
    visitor.use("#rates a.count")
    whole = visitor.text("#matches")
    visitor.type("#search", "undo")
    narrowed = visitor.text("#matches")
    visitor.press("Tab")
    visitor.press("Escape") if way.hand == "keyboard" else visitor.use("#close")
    visitor.page.wait_for_url(lambda url: "list=" not in url)
    for expected in (narrowed, whole):
        visitor.back()
        assert visitor.page.inner_text("dialog[open] #matches") == expected
    visitor.back()
    assert narrowed != whole
    assert visitor.page.locator("dialog[open]").count() == 0


def test_an_address_shows_a_colleague_the_same_view(visit, browse, study):
    def seen(page):
        parts = "#rates tbody th, #steps-title, #matches, [aria-pressed=true], .side > .note"
        return page.locator(parts).all_text_contents(), page.input_value("#search")

    visitor = visit(study)
    visitor.use("#rates .sort:has-text('arm')")
    visitor.use(LOST)
    visitor.type("#search", "anaphora-2")
    visitor.press("ArrowDown")
    visitor.use(".jump")
    theirs = browse(visitor.page.url)
    theirs.locator(".side").first.wait_for()
    assert seen(theirs) == seen(visitor.page)
    theirs.goto(f"{study.page.as_uri()}#list=constructor&sort.t1=99x&at=%")
    theirs.locator("#steps-title", has_text="no such list").wait_for()
    assert theirs.problems == []
    theirs.close()


def test_the_conversation_is_exactly_what_the_server_received(visit, study):
    visitor = visit(study)
    visitor.use("#outcomes tr:has(th:has-text('X-history')) .count")
    visitor.use(visitor.page.locator(".jump").last)
    visitor.use("summary:has-text('The request begins')")
    side = visitor.page.locator(".side")
    side.locator("details[open] .message").first.wait_for()
    side.evaluate("(side) => side.querySelectorAll('.more').forEach((more) => more.click())")
    sent = side.locator(".message:not(.reply)")
    roles, texts = sent.locator("b").all_text_contents(), sent.locator("pre").all_text_contents()
    assert len(roles) > 12
    received = [[(message["role"], message["content"]) for message in each] for each in study.requests]
    assert list(zip(roles, texts, strict=True)) in received


def test_markup_in_a_reply_a_name_or_an_address_stays_text(visit, study):
    visitor = visit(study)
    visitor.use("#rates .count")
    assert visitor.text(".reply pre").startswith(MARKUP)
    assert MODEL in visitor.text(".study")
    assert MODEL in visitor.text(".side .note")
    visitor.page.evaluate("(kind) => location.hash = new URLSearchParams({ list: 'all', kind })", MARKUP)
    visitor.page.locator("#matches", has_text=MARKUP).wait_for()
    assert visitor.page.locator("#made, img, a[href='#x']").count() == 0
    assert visitor.page.title().startswith("Study X")


def test_no_request_leaves_the_page_and_none_could(visit, study):
    page = visit(study).page
    assert page.requested == [study.page.as_uri()]
    policy = page.get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    assert policy.startswith("default-src 'none'")
    page.evaluate("""() => document.head.append(
      Object.assign(document.createElement("script"), { textContent: "window.ran = true" }))""")
    assert page.evaluate("window.ran") is None
    assert "Content Security Policy" in page.problems.pop()


def test_a_conversation_that_is_left_out_gives_code_that_prints_it(browse, study, tmp_path, capsys):
    small = tmp_path / "small.html"
    small.write_text(render_page(study.analysis, [study.run], Budget(steps=0)), "utf-8")
    page = browse(f"{small.as_uri()}#list=all")
    exec(page.inner_text(".side pre"), {"RUN": study.run.path})
    page.close()
    assert "onerror" in capsys.readouterr().out
