"""The reply formats over a document's text, against their conventions and against other programs."""

import difflib
import json
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graftbench.trees.edits import Insert, Move, Remove, SetAttribute, SetName, apply_edits
from graftbench.trees.node import Node
from graftbench.trees.replies import REPLY_FORMATS, KnownEdit, Target
from graftbench.trees.replies.merge_patch import merged
from tests.episode.script import GRAMMAR, TREE, text

TARGET = Target(TREE, GRAMMAR, "json")
RENAMED = apply_edits(TREE, [SetName("t2", "new")])
OLD, NEW, ID = (" " * 14 + line for line in ('"name": "name-t2",', '"name": "new",', '"id": "t2",'))
LENGTH = " " * 16 + '"maxLength": 50'
EDITS = [
    [SetAttribute("t3", "maxLength", 7)],
    [SetAttribute("t1", "content", "a\n```\n=======\n-- b\u2028<think>")],
    [Remove("t2")],
    [Move("t1", "b2", 1)],
    [Insert("b1", 0, text("t9")), Remove("b2"), SetName("p", "x")],
    [Insert("b2", 1, Node("text-atom", id="t9", attributes={"maxLength": 50}))],
    [],
]


def applied(format, reply, target=TARGET):
    result = REPLY_FORMATS[format].apply(reply, target)
    return result if isinstance(result, Node) else [(issue.code, issue.path) for issue in result.issues]


def block(old, new):
    return f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE"


@pytest.mark.parametrize("edits", EDITS)
@pytest.mark.parametrize("shown", ["json", "html"])
def test_each_format_reads_what_it_writes(edits, shown):
    target, wanted = Target(TREE, GRAMMAR, shown), apply_edits(TREE, edits)
    draft = REPLY_FORMATS["str-replace"].draft(target)
    for call in REPLY_FORMATS["str-replace"].next_calls(KnownEdit(edits), target, ()):
        assert draft.call(*call)["ok"]
    assert draft.result() == wanted
    for name in ("search-replace", "unified-diff", *["merge-patch"] * (shown == "json")):
        reply = REPLY_FORMATS[name].write(KnownEdit(edits), target)
        # A value in HTML can hold a line that is a block's own marker.
        if not (name == "search-replace" and shown == "html" and edits is EDITS[1]):
            assert applied(name, reply, target) == wanted, reply


@pytest.mark.parametrize(
    "reply",
    [
        block(OLD, NEW),
        f"Here it is.\n\ntree.json\n```json\n{block(OLD, NEW)}\n```\nDone.",
        f"```\ntree.json\n{block(OLD, NEW)}\n```".replace("\n", "\r\n"),
        block(OLD.strip(), NEW.strip()),
        block(f"\n{OLD}", NEW),
        block(f"```json\n{OLD}\n```", f"```json\n{NEW}\n```"),
        block(f'"id": "b1",\n...\n{OLD}', f'"id": "b1",\n  ...\n{NEW}'),
        f"<<<<<< SEARCH \n{OLD}\n========\n{NEW}\n>>>>>>>> REPLACE",
        f"```\n{block(OLD, OLD + ' ')}\n```\nand then\n{block(OLD, NEW)}",
    ],
)
def test_blocks_are_read_as_models_write_them(reply):
    assert applied("search-replace", reply) == RENAMED


@pytest.mark.parametrize(
    "reply",
    [
        f"@@ ... @@\n-{OLD}\n+{NEW}\n {ID}",
        f"Sure.\n\n```diff\n--- t.json\n+++ t.json\n@@ -900,7 +3,1 @@\n-{OLD}\n+{NEW}\n\n```\n- Renamed.",
        f"--- a\n+++ b\n@@ -1,2 +1,2 @@\n-{OLD}\n+{NEW}\n {ID}\n\n- I renamed it.",
        f"```diff\n-{OLD.strip()}\n+{NEW.strip()}\n{ID.strip()}\n```",
        f'```diff\n@@\n "id": "b1",\n-{OLD}\n+{NEW}\n "invented": 1\n```',
        f"*** Begin Patch\n*** Update File: tree\n@@\n-{OLD}\n+{NEW}\n*** End Patch",
        f"@@\n-{OLD}\n+{NEW}\n\\ No newline at end of file\n" * 2,
    ],
)
def test_a_diff_is_read_as_models_write_it(reply):
    assert applied("unified-diff", reply) == RENAMED


