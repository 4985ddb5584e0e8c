"""Small logs in each harness's form. A string holds an arm's results: 1, 0, or e for an error."""

import csv
import json
from pathlib import Path

from graftbench.study.files.archive import zipfile

FIRST, SECOND = "1111100e10", "0001e10110"
COUNTS = (8, 3, 1)


def counts(result):
    assert result.status == 0, result.err
    return tuple(result.json[key] for key in ("n", "first_only", "second_only"))


def said(result):
    return " ".join(result.out.split())


def refusal(result):
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1), result
    return result.err


def save(name, value):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    lines = name.endswith(".jsonl")
    Path(name).write_text("\n".join(map(json.dumps, value)) if lines else json.dumps(value, indent=2))
    return name


def inspect_samples(results, epoch=1, **more):
    return [
        {"id": i, "epoch": epoch, "input": f"question {i}", "target": "4", "metadata": {"half": i // 5}}
        | ({"scores": {"match": {"value": "IC"[int(r)]}}} if r != "e" else {"error": {"message": "HTTP 503"}})
        | more
        for i, r in enumerate(results)
    ]


def inspect_log(name, model, samples, status="success", packing=zipfile.ZIP_ZSTANDARD):
    header = {"version": 2, "status": status, "eval": {"model": model}}
    if name.endswith(".json"):
        return save(name, header | {"samples": samples})
    with zipfile.ZipFile(name, "w", packing) as archive:
        archive.writestr("_journal/start.json" if status == "started" else "header.json", json.dumps(header))
        for sample in samples:
            archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", json.dumps(sample))
    return name


def promptfoo_results(arms, repeats=1):
    """`arms` are by provider and prompt."""
    return [
        {
            "testIdx": i * repeats + repeat,
            "promptIdx": column,
            "provider": {"id": provider},
            "prompt": {"label": prompt},
            "testCase": {"vars": {"question": f"question {i}"}},
            "success": r == "1",
            "score": int(r == "1"),
            "failureReason": "10e".index(r),
            "error": {"1": None, "0": "Expected another output", "e": "HTTP 503"}[r],
            "gradingResult": None if r == "e" else {"pass": r == "1"},
        }
        for column, ((provider, prompt), results) in enumerate(arms.items())
        for i, r in enumerate(results)
        for repeat in range(repeats)
    ]


def promptfoo_log(name, arms, repeats=1):
    if not name.endswith(".csv"):
        results = promptfoo_results(arms, repeats)[::-1]
        return save(name, results if name.endswith(".jsonl") else {"results": {"results": results}})
    group = ["Status", "Score", "Named Scores", "Grader Reason", "Comment"]
    rows = [["question", *(cell for provider, prompt in arms for cell in (f"[{provider}] {prompt}", *group))]]
    for i, results in enumerate(zip(*arms.values(), strict=True)):
        statuses = [{"1": "PASS", "0": "FAIL", "e": "ERROR"}[r] for r in results]
        cells = [cell for s in statuses for cell in ('a "b",\nc', s, f"{s == 'PASS':.2f}", "", "", "")]
        rows += [[f"question {i}", *cells]] * repeats
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return name


def lm_eval_lines(results, filter="none", prompt="Q:"):
    fixed = {"filtered_resps": ["4"], "filter": filter, "metrics": ["acc"], "prompt_hash": prompt}
    return [
        {"doc_id": i, "doc": {"q": f"question {i}"}, "acc": float(r)} | fixed for i, r in enumerate(results)
    ]


def swe_report(name, results):
    keys = {"1": "resolved_ids", "0": "unresolved_ids", "e": "error_ids", "p": "empty_patch_ids"}
    lists = {key: [f"o__r{i % 2}-{i}" for i, r in enumerate(results) if r == c] for c, key in keys.items()}
    return save(name, lists | {"incomplete_ids": ["o__r0-999"], "schema_version": 2})


def aider_run(name, results):
    forms = {
        "1": {"tests_outcomes": [True]},
        "2": {"tests_outcomes": [False, True]},
        "0": {"tests_outcomes": [False, False], "num_error_outputs": 2, "completion_tokens": 90},
        "s": {"tests_outcomes": [False, False], "num_error_outputs": 2, "completion_tokens": 0},
        "e": {"exception": "Traceback:\nHTTP 503"},
    }
    for i, r in enumerate(results):
        save(f"{name}/{('go', 'rust')[i % 2]}/exercises/practice/ex{i // 2}/.aider.results.json", forms[r])
    return name
