import json
import re
import shlex
from pathlib import Path

import pytest

from tests.analysis.logs.writing import said
from tests.conftest import ROOT

RESULTS = [(1, 0)] * 7 + [(0, 1)] + [(1, 1)] * 3 + [(0, 0)]
ROWS = [(f"tâche-{i}", arm, ok) for i, pair in enumerate(RESULTS) for arm, ok in zip("AB", pair, strict=True)]


def table(header="task,arm,success", row="{},{},{}", words="01"):
    return "\n".join([header, *(row.format(task, arm, words[ok]) for task, arm, ok in ROWS)]) + "\n"


@pytest.fixture
def compare(cli):
    def run(content, *options, arms=("A", "B")):
        Path("t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return cli("compare", "t.csv", "--arms", *arms, *options)

    return run


def counts(result):
    return tuple(result.json[key] for key in ("n", "first_only", "second_only"))


OBJECTS = [{"task": task, "arm": arm, "success": bool(ok)} for task, arm, ok in ROWS]
SAVED = {
    "plain": table(),
    "excel": "\ufeff" + table(words=["FALSE", "TRUE"]).replace("\n", "\r\n"),
    "semicolons": "sep=;\n" + table(words=["0,0", "1,0"], header="task;arm;success", row="{};{};{}"),
    "utf-16 tabs": table().replace(",", "\t").encode("utf-16"),
    "windows-1252": table().encode("cp1252"),
    "title and empty rows": 'Results, "final\n,,\n\n' + table(row="{},{},{}\n,,\n") + "Exported today\n",
    "headings": table(" Task , ARM,Success ", " {} , {} , {} ", ["Fail", "PASS"]),
    "quoted and padded": table('"task", "arm", "success"', '"{}" , "{}" , "{}"'),
    "index column": table(",task,arm,success,", "9,{},{},{},"),
    "two files joined": table().replace("tâche-5,A", "task,arm,success\ntâche-5,A"),
    "long reply": table("task,arm,success,reply", '{},{},{},"a\n""b""' + "x" * 140_000 + '"'),
    "tabs with bare quotes": table("task\tarm\tsuccess\tnote", '{}\t{}\t{}\t"so" it went'),
    "decomposed accent": table().replace("tâche-0,A", "ta\u0302che-0,A"),
    "markdown": table("| task | arm | success |\n|---|---|---|", "| {} | {} | {} |"),
    "json lines": "\n\n".join(json.dumps(row | {"cost": float("nan")}) for row in OBJECTS),
    "scientific": table(words=["0.00E+00", "1E+00"]),
    "fenced": "```jsonl\n" + "\n".join(map(json.dumps, OBJECTS)) + "\n```",
    "json list": json.dumps(OBJECTS, indent=1),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(compare, way):
    result = compare(SAVED[way], "--json")
    assert (counts(result), result.json["p"], result.json["missing"]) == ((12, 7, 1), 0.0703125, [])


def test_another_harnesss_export_needs_only_its_column_names(compare):
    rows = [{"id": t, "model": arm, "scores": {"match": {"value": "IC"[ok]}}} for t, arm, ok in ROWS]
    options = ["--pair-by", "id", "--arm-column", "model", "--success-column", "scores.match.value", "--json"]
    assert counts(compare("\n".join(map(json.dumps, rows)), *options)) == (12, 7, 1)


def test_where_takes_any_value_of_a_column_and_reaches_nested_ones(compare):
    rows = [row | {"tags": {"bucket": row["task"][-1]}} for row in OBJECTS]
    result = compare(json.dumps(rows), "--where", "bucket=2", "--where", "bucket=7", "--json")
    assert counts(result) == (2, 1, 1)


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        (table() + "tâche-0,A,0\n", [], ["line 26", "line 2)", "tâche-0"]),
        ("task,step,arm,success\nt,1,A,1\nt,1,B,1\nt,2,A,1\n", [], ["line 4", "differ in step", "--pair-by"]),
        (table() + "x,A,0.5\n", [], ["line 26", '"0.5"', "1 or 0"]),
        (table() + ",A,1\n", [], ["line 26", "task is empty"]),
        (table() + "x,y,A,1\n", [], ["line 26", "4 cells"]),
        (table().replace("tâche-3,A", '"tâche-3,A'), [], ["line 8", "quote"]),
        (table("task,arm,sucess"), [], ['did you mean "sucess"', "--success-column"]),
        (table("task,arm,success,Success", "{},{},{},1"), [], ["column 3", "column 4"]),
        (table().replace(",B,", ",Z,"), [], ['no row has arm "B"', "A, Z"]),
        (table(), ["--where", "task=tache-1"], ['did you mean "tâche-1"']),
        (table(), ["--where", "task"], ["COL=VALUE"]),
        (table(), ["--cluster-by", "arm"], ["line 3", "both rows"]),
        (table(), ["--pair-by", "task,arm"], ["--pair-by cannot"]),
        (table(), ["--margin", "nan"], ["between 0 and 100"]),
        ("", [], ["no rows"]),
        ("#" * 100, [], ["no rows"]),
        ('{"task": 1}\n{"task": \n', [], ["line 2"]),
        ('{"task": 1}\n[1]\n', [], ["line 2", "not an object"]),
        pytest.param('{"task": ' + "[" * 100_000, [], ["nested too deeply"], id="deep"),
        pytest.param(table("task,arm,success" + ",x" * 3000), [], ["2,000 columns"], id="wide"),
    ],
)
def test_bad_input_gets_one_sentence_that_says_where(compare, content, options, words):
    result = compare(content, *options)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert [word for word in words if word not in result.err] == []


