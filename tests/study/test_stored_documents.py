import json
from pathlib import Path

import jsonschema
import pytest

from graftbench import to_stored
from graftbench.core.chat import Reply, assistant
from graftbench.episode.episode import Episode
from graftbench.episode.prompts import Prompts
from graftbench.study.briefs.load import load_study
from tests.trees.documents.editors import EDITORS
from tests.trees.documents.test_documents import BOLD, doc, run

BRIEF = Path("briefs/BRIEF-interfaces.md")
FOLDERS = ["adaptive-cards", "adf", "lexical", "portable-text", "puck", "tiptap"]


def write(name, value):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(value if isinstance(value, str) else json.dumps(value))


def start(cli, value, *changes):
    write("in/a.json", value)
    assert cli("init", "--documents", "in").status == 0
    edit(*changes)


def edit(*changes):
    text = BRIEF.read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    BRIEF.write_text(text)


def use_log(*rows):
    write("corpora/log.jsonl", "\n".join(map(json.dumps, rows)))
    arms = "{rewrite: {reply: tree}, patch: {}}"
    BRIEF.write_text(
        f"---\nquestion: Q?\ngrammar: documents\ncorpus: {{file: corpora/log.jsonl}}\narms: {arms}\n---\n"
    )


def assert_all_solved(cli):
    plan = cli("plan", "interfaces", "--json")
    assert plan.status == 0, plan.err
    assert plan.json["arms"]
    assert [arm for arm in plan.json["arms"] if arm["solved"] != arm["steps"]] == []


def play(arm, replies):
    loaded = load_study("interfaces")
    study, requests = loaded.study, []
    task = study.tasks["main"][0]
    episode = Episode(task, study.brief.arms[arm], study.grammar, Prompts(study.prompts))
    for reply in replies:
        requests.append(episode.request)
        episode.answer(Reply(assistant(json.dumps(reply))))
    grade = loaded.graders["main"].code.module.grade
    return [
        grade(step, outcome) for step, outcome in zip(task.steps, episode.outcomes, strict=True)
    ], requests


@pytest.mark.parametrize("flags", [[], ["--no-presets"]], ids=["preset", "inferred"])
@pytest.mark.parametrize("folder", FOLDERS)
def test_real_documents_give_valid_tasks_that_every_arm_solves(cli, shared, folder, flags):
    source = shared(f"documents/{folder}")
    schema = next(source.glob("schema/*.json"), None)
    made = cli("init", "--documents", source, *(["--schema", schema] if schema else []), *flags)
    assert ("inferred" in made.out) == bool(flags)
    assert ("ExpenseReport.json fails its schema at /body/6" in made.err) == (folder == "adaptive-cards")
    edit(("count: 140", "count: 9"))
    assert_all_solved(cli)

    assert cli("corpus", "interfaces", "--native", "--out", "steps.jsonl").status == 0
    sources = [json.loads(path.read_text()) for path in source.glob("*.json")]
    rules = json.loads(schema.read_text()) if schema else {}
    stock = jsonschema.validators.validator_for(rules)(rules)
    for row in map(json.loads, Path("steps.jsonl").read_text().splitlines()):
        assert row["before"] in sources
        assert row["after"] != row["before"]
        assert stock.is_valid(row["after"]) or not stock.is_valid(row["before"])


@pytest.mark.parametrize("editor", EDITORS)
def test_an_editor_with_no_preset_gets_tasks_that_every_arm_solves(cli, editor):
    start(cli, EDITORS[editor], ("count: 140", "count: 7"))
    assert_all_solved(cli)


@pytest.mark.parametrize("generator", ["sessions", "followups", "fanout"])
def test_sessions_follow_ups_and_fan_out_are_solved_from_a_view_too(cli, generator):
    cards = [{"type": "Card", "props": {"id": f"c{n}", "title": f"Offer {n} for teams"}} for n in range(5)]
    view = ("\ntables:", "  view: {show: {what: view}}\ntables:")
    start(
        cli, {"content": cards, "root": {}}, ("r: edits", f"r: {generator}"), ("count: 140", "count: 2"), view
    )
    assert_all_solved(cli)


def test_a_run_verifies_from_its_own_folder_and_an_export_runs_again(cli):
    start(cli, EDITORS["slate"], ("count: 140", "count: 2"))
    assert cli("corpus", "interfaces", "--out", "tasks.jsonl").status == 0
    done = cli("run", "interfaces", "--model", "reader", "--corpus", "tasks.jsonl", "--out", "runs/r")
    assert done.status == 0, done.err
    Path("corpora/grammars/documents.yaml").unlink()
    assert cli("verify", "runs/r").status == 0
    assert {json.loads(row)["success"] for row in Path("runs/r/grades.jsonl").read_text().splitlines()} == {
        True
    }


