import pytest

from tests.analysis.grades import analysed, brief, edits, sessions

PROTOCOLS = {
    "protocol": {
        "v2": {},
        "v1": {"arms": ["A"], "set": {"reply": "tools", "carry": {"drop_tool_calls": True}}},
    }
}


def lines(table, rows, **keys):
    return analysed(brief(f"tables: [{table}]", **keys), rows).tables[0].lines


def test_with_no_plan_success_and_each_arm_against_the_first_are_exploratory():
    analysis = analysed(brief(), edits("A", "110") + edits("B", "111"))
    (table,), (contrast,) = analysis.tables, analysis.comparisons
    assert (table.registered, contrast.registered, analysis.verdict) == (False, False, None)
    assert (contrast.group.arm, contrast.against, contrast.found.first_only) == ("B", "A", 1)


def test_blocked_steps_are_left_out_counted_and_also_shown_scored_zero():
    study = brief("comparisons: [{arm: A, against: B}]")
    analysis = analysed(study, sessions("A", "10bb 11??") + sessions("B", "1111 1111"))
    line, contrast = analysis.tables[0].lines[0], analysis.comparisons[0]
    assert (line.rate.successes, line.n, line.blocked, line.missing) == (3, 4, 2, 2)
    assert (contrast.found.second_only, contrast.found.n, contrast.missing) == (1, 4, (2, 0))
    assert (contrast.with_blocked.second_only, contrast.with_blocked.n) == (3, 6)


@pytest.mark.parametrize(
    ("metric", "count"),
    [
        ("success", (3, 5)),
        ("first_pass_valid", (2, 4)),
        ("pass_at_1", (2, 5)),
        ("outcome=invalid", (1, 5)),
        ("outcome=blocked", (1, 6)),
        ("first_reply=invalid", (2, 4)),
        ("failure=partial", (1, 5)),
    ],
)
def test_built_in_and_graders_metrics(metric, count):
    rows = edits("A", "1i0b11?")
    rows[2]["metrics"] = {"failure": "partial"}
    rows[4]["first_reply"] = "invalid"
    rows[5]["first_reply"] = None
    rate = lines(f"{{metric: {metric}}}", rows)[0].rate
    assert (rate.successes, rate.n) == count


@pytest.mark.parametrize(
    ("keys", "value"),
    [("stat: mean", 100), ("per: task", 200), ("stat: sum", 400), ("per: task, stat: per-solved", 400)],
)
def test_numbers(keys, value):
    assert lines(f"{{metric: input_tokens, {keys}}}", sessions("A", "11 10"))[0].value == value


def test_an_ablation_is_labelled_and_never_pooled_unasked():
    rows = edits("A", "11", variant="protocol=v2") + edits("A", "00", variant="protocol=v1")
    rows += edits("B", "10", variant="protocol=v2")
    study = brief(
        """
        comparisons:
          - {arm: A, against: B}
          - {arm: A, where: {protocol: v1}, against: {protocol: v2}}
          - {arm: A, where: {protocol: v1}, against: {arm: B, protocol: v2}}
        """,
        variants=PROTOCOLS,
    )
    analysis = analysed(study, rows)
    assert [line.group.label for line in analysis.tables[0].lines] == ["A v2", "A v1 (ablation)", "B"]
    assert [(c.group.label, c.against, c.found.difference) for c in analysis.comparisons] == [
        ("A v2", "B", 0.5),
        ("A v1 (ablation)", "A v2", -1),
        ("A v1 (ablation)", "B", -0.5),
    ]
    assert lines("{pool: protocol}", rows, variants=PROTOCOLS)[0].group.label == "A (ablation)"


def test_published_figures_go_beside_their_own_line_and_model():
    rows = [
        r
        for n, b in enumerate(("xl", "l"))
        for r in edits("A", "1", n, tags={"bucket": b}, model="via/x/two")
    ]
    rows += edits("A", "1", tags={"bucket": "xl"}, model="other")
    found = lines(
        "{by: bucket, published: {A xl: [1/9, 2/9], A l: [3/9, null]}}", rows, models=["x/one", "x/two"]
    )
    assert [[figure for _, figure in line.published] for line in found] == [["2/9"], [], ["1/9", "2/9"]]


def test_every_count_leads_back_to_its_rows():
    analysis = analysed(
        brief("tables: [{where: {step: 2}}]"), sessions("A", "10 11") + sessions("B", "11 01")
    )
    assert [line.rows for line in analysis.tables[0].lines] == [[1, 3], [5, 7]]
    assert [(p.first.rows, p.second.rows) for p in analysis.comparisons[0].pairs][1] == ((5,), (1,))
    assert analysis.arms[0].outcomes == {"correct": [0, 2, 3], "wrong": [1]}


def test_an_unknown_cost_is_unknown_and_failed_tasks_count_towards_the_price_of_a_solved_one():
    first, second = analysed(
        brief(), sessions("A", "11 1b") + edits("B", "1") + edits("B", "1", 1, cost=None)
    ).arms
    assert (first.solved_tasks, first.per_solved_task["cost"]) == (1, pytest.approx(0.03))
    assert (second.total["cost"], second.per_solved_task["cost"], second.total["tokens"]) == (None, None, 220)


def test_a_table_that_shows_nothing_is_warned_of():
    analysis = analysed(brief("tables: [{metric: drfit}, {where: {kind: x}}]"), edits("A", "1"))
    assert ['no step has the metric "drfit"' in analysis.warnings[0], "slice" in analysis.warnings[1]] == [
        True,
        True,
    ]
