import struct
import tracemalloc
from pathlib import Path

import pytest

from graftbench.study.files import archive
from graftbench.study.files.archive import zipfile
from tests.analysis.logs.writing import (
    FIRST,
    SECOND,
    counts,
    inspect_log,
    inspect_samples,
    lm_eval_lines,
    promptfoo_log,
    refusal,
    save,
)


def good(name="b.eval", **more):
    return inspect_log(name, name, inspect_samples(SECOND, **more))


def edited(name, change):
    Path(name).write_bytes(change(Path(name).read_bytes()))
    return name


def zipped(name, members, packing=zipfile.ZIP_ZSTANDARD):
    with zipfile.ZipFile(name, "w", packing) as file:
        for member, content in members.items():
            file.writestr(member, content)
    return name


def claiming(size):
    """Makes the archive's directory say that its last member unpacks to this size."""

    def change(raw):
        at = raw.rindex(b"PK\x01\x02") + 24
        return raw[:at] + struct.pack("<I", size) + raw[at + 4 :]

    return change


BAD = {
    "the archive is cut short": lambda: edited(good("a.eval"), lambda raw: raw[:900]),
    "header.json in the archive is damaged": lambda: edited(
        good("a.eval"), lambda r: r[:45] + b"x" * 9 + r[54:]
    ),
    "the JSON breaks off": lambda: edited(good("a.json"), lambda raw: raw[:900]),
    "header.json, line 1": lambda: zipped("a.eval", {"header.json": "{oops}"}),
    "an entry lacks the key 'eval'": lambda: zipped("a.eval", {"header.json": "{}"}),
    "does not have the usual form": lambda: inspect_log("a.json", "a", [7]),
    "without --no-log-samples": lambda: inspect_log("a.eval", "a", []),
    'its status is "error"': lambda: inspect_log("a.json", "a", [], status="error"),
    'every result is an error, the first "HTTP 503"': lambda: inspect_log(
        "a.json", "a", inspect_samples("ee")
    ),
    "no result has a score": lambda: good("a.json", scores=None),
    "no score in common": lambda: good("a.json", scores={"f1": {"value": 1}}),
    'sample 0, epoch 1: score is "B+"': lambda: good("a.json", scores={"match": {"value": "B+"}}),
    "no task in common": lambda: inspect_log("a.json", "a", inspect_samples("1", id="other")),
    "columns have been moved": lambda: edited(
        promptfoo_log("a.csv", {("a", ""): FIRST}), lambda raw: raw.replace(b"Status,Score", b"Score,Status")
    ),
    "save the sheet as CSV": lambda: zipped("a.xlsx", {"xl/workbook.xml": ""}),
    "has no header.json": lambda: zipped("a.zip", {"results.csv": ""}),
    "not a log of inspect-ai, promptfoo": lambda: save("a.json", {"accuracy": 0.5}),
    "--log_samples": lambda: save("a.json", {"results": {}, "configs": {}, "n-shot": {}}),
    "the run's whole folder": lambda: save("a.json", {"tests_outcomes": [True]}),
    "is a folder": lambda: ".",
    "does not exist": lambda: "a.eval",
    "is given twice": lambda: "b.eval",
    "would unpack to 300 MB, past the limit of 200 MB": lambda: edited(good("a.eval"), claiming(300 * 2**20)),
}


@pytest.mark.parametrize("cause", BAD)
def test_a_file_that_cannot_be_used_is_refused_with_the_true_cause(cli, cause):
    name = BAD[cause]()
    sentence = refusal(cli("compare", name, good()))
    assert cause in sentence
    assert name in sentence


def test_one_arms_log_asks_for_the_other(cli):
    assert "holds one arm" in refusal(cli("compare", good(), "--arms", "a", "b"))


def test_many_small_members_are_refused_before_any_is_opened(cli, monkeypatch):
    files = good("a.eval"), good()
    monkeypatch.setattr(archive, "MAX_UNPACKED", 1000)
    monkeypatch.delattr(zipfile.ZipFile, "open")
    assert "the archive would unpack to" in refusal(cli("compare", *files))


@pytest.mark.parametrize("packing", [zipfile.ZIP_ZSTANDARD, zipfile.ZIP_DEFLATED])
def test_an_archive_that_understates_its_size_is_not_unpacked_past_it(cli, packing):
    edited(zipped("a.eval", {"header.json": bytes(40 * 2**20)}, packing), claiming(100))
    refusal(cli("compare", good()))  # Imports are not what is measured.
    tracemalloc.start()
    try:
        result = cli("compare", "a.eval")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "header.json in the archive is damaged" in refusal(result)
    assert peak < 4 * 2**20


UNLIKE = {
    "inspect input": lambda: [good("a.json", input="another"), good()],
    "inspect target": lambda: [good("a.json", target="5"), good()],
    "lm-eval": lambda: [
        save("a.jsonl", lm_eval_lines("10")),
        save("b.jsonl", [line | {"doc": {"q": "another"}} for line in lm_eval_lines("10")]),
    ],
    "promptfoo": lambda: [
        promptfoo_log("a.json", {("a", ""): FIRST}),
        edited(
            promptfoo_log("b.csv", {("b", ""): SECOND}), lambda raw: raw.replace(b"question 3", b"another")
        ),
    ],
    "tables": lambda: [save(f"{text}.jsonl", [{"task": 1, "input": text, "success": 1}]) for text in "ab"],
}


@pytest.mark.parametrize("form", UNLIKE)
def test_the_same_ids_with_different_inputs_are_refused(cli, form):
    assert "the same ids but different inputs" in refusal(cli("compare", *UNLIKE[form]()))


def test_arms_may_differ_in_their_system_prompts_and_message_ids(cli):
    def messages(arm):
        return [{"role": "system", "content": arm}, {"id": arm, "role": "user", "content": "question"}]

    files = [good(f"{arm}.json", input=messages(arm)) for arm in "ab"]
    assert counts(cli("compare", *files, "--json")) == (9, 0, 0)
