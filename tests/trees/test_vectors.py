"""barkup-bench's conformance vectors, and its main corpus."""

import json
from dataclasses import replace

import pytest

from graders import standard
from graftbench import Node, Outcome, SetName, apply_edits, apply_patch, equal_modulo, render_view
from graftbench.study.corpusfile import read_corpus


def test_all_40_patch_vectors(shared, grammar):
    vectors = json.loads(shared("barkup-bench/patch-vectors.json").read_text())["vectors"]
    assert len(vectors) == 40
    for vector in vectors:
        base, expected = Node.from_data(vector["base"]), vector["expected"]
        untouched = json.dumps(base.to_data())
        result = apply_patch(base, json.dumps(vector["patch"]), grammar)
        if expected["ok"]:
            assert result == Node.from_data(expected["node"]), vector["name"]
        else:
            first = result.issues[0]
            assert (first.code, first.op_index) == (expected["code"], expected.get("opIndex")), vector["name"]
        assert json.dumps(base.to_data()) == untouched


def test_all_39_view_vectors(shared, grammar):
    vectors = json.loads(shared("barkup-bench/view-vectors.json").read_text())["vectors"]
    assert len(vectors) == 39
    for vector in vectors:
        arguments = (Node.from_data(vector["tree"]), vector["focus"], grammar)
        if vector["expected"]["ok"]:
            shown = render_view(*arguments, format="html", mode=vector["mode"])
            assert shown == vector["expected"]["html"], vector["name"]
        else:
            with pytest.raises(ValueError, match="No node has the id"):
                render_view(*arguments, format="html", mode=vector["mode"])


def test_on_the_original_corpus_our_edits_and_graders_agree_with_its_answer_key(shared, grammar):
    path = shared("barkup-bench/main.json")
    keys = {task["id"]: task for task in json.loads(path.read_text())["tasks"]}
    tasks = read_corpus(path, grammar)
    assert len(tasks) == 200
    for task in tasks:
        key, step = keys[task.id], task.steps[0]
        outcome = Outcome(1, "valid", task.tree, step.edits)
        if "question" in key:
            right = replace(outcome, answer=key["question"]["answer"])
            wrong = replace(outcome, answer=key["question"]["answer"] + "1")
        else:
            tree = Node.from_data(key.get("expected") or key.get("expected1") or key["target"])
            if step.target:
                assert equal_modulo(step.target, tree, ()), task.id
            else:
                assert apply_edits(task.tree, step.edits) == tree, task.id
            last = [node for node in tree.walk() if node.id][-1:]
            mutated = (
                apply_edits(tree, [SetName(last[0].id, "mutated")]) if last else replace(tree, name="mutated")
            )
            right, wrong = replace(outcome, tree=tree), replace(outcome, tree=mutated)
        assert standard.grade(step, right).passed, task.id
        assert not standard.grade(step, wrong).passed, task.id