def test_missing_partners_are_shown_and_can_overturn_a_pass(compare):
    assert compare(table(), "--margin", "5", "--json").json["verdicts"]["non_inferiority"] == "pass"
    gappy = table() + "x,B,1\ny,A,\ny,B,1\n"
    result = compare(gappy, "--margin", "5", "--json")
    assert counts(result) == (12, 7, 1)
    assert result.json["missing"] == [{"arm": "A", "pair": {"task": name}} for name in "xy"]
    assert result.json["verdicts"]["non_inferiority"] == "inconclusive"
    assert "A has none for task=x" in compare(gappy).out


def test_a_blocked_step_is_not_missing_and_is_also_shown_as_a_failure(compare):
    result = compare(table("task,arm,success,outcome") + "x,A,,blocked\nx,B,1,correct\n", "--json")
    assert (counts(result), result.json["missing"], len(result.json["blocked"])) == ((12, 7, 1), [], 1)
    assert result.json["blocked_as_failed"]["second_only"] == 2


def test_repeats_do_not_count_as_new_tasks(compare):
    once = compare(table(), "--json").json
    thrice = table("task,arm,success,repeat", "\n".join(f"{{0}},{{1}},{{2}},{n}" for n in range(3)))
    found = compare(thrice, "--pair-by", "task,repeat", "--json").json
    assert found["n"] == 36
    assert [found[key] for key in ("p", "low", "high")] == [once[key] for key in ("p", "low", "high")]


def test_no_complete_pair_gives_no_estimate(compare):
    result = compare("task,arm,success\n1,A,1\n2,B,0\n", "--json")
    assert (result.json["difference"], result.json["verdicts"]) == (None, {"superiority": "inconclusive"})
    assert "No pair has" in compare("task,arm,success\n1,A,1\n2,B,0\n").out


def test_not_significant_is_never_reported_as_a_tie(compare):
    rows = "".join(f"{i},A,{int(i >= 5)}\n{i},B,1\n" for i in range(48))
    out = compare("task,arm,success\n" + rows, "--margin", "10").out
    assert "inconclusive  A is less than 10 points worse than B" in out
    assert "p = 0.0625" in out
    assert '"p > 0.05" would pass this as a tie' in out


def test_text_from_the_table_cannot_steer_the_terminal(compare):
    assert "task=\\x1b[2Jx" in compare(table() + "\x1b[2Jx,A,1\n").out


def test_the_published_comparison_is_reproduced_and_flips_before_the_correction(cli, shared):
    def run(name, *more):
        options = ["--arms", "A", "C", "--pair-by", "task,model", "--where", "regime=parity", "--json"]
        return cli("compare", shared(f"published/{name}.csv"), *options, *more)

    plain, by_task = run("outcomes-main"), run("outcomes-main", "--cluster-by", "task")
    assert (counts(plain), round(plain.json["p"], 4)) == ((800, 19, 35), 0.0402)
    assert (counts(by_task), round(by_task.json["p"], 4)) == ((800, 19, 35), 0.0437)
    assert "add --cluster-by task" in plain.err
    assert by_task.err == ""
    assert plain.json["high"] < 0 < run("outcomes-main-before-correction").json["low"]


