from pathlib import Path

import pytest

from tests.analysis.logs.writing import (
    COUNTS,
    FIRST,
    SECOND,
    aider_run,
    counts,
    inspect_log,
    inspect_samples,
    lm_eval_lines,
    promptfoo_log,
    promptfoo_results,
    refusal,
    said,
    save,
    swe_report,
)

REAL = [
    (["inspect/*MMux*.eval", "inspect/*KrSN*.eval"], ["heron", "wren"], (11, 4, 1), ["wren"]),
    (["inspect/*2Hj2*.json", "inspect/*gEGw*.json"], ["heron", "wren"], (11, 4, 1), ["wren"]),
    (["inspect/*MMux*.eval", "inspect/*gEGw*.json"], ["heron", "wren"], (11, 4, 1), ["wren"]),
    (["promptfoo/crates.json"], ["otter", "stoat"], (11, 2, 4), ["otter"]),
    (["promptfoo/crates.csv"], ["otter", "stoat"], (11, 2, 4), ["otter"]),
    (["lm-eval/alder/*", "lm-eval/rowan/*"], ["alder", "rowan"], (12, 3, 1), []),
]
PROVIDERS = {("a", "{{question}}"): FIRST, ("b", "{{question}}"): SECOND}


@pytest.mark.parametrize(("patterns", "arms", "expected", "errors"), REAL)
def test_the_harnesses_own_logs_give_their_true_counts(cli, shared, patterns, arms, expected, errors):
    files = [next(shared("faults/logs").glob(pattern)) for pattern in patterns]
    bare, swapped = cli("compare", *files, "--json"), cli("compare", *files, "--arms", *arms[::-1], "--json")
    assert counts(bare) == expected
    assert counts(swapped) == (expected[0], expected[2], expected[1])
    assert [name.rpartition("/")[2] for name in bare.json["arms"]] == arms
    assert [gap["arm"] for gap in swapped.json["errors"]] == errors


def test_promptfoos_json_and_csv_agree_on_what_was_asked(cli, shared):
    files = [shared(f"faults/logs/promptfoo/crates.{kind}") for kind in ("json", "csv")]
    assert counts(cli("compare", *files, "--arms", "otter", "stoat", "--json")) == (11, 2, 4)


def inspect_pair(kind):
    arms = {"a": FIRST, "b": SECOND}
    return [inspect_log(f"{arm}.{kind}", arm, inspect_samples(results)) for arm, results in arms.items()]


WRITTEN = {
    "inspect eval": lambda: inspect_pair("eval"),
    "inspect json": lambda: inspect_pair("json"),
    "promptfoo json": lambda: [promptfoo_log("p.json", PROVIDERS)],
    "promptfoo jsonl": lambda: [promptfoo_log("p.jsonl", PROVIDERS)],
    "promptfoo csv": lambda: [promptfoo_log("p.csv", PROVIDERS)],
    "swe-bench": lambda: [swe_report("a.json", FIRST), swe_report("b.json", SECOND)],
    "aider": lambda: [aider_run("2026-01-01--a", FIRST), aider_run("2026-01-02--b", SECOND)],
}


@pytest.mark.parametrize("form", WRITTEN)
def test_an_error_is_missing_and_is_told_by_its_arm(cli, form):
    files = WRITTEN[form]()
    result = cli("compare", *files, "--json")
    assert (counts(result), result.json["arms"]) == (COUNTS, ["a", "b"])
    assert sorted(gap["arm"] for gap in result.json["errors"]) == ["a", "b"]
    assert "not counted as wrong: 2 error rows (1 of" in said(cli("compare", *files))


def test_epochs_are_clusters(cli):
    def run(epochs):
        samples = {r: [s for n in range(epochs) for s in inspect_samples(r, n + 1)] for r in (FIRST, SECOND)}
        return cli("compare", *(inspect_log(f"{r}.eval", r, s) for r, s in samples.items()), "--json").json

    once, thrice = run(1), run(3)
    assert (thrice["n"], thrice["clusters"]) == (24, 8)
    assert [thrice[key] for key in ("p", "low", "high")] == [once[key] for key in ("p", "low", "high")]


@pytest.mark.parametrize("name", ["p.json", "p.csv"])
def test_promptfoos_repeats_are_clusters_though_it_numbers_them_as_tests(cli, name):
    once, thrice = (cli("compare", promptfoo_log(name, PROVIDERS, n), "--json").json for n in (1, 3))
    assert (thrice["n"], thrice["clusters"], thrice["p"]) == (24, 8, once["p"])


@pytest.mark.parametrize("name", ["p.json", "p.csv"])
def test_prompts_are_arms_too_however_many_lines_they_have(cli, name):
    arms = {("a", "terse"): FIRST, ("a", 'Think, "slowly".\n' * 60 + "{{question}}"): SECOND}
    result = cli("compare", promptfoo_log(name, arms), "--json")
    assert (counts(result), result.json["arms"]) == (COUNTS, ["terse", "prompt 2"])
    promptfoo_log(name, arms | {("b", "terse"): SECOND})
    assert '3 arms ("[a] terse", "[a] prompt 2", "[b] terse")' in refusal(cli("compare", name))
    assert counts(cli("compare", name, "--arms", "[a] terse", "b", "--json")) == COUNTS


