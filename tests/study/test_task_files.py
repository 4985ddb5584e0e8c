"""Tasks and documents as people write them."""

import json

import pytest

from graftbench import Insert, Node, Remove, SetAttribute, SetName
from graftbench.core.errors import InputError
from graftbench.study.corpusfile import read_corpus, read_documents, write_corpus
from tests.bundled.corpora.helper import CORPORA, PAGES, corpus
from tests.conftest import ROOT

TREE = {"type": "document", "id": "d", "children": [{"type": "page", "name": "cover", "id": "p"}]}
HTML = '<div data-type="document" id="d"><section data-type="page" data-name="cover" id="p"></section></div>'
RENAME = {"kind": "set-name", "id": "p", "name": "front"}
TASK = {"tree": TREE, "instruction": "Call the cover front.", "edit": RENAME}
LINE = json.dumps(TASK)


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(content, name="tasks.jsonl"):
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return save


def without_edit(**fields):
    return {"tree": TREE, "instruction": "Do it.", **fields}


def test_every_kind_of_task_survives_an_export(tmp_path):
    sections = {study: corpus(study)[: 4 if study == "main" else 1] for study in CORPORA}
    write_corpus(tmp_path / "out.jsonl", sections)
    assert {study: read_corpus(tmp_path / "out.jsonl", PAGES, study) for study in sections} == sections


def test_sections_are_chosen_by_name_unless_there_is_only_one(tmp_path):
    path, tasks = tmp_path / "out.jsonl", corpus("V")[:1]
    write_corpus(path, {"rewrites": tasks})
    assert read_corpus(path, PAGES, "other") == tasks
    write_corpus(path, {"rewrites": tasks, "more": tasks})
    with pytest.raises(InputError, match='none is "rewrite"; did you mean "rewrites"'):
        read_corpus(path, PAGES, "rewrite")


@pytest.mark.parametrize(
    "content",
    [
        f"{LINE}\n{LINE}",
        f"\ufeff{LINE}\r\n\r\n{LINE}\r\n",
        f"{LINE}\n{LINE}\n".encode("utf-16"),
        f"# Two tasks\n{LINE},\n// the same again\n{LINE},\n",
        f"```jsonl\n{LINE}\n{LINE}\n```\n",
        json.dumps([TASK, TASK], indent=2),
        json.dumps(TASK, indent=4) * 2,
        {"tasks": [TASK, TASK]},
        [{**TASK, "tree": HTML}, {**TASK, "tree": json.dumps(TREE)}],
        [{**TASK, "edit": {**RENAME, "id": "cover"}}, without_edit(edits=[RENAME])],
        [{"tree": TREE, "steps": [{"instruction": "Go.", "edit": RENAME}]}] * 2,
    ],
)
def test_tasks_read_the_same_however_they_are_saved(saved, content):
    tasks = read_corpus(saved(content), PAGES)
    assert [(t.id, t.tree, t.steps[0].edits, t.steps[0].tags) for t in tasks] == [
        (id, Node.from_data(TREE), (SetName("p", "front"),), {"edit": "set-name"})
        for id in ("task-1", "task-2")
    ]


def test_an_expected_tree_becomes_edits_so_that_ids_must_be_kept(saved):
    expected = {**TREE, "children": [*TREE["children"], {"type": "page", "name": "back"}]}
    [task] = read_corpus(saved(without_edit(expected=expected)), PAGES)
    assert task.steps[0].edits == (Insert("d", 1, Node("page", "back")),)


def test_without_ids_an_expected_tree_is_matched_by_shape(saved):
    tree = {"type": "document", "children": [{"type": "page", "id": "n1"}, {"type": "page"}]}
    [task] = read_corpus(saved(without_edit(tree=tree, expected='<div data-type="document"></div>')), PAGES)
    assert [node.id for node in task.tree.walk()] == ["n2", "n1", "n3"]
    assert (task.steps[0].edits, task.steps[0].target) == ((), Node("document"))


def test_numbers_and_booleans_become_text_where_text_is_meant(saved):
    [task] = read_corpus(saved(without_edit(id=7, answer=0, tags={"hard": True, "level": 2})), PAGES)
    assert (task.id, task.steps[0].answer, task.tags) == ("7", "0", {"hard": "true", "level": "2"})


def test_a_later_step_can_name_a_node_that_an_earlier_one_adds(saved):
    add = {"kind": "insert-node", "parent": "p", "index": 0, "node": {"type": "block", "name": "hero"}}
    steps = [
        {"instruction": "Add a hero.", "edit": add},
        {
            "instruction": "Feature it.",
            "edit": {"kind": "set-attribute", "id": "hero", "key": "featured", "value": True},
        },
        {"instruction": "Drop the cover.", "expected": {"type": "document", "id": "d"}},
    ]
    [task] = read_corpus(saved({"tree": TREE, "steps": steps}), PAGES)
    assert [step.edits for step in task.steps] == [
        (Insert("p", 0, Node("block", "hero"), "new-1"),),
        (SetAttribute("new-1", "featured", True),),
        (Remove("p"),),
    ]