def test_only_arms_that_address_nodes_are_shown_ids(cli):
    start(cli, doc(run("one two three")), ("count: 140", "count: 1"))
    shown = {
        arm: cli("show", "interfaces", "--arm", arm).out for arm in load_study("interfaces").study.brief.arms
    }
    assert [arm for arm, text in shown.items() if '"_id"' in text] == ["patch", "tools"]
    assert [arm for arm, text in shown.items() if "existing id" in text or '"attributes"' in text] == []
    assert json.dumps(doc(run("one two three")), indent=2) in shown["rfc6902"]


def test_a_logged_task_is_graded_by_the_formats_sameness_after_a_correction(cli):
    before, after = doc(run("one two")), doc(run("one "), run("two", BOLD))
    start(cli, before)
    use_log({"before": json.dumps(before), "instruction": "Bold two", "after": after, "user": 7})
    [grade], requests = play("rewrite", [doc(run("")), doc(run("on"), run("e "), run("two", BOLD))])
    assert grade.passed
    assert "missing-attribute at /content/1/content/0" in requests[1].messages[-1]["content"]
    [grade], _ = play("rewrite", [doc(run("one two", BOLD))])
    assert not grade.passed


def test_a_step_goes_after_its_block_even_where_an_earlier_step_was_not_done(cli):
    items = [{"type": "paragraph", "content": [run(f"Point {word} stands here")]} for word in "ABCDEFGH"]
    options = ("count: 140", "count: 1, steps: 4, kinds: [insert]")
    start(cli, {"type": "doc", "content": items}, ("r: edits", "r: sessions"), options)
    study = load_study("interfaces").study
    task = study.tasks["main"][0]
    episode = Episode(task, study.brief.arms["patch"], study.grammar, Prompts(study.prompts))
    while episode.request:
        episode.answer(Reply(assistant("[]")))
    for step, outcome in zip(task.steps, episode.outcomes, strict=True):
        texts = [node["content"][0]["text"] for node in to_stored(outcome.expected, study.grammar)["content"]]
        _, anchor, _, added, _ = step.instruction.split('"')
        assert texts[texts.index(anchor) + 1] == added


def deep(levels):
    return {"type": "doc", "content": [deep(levels - 1) if levels else run("x")]}


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("b.json", {"name": "app", "version": "1.0"}, "is not a tree"),
        ("b.json", 12, "is not a tree"),
        ("b.json", "", "is empty"),
        ("b.json", '{"type": "doc",', "never closed"),
        ("b.json", EDITORS["slate"], "one format"),
        ("b.json", {"type": "doc", "version": 1, "content": []}, "Atlassian"),
        ("b.json", deep(70), "64 levels"),
        ("b.json", doc(*[run("x")] * 20_000), "20,000 nodes"),
        ("b.html", "<p>One <b>two</b></p>", "mixed text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_used_gets_one_sentence_and_no_lab(cli, name, value, said):
    write("in/a.json", doc(run("one")))
    write(f"in/{name}", value)
    refused = cli("init", "lab", "--documents", "in")
    assert (refused.status, len(refused.err.splitlines())) == (2, 1)
    assert name in refused.err
    assert said in refused.err
    assert not Path("lab").exists()


@pytest.mark.parametrize(
    ("schema", "said"),
    [([], "not a JSON object"), ({"type": 5}, "not a JSON Schema"), ({"$ref": "other.json"}, "one file")],
)
def test_a_schema_that_cannot_be_used_is_named(cli, schema, said):
    write("a.json", doc(run("one")))
    write("s.json", schema)
    refused = cli("init", "lab", "--documents", "a.json", "--schema", "s.json")
    assert refused.status == 2
    assert "s.json" in refused.err
    assert said in refused.err


def test_an_arm_that_needs_our_own_dialect_is_refused(cli):
    start(cli, doc(run("one two")), ("reply: patch", "show: {format: html}"))
    assert 'the arm "patch" is shown HTML' in cli("plan", "interfaces").err


def test_a_misspelt_type_field_in_the_format_is_refused(cli):
    start(cli, doc(run("one two")))
    grammar = Path("corpora/grammars/documents.yaml")
    grammar.write_text(grammar.read_text().replace("  type: type", "  type: Type"))
    assert "a.json has none of the grammar's types" in cli("plan", "interfaces").err


def test_steps_written_as_the_application_stores_them_are_read_back_as_the_same_sessions(cli):
    start(cli, EDITORS["contentful"], ("r: edits", "r: followups"), ("count: 140", "count: 2"))
    assert cli("corpus", "interfaces", "--native", "--out", "corpora/log.jsonl").status == 0
    text = BRIEF.read_text()
    edit((text[text.index("corpus:") : text.index("arms:")], "corpus: {file: corpora/log.jsonl}\n"))
    assert_all_solved(cli)
    assert cli("corpus", "interfaces", "--native", "--out", "again.jsonl").status == 0
    assert Path("again.jsonl").read_text() == Path("corpora/log.jsonl").read_text()
