import base64
import gzip
import json
import re
from dataclasses import replace

from graftbench.core.chat import Reply, Request
from graftbench.records.store import Call
from graftbench.report.page import render_page
from graftbench.report.page.evidence import Budget, Evidence
from graftbench.report.page.treediff import MAX_LINES, outline
from graftbench.trees.node import Node
from tests.report.page.conftest import graftbench


def data_of(page):
    packed = re.findall(r'type="application/gzip" id="(\w+)">([^<]*)', page)
    found = {name: json.loads(gzip.decompress(base64.b64decode(text))) for name, text in packed}
    return found["data"] | {"evidence": found["evidence"]}


def test_analyze_in_another_process_writes_the_same_bytes(study, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "7")
    graftbench(tmp_path, "analyze", study.run.path)
    (written,) = tmp_path.glob("analyses/*/report.html")
    assert written.read_bytes() == study.page.read_bytes()


def test_the_page_names_no_address_but_its_citations_and_no_folder_of_this_machine(study):
    page = study.page.read_text("utf-8")
    assert "://" not in re.sub('(?s)<section id="methods">.*?</section>', "", page)
    assert set(re.findall('(?:src|href)="([^#"][^"]*)', page)) == {"data:,"}
    assert str(study.run.path.parent) not in page + json.dumps(data_of(page))


def test_a_small_run_is_held_whole(study):
    assert "all 12 recorded conversations" in study.page.read_text("utf-8")


def test_over_budget_the_page_keeps_a_discordant_pair_whole_and_says_what_it_left_out(study):
    page = render_page(study.analysis, [study.run], Budget(steps=35))
    data = data_of(page)
    kept, cell_of = set(map(int, data["evidence"]["cells"])), data["steps"]["cell"]
    pairs = (pair for contrast in study.analysis.comparisons for pair in contrast.pairs)
    assert kept in [{cell_of[unit.rows[0]] for unit in p} for p in pairs if p.first.value != p.second.value]
    assert "2 of 12 conversations" in page
    assert len(cell_of) == len(study.analysis.rows)


def test_failures_are_kept_before_successes(study):
    last = len(study.analysis.rows) - 1
    rows = [{**row, "success": index != last} for index, row in enumerate(study.analysis.rows)]
    data = data_of(
        render_page(replace(study.analysis, rows=rows, comparisons=()), [study.run], Budget(steps=12))
    )
    assert list(data["evidence"]["cells"]) == [str(data["steps"]["cell"][last])]


def test_tokens_and_text_are_budgeted_too_and_a_cut_says_so(study):
    def evidence(**limits):
        return data_of(render_page(study.analysis, [study.run], Budget(**limits)))["evidence"]

    assert evidence(tokens=100)["cells"] == {}
    cut = evidence(characters=1, one_text=50)
    assert len(cut["cells"]) == 2
    assert max(map(len, cut["texts"])) < 100
    assert any(text.endswith("more characters are in the journal]") for text in cut["texts"])


def tree(*children):
    return Node.from_data({"type": "page", "id": "root", "children": list(children)})


def test_the_outline_shows_what_differs_and_folds_the_rest():
    alike = [{"type": "text", "id": f"t{n}"} for n in range(3)]
    expected = tree(*alike, {"type": "box", "id": "b", "attributes": {"w": 1}}, {"type": "image", "id": "i"})
    actual = tree(
        {"type": "rule", "id": "new"}, *alike, {"type": "box", "id": "b", "attributes": {"w": True}}
    )
    assert outline(expected, actual, expected.ids()).split("\n") == [
        "  page #root",
        "+   rule",
        "    … 3 nodes alike",
        "-   box #b w=1",
        "+   box #b w=true",
        "-   image #i",
    ]


def test_an_id_that_the_model_chose_is_no_difference():
    assert outline(tree({"type": "box"}), tree({"type": "box", "id": "mine"}), {"root"}) == ""


def test_a_long_outline_is_cut_and_says_so():
    lines = outline(tree(), tree(*[{"type": "box"}] * 999), {"root"}).split("\n")
    assert (len(lines), lines[-1]) == (MAX_LINES + 1, "  … only the first 200 lines are shown")


def test_replies_that_are_odd_are_held_as_they_came():
    deep = []
    for _ in range(100_000):
        deep = [deep]
    messages = [
        {"role": "assistant", "content": "\ud800\x1b[2J\x00"},
        {"role": 7, "content": [{"type": "text", "text": "hi"}], "score": float("nan")},
        {"content": None, "tool_calls": deep},
    ]
    evidence = Evidence(Budget(), 1, set())
    replies = [*map(Reply, messages), Reply(ending="overflow"), None]
    evidence.add(0, (), (), [Call(Request("editor"), reply, ()) for reply in replies])
    data = json.loads(json.dumps(evidence.to_data(), allow_nan=False))
    plain, parts, nested = ([data["texts"][n] for n in message] for message in data["messages"])
    assert plain == ["assistant", "\ud800\x1b[2J\x00", ""]
    assert json.loads(parts[2])["content"] == messages[1]["content"]
    assert "nested too deeply" in nested[2]
    assert [(c["reply"], c["ending"]) for c in data["cells"]["0"]["calls"][3:]] == [
        (None, "overflow"),
        (None, None),
    ]