@pytest.mark.parametrize(
    ("second", "sentence"),
    [
        ({**TASK, "tgas": {}}, 'unknown key "tgas"; did you mean "tags"?'),
        ({"tree": TREE, "edit": RENAME}, 'needs the key "instruction"'),
        (without_edit(), "does not say what is right"),
        ({**TASK, "answer": "3"}, 'both "edit" and "answer"'),
        ({**TASK, "edit": {**RENAME, "kind": "setname"}}, 'did you mean "set-name"?'),
        ({**TASK, "edit": {"kind": "set-name", "id": "p"}}, 'needs the key "name"'),
        ({**TASK, "edit": {**RENAME, "index": 1}}, 'no use for "index"'),
        ({**TASK, "edit": {**RENAME, "id": "covr"}}, 'did you mean "cover"?'),
        ({**TASK, "edit": {"kind": "remove-node", "id": "d"}}, "the root cannot be removed"),
        ({**TASK, "edit": {"kind": "move-node", "id": "p", "parent": "d", "index": 4}}, "counts from 0"),
        ({**TASK, "edit": {"kind": "set-attribute", "id": "p", "key": "size", "value": 1}}, "not valid"),
        (
            {**TASK, "edit": {"kind": "insert-node", "parent": "p", "index": 0, "node": {"type": []}}},
            "edit.node",
        ),
        ({**TASK, "tree": {"type": "page"}}, "task.tree does not fit the grammar"),
        ({**TASK, "tree": "cover.html"}, "task.tree is not a tree"),
        ({**TASK, "id": "task-1"}, "belongs to an earlier task"),
        ({"tree": TREE, "steps": [{}] * 1001}, "limit of 1,000 steps"),
        ({"format": "graftbench-corpus", "version": 2}, "upgrade graftbench"),
        ("7", "make it a mapping"),
        ("{'tree': 1}", "straight double quotes"),
        ('{"answer": True}', "write true, false or null"),
        ('{"answer": 1,}', "take out the comma"),
        ('{"answer": NaN}', "NaN is not a JSON value"),
        ('{"id": 1, "id": 2}', 'the key "id" appears twice'),
        (LINE[:-1], "never closed"),
        ('{"a":' * 100_000, "nested more than 200 levels"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_bad_task_is_one_sentence_with_its_file_and_line(saved, second, sentence):
    line = second if isinstance(second, str) else json.dumps(second)
    with pytest.raises(InputError) as error:
        read_corpus(saved(f"{LINE}\n\n{line}\n{LINE}\n"), PAGES)
    assert str(error.value).startswith("tasks.jsonl, line 3: ")
    assert sentence in str(error.value) and "\n" not in str(error.value)


@pytest.mark.parametrize(("content", "sentence"), [("\n", "holds no tasks"), (f"[{LINE},", "never closed")])
def test_an_empty_or_cut_file_is_refused(saved, content, sentence):
    with pytest.raises(InputError, match=sentence):
        read_corpus(saved(content), PAGES)


def test_the_examples_in_the_manual_are_read(saved):
    manual = (ROOT / "docs/reference/corpora.md").read_text()
    examples = [block.partition("```")[0] for block in manual.split("```json\n")[1:]]
    assert [len(read_corpus(saved(example), PAGES)) for example in examples] == [3, 1, 1]


@pytest.mark.parametrize(
    "content",
    [
        TREE,
        [TREE],
        HTML,
        f"\ufeff<!-- saved -->\r\n{HTML}\r\n",
        f"<!DOCTYPE html>\n<html><title>Hi</title>\n<body class='x'>\n{HTML}\n</body>\n</html>\n",
    ],
)
def test_a_document_reads_the_same_however_it_is_saved(saved, content):
    assert read_documents(saved(content, "one.txt"), PAGES) == (Node.from_data(TREE),)


def test_a_folder_is_read_in_order_of_name_without_its_clutter(saved):
    for name in ("b.HTML", "sub/c.json", "a.json", ".hidden.json", ".git/x.json", "notes.txt"):
        saved({"type": "document", "name": name}, f"docs/{name}")
    trees = read_documents("docs", PAGES)
    assert [(tree.name, tree.id) for tree in trees] == [
        ("a.json", "n1"),
        ("b.HTML", "n1"),
        ("sub/c.json", "n1"),
    ]


def test_a_bad_document_is_named_with_the_line_of_its_fault(saved):
    page = {"type": "page", "id": "p", "attributes": {"layoutsize": "slim"}}
    saved(json.dumps({**TREE, "children": [page]}, indent=2), "docs/a.json")
    with pytest.raises(InputError, match=r"^docs/a.json, line 9: .* at document > page: .*layoutSize"):
        read_documents("docs", PAGES)


def test_no_documents_and_too_many_nodes_are_refused(saved):
    saved("hello", "docs/notes.txt")
    with pytest.raises(InputError, match="holds no documents"):
        read_documents("docs", PAGES)
    with pytest.raises(InputError, match="20,000"):
        read_documents(saved({"type": "document", "children": [{"type": "page"}] * 20_000}), PAGES)


def test_a_fault_is_traced_to_a_node_whose_name_has_brackets(tmp_path):
    page = '{"type": "page", "name": "cover (old)", "attributes": {"layoutSize": 1}}'
    good = '{"type": "page", "attributes": {"layoutSize": "slim"}}'
    (tmp_path / "d.json").write_text(f'{{"type": "document", "children": [\n{good},\n{page}]}}')
    with pytest.raises(InputError, match="line 3: the document does not fit"):
        read_documents(tmp_path / "d.json", PAGES)