def test_the_manual_shows_what_the_command_prints(cli, shared):
    manual = (ROOT / "docs/how-to/compare.md").read_text().replace("\\\n", "")
    examples = re.findall(r"```console\n\$ graftbench compare (.*)\n([^`]*)```", manual)
    assert len(examples) == 3
    for command, printed in examples:
        words = [shared(w.removeprefix("../shared/")) if "shared/" in w else w for w in shlex.split(command)]
        result = cli("compare", *words)
        shown, cut, _ = printed.partition("[...]\n")
        assert result.out.startswith(shown) if cut else result.out + result.err == printed


def test_repeats_at_the_ceiling_do_not_show_a_tie(compare):
    def flawless(repeats):
        rows = (f"{task},{arm},1,{n}" for task in range(20) for arm in "AB" for n in range(repeats))
        content = "\n".join(["task,arm,success,epoch", *rows])
        return compare(content, "--pair-by", "task,epoch", "--margin", 10, "--json").json

    once, often = flawless(1), flawless(10)
    assert often["verdicts"]["non_inferiority"] == "inconclusive"
    assert (often["low"], often["rates"][0]["low"]) == pytest.approx((once["low"], once["rates"][0]["low"]))


def test_failing_on_both_sides_of_what_is_missing_does_not_fail_equivalence(compare):
    rows = [f"{task},{arm},{'1' if task < 20 else ''}" for task in range(100) for arm in "AB"]
    found = compare("\n".join(["task,arm,success", *rows]), "--margin", 10, "--json").json
    assert found["verdicts"]["equivalence"] == "inconclusive"


@pytest.mark.parametrize(
    ("column", "fine", "failed"),
    [
        ("error", "", "HTTP 503"),
        ("error", "false", "true"),
        ("Error", "0.25", "503"),
        ("status", "ok", "ERROR"),
    ],
)
def test_an_error_row_of_a_plain_table_is_missing_though_it_says_failed(compare, column, fine, failed):
    errors = "".join(f"x{i},A,1,{fine}\nx{i},B,0,{failed}\n" for i in range(8))
    content = table(f"task,arm,success,{column}", "{},{},{}," + fine) + errors
    result = compare(content, "--json")
    assert (counts(result), result.json["verdicts"]) == ((12, 7, 1), {"superiority": "inconclusive"})
    assert "8 error rows (8 of B)" in said(compare(content))


def test_two_tables_are_two_arms_and_names_follow_their_files(cli):
    for name in "AB":
        rows = [f"{task},{ok}" for task, arm, ok in ROWS if arm == name]
        Path(f"run-{name}.csv").write_text("\n".join(["task,success", *rows, "Exported today"]))

    def run(*options):
        result = cli("compare", "run-A.csv", "run-B.csv", *options, "--json")
        return *result.json["arms"], *counts(result), len(result.json["missing"])

    assert run() == ("run-A", "run-B", 12, 7, 1, 0)
    assert run("--arms", "new", "old") == ("new", "old", 12, 7, 1, 0)
    assert run("--arms", "B", "A") == ("B", "A", 12, 1, 7, 0)


@pytest.mark.parametrize(
    ("wins", "losses", "ties", "options", "words"),
    [
        (12, 1, 20, [], ["A does better than B. Of 33 tasks, A solved 32 and B solved 21", "points ahead"]),
        (1, 12, 20, [], ["B does better than A.", "points behind"]),
        (4, 1, 6, [], ["Not settled", "could be chance", "about 51 tasks in all", "not yet a tie"]),
        (2, 2, 300, [], ["Not settled", "any gap is small"]),
        (2, 2, 300, ["--margin", 5], ["A and B do about equally well.", "within your margin of 5 points"]),
    ],
)
def test_the_output_opens_with_what_to_conclude(compare, wins, losses, ties, options, words):
    pairs = [(1, 0)] * wins + [(0, 1)] * losses + [(1, 1)] * ties
    rows = "".join(f"{i},A,{a}\n{i},B,{b}\n" for i, (a, b) in enumerate(pairs))
    opening = said(compare("task,arm,success\n" + rows, *options)).partition("A against B")[0]
    assert opening.startswith(words[0])
    assert [word for word in words if word not in opening] == []