@pytest.mark.parametrize(
    ("format", "reply", "issue"),
    [
        ("search-replace", "I cannot.", ("parse-failed", "(reply)")),
        ("search-replace", f"{block(OLD, NEW)}\n<<<<<<< SEARCH\n{ID}", ("parse-failed", "block 2")),
        ("search-replace", f"{block(OLD, NEW)}\n{block(OLD, NEW)}", ("no-match", "block 2")),
        ("search-replace", block("", NEW), ("no-match", "block 1")),
        ("search-replace", block(LENGTH, LENGTH + "0"), ("several-matches", "block 1")),
        ("search-replace", block(OLD, "{"), ("parse-failed", "(root)")),
        ("search-replace", f"{block(OLD, OLD)}\n" * 1001, ("too-large", "(reply)")),
        ("unified-diff", "- I would rename it.", ("parse-failed", "(reply)")),
        ("unified-diff", f"@@\n-{NEW}\n+{OLD}\n {ID}", ("no-match", "hunk 1")),
        ("unified-diff", f"@@\n+{NEW}", ("no-match", "hunk 1")),
        ("unified-diff", f"@@ -2 +2 @@\n-{LENGTH}\n+{LENGTH}0", ("several-matches", "hunk 1")),
        ("merge-patch", "{", ("parse-failed", "(patch)")),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_reply_that_marks_no_one_place_is_an_issue(format, reply, issue):
    assert applied(format, reply) == [issue]


PIECES = [
    "<<<<<<< SEARCH",
    "=======",
    ">>>>>>> REPLACE",
    "...",
    "@@",
    "@@ -3,0 +4 @@",
    "@@ -0 +0 @@",
    "```diff",
    "```",
]
PIECES += [
    "",
    " ",
    "-",
    "+",
    "--- a",
    "+++ b",
    "\\",
    "{",
    "-{",
    " }",
    OLD,
    f"-{OLD}",
    f"+{NEW}",
    f" {ID}",
    LENGTH,
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("\n".join))
def test_any_reply_gives_a_tree_or_issues(reply):
    for format in ("search-replace", "unified-diff", "merge-patch"):
        assert applied(format, reply)


@pytest.mark.parametrize("context", [0, 1, 3])
def test_the_diffs_of_git_and_difflib_apply(tmp_path, context):
    for edits in EDITS[:-1]:
        before, after = TARGET.text, TARGET.text_after(KnownEdit(edits))
        (tmp_path / "a").write_bytes(before.encode())
        (tmp_path / "b").write_bytes(after.encode())
        command = ["git", "diff", "--no-index", "--no-color", "--no-ext-diff", f"-U{context}", "a", "b"]
        by_git = subprocess.run(command, cwd=tmp_path, capture_output=True).stdout.decode()
        lines = difflib.unified_diff(before.split("\n"), after.split("\n"), "a", "b", n=context, lineterm="")
        for diff in (by_git, "\n".join(lines)):
            assert applied("unified-diff", diff) == apply_edits(TREE, edits), diff


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ({"old_str": "name-t9", "new_str": "x"}, "no-match"),
        ({"old_str": "maxLength", "new_str": "x"}, "several-matches"),
        ({"old_str": "", "new_str": "x"}, "bad-call"),
        ({"new_str": "x"}, "bad-call"),
    ],
)
def test_a_replacement_that_fails_changes_nothing(arguments, code):
    draft = REPLY_FORMATS["str-replace"].draft(TARGET)
    assert (draft.call("str_replace", arguments)["code"], draft.touched, draft.result()) == (
        code,
        False,
        TREE,
    )


def test_a_replacement_takes_the_text_editors_arguments_and_shows_its_result():
    draft = REPLY_FORMATS["str-replace"].draft(TARGET)
    draft.call("str_replace", {"path": "tree.json", "old_str": "name-t2", "new_str": "new?"})
    assert f"{NEW}\n{ID}" in draft.call("str_replace", {"old_str": "?"})["snippet"]
    assert draft.result() == RENAMED


@pytest.mark.parametrize(
    "example",
    [
        '{"a":"b"} {"a":"c"} {"a":"c"}',
        '{"a":"b"} {"b":"c"} {"a":"b","b":"c"}',
        '{"a":"b"} {"a":null} {}',
        '{"a":"b","b":"c"} {"a":null} {"b":"c"}',
        '{"a":["b"]} {"a":"c"} {"a":"c"}',
        '{"a":"c"} {"a":["b"]} {"a":["b"]}',
        '{"a":{"b":"c"}} {"a":{"b":"d","c":null}} {"a":{"b":"d"}}',
        '{"a":[{"b":"c"}]} {"a":[1]} {"a":[1]}',
        '["a","b"] ["c","d"] ["c","d"]',
        '{"a":"b"} ["c"] ["c"]',
        '{"a":"foo"} null null',
        '{"a":"foo"} "bar" "bar"',
        '{"e":null} {"a":1} {"e":null,"a":1}',
        '[1,2] {"a":"b","c":null} {"a":"b"}',
        '{} {"a":{"bb":{"ccc":null}}} {"a":{"bb":{}}}',
    ],
)
def test_the_examples_of_rfc_7396_appendix_a(example):
    original, patch, result = example.split()
    assert merged(original, json.loads(patch)) == json.loads(result)