def test_one_provider_can_be_taken_from_each_of_two_promptfoo_runs(cli):
    files = (
        promptfoo_log("new.json", PROVIDERS),
        promptfoo_log("old.json", {("a", ""): SECOND, ("b", ""): FIRST}),
    )
    assert "say which to take from each file" in refusal(cli("compare", *files))
    result = cli("compare", *files, "--arms", "a", "a", "--json")
    assert (counts(result), result.json["arms"]) == (COUNTS, ["new", "old"])


def test_promptfoos_named_scores_are_asked_for(cli):
    results = [r | {"namedScores": {"tone": 0.25 * r["promptIdx"]}} for r in promptfoo_results(PROVIDERS)]
    assert '"tone", "success", "score"' in refusal(cli("compare", save("p.jsonl", results)))
    assert cli("compare", "p.jsonl", "--score", "tone", "--json").json["difference"] == -0.25


def test_promptfoos_results_still_take_column_names(cli):
    options = ["--arm-column", "provider.id", "--pair-by", "testIdx", "--success-column", "success"]
    assert counts(cli("compare", promptfoo_log("p.jsonl", PROVIDERS), *options, "--json")) == COUNTS


def test_several_scorers_are_listed_and_any_can_be_chosen(cli):
    def log(name, grade, parts):
        scores = {"match": {"value": grade}, "rubric": {"value": parts}, "tokens": {"value": [1, 2]}}
        return inspect_log(name, name, inspect_samples("1111", scores=scores))

    files = (
        log("a.json", "C", {"tone": "P", "facts": float("nan")}),
        log("b.eval", "N", {"tone": "I", "facts": 1}),
    )
    assert '3 scores, "match", "rubric.tone", "rubric.facts"; choose' in refusal(cli("compare", *files))
    assert 'did you mean "match"' in refusal(cli("compare", *files, "--score", "mach"))
    assert counts(cli("compare", *files, "--score", "match", "--json")) == (4, 4, 0)
    assert cli("compare", *files, "--score", "rubric.tone", "--json").json["difference"] == 0.5
    assert len(cli("compare", *files, "--score", "rubric.facts", "--json").json["missing"]) == 4


def test_a_sample_that_was_scored_despite_its_error_is_still_missing(cli):
    samples = inspect_samples("0", error={"message": "HTTP 503"}) + inspect_samples("11")[1:]
    files = inspect_log("a.json", "a", samples), inspect_log("b.json", "b", inspect_samples("11"))
    assert counts(cli("compare", *files, "--json")) == (1, 0, 0)


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_killed_eval_is_read_with_a_warning_and_a_rerun_sample_replaces_the_first(cli):
    first = inspect_log("a.eval", "a", inspect_samples("e1") + inspect_samples("1"), status="started")
    result = cli("compare", first, inspect_log("b.eval", "b", inspect_samples("001")), "--json")
    assert (counts(result), result.json["errors"], len(result.json["missing"])) == ((2, 2, 0), [], 1)
    assert "a.eval: the eval did not finish" in result.err


def test_a_logs_metadata_filters_and_clusters(cli):
    files = inspect_pair("eval")
    assert counts(cli("compare", *files, "--where", "half=0", "--json")) == (4, 3, 0)
    assert cli("compare", *files, "--cluster-by", "half", "--json").json["clusters"] == 2


def test_lm_evals_filters_are_scores_and_not_repeats(cli):
    for arm, strict, loose in (("a", "1100", "1111"), ("b", "0000", "1110")):
        save(
            f"{arm}/samples.jsonl", lm_eval_lines(strict, "strict", arm) + lm_eval_lines(loose, "loose", arm)
        )
    files = "a/samples.jsonl", "b/samples.jsonl"
    assert '"acc,strict", "acc,loose"' in refusal(cli("compare", *files))
    assert counts(cli("compare", *files, "--score", "acc,strict", "--json")) == (4, 2, 0)
    assert counts(cli("compare", *files, "--score", "acc,loose", "--json")) == (4, 1, 0)


def test_lm_evals_older_samples_do_not_list_their_metrics(cli):
    for arm, results in (("a", "110"), ("b", "100")):
        lines = [
            {k: v for k, v in r.items() if k not in ("metrics", "filter")} for r in lm_eval_lines(results)
        ]
        save(f"{arm}.jsonl", lines)
    result = cli("compare", "a.jsonl", "b.jsonl", "--json")
    assert (counts(result), result.json["arms"]) == ((3, 1, 0), ["a", "b"])


def test_an_empty_patch_is_a_failure_and_an_instance_that_neither_submitted_is_no_result(cli):
    result = cli("compare", swe_report("a.json", "11"), swe_report("b.json", "p1"), "--json")
    assert (counts(result), result.json["missing"]) == ((2, 1, 0), [])


def test_aider_counts_the_last_try_and_not_an_exercise_that_the_model_never_answered(cli):
    runs = aider_run("a", "2211"), aider_run("b", "01s1")
    result = cli("compare", *runs, "--json")
    assert (counts(result), result.json["errors"][0]["pair"]) == ((3, 1, 0), {"task": "go/ex1"})
    assert counts(cli("compare", *runs, "--score", "first_try", "--json")) == (3, 0, 1)


def test_a_log_pasted_with_a_comment_and_a_fence_reads_the_same(cli):
    log = Path(promptfoo_log("p.json", PROVIDERS))
    log.write_text(f"// Monday\n```json\n{log.read_text()}\n```\n")
    assert counts(cli("compare", log, "--json")) == COUNTS
