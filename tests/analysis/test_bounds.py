import pytest

from tests.analysis.grades import edits, gate, sessions

COUNT = "claim: count, arm: A, at_least: 43/45"


@pytest.mark.parametrize(
    ("marks", "verdict"),
    [
        ("1" * 43 + "00", "pass"),
        ("1" * 42 + "000", "fail"),
        ("1" * 42 + "bbb", "fail"),
        ("1" * 43 + "??", "pass"),
        ("1" * 42 + "0??", "inconclusive"),
        ("1" * 42 + "0dd", "inconclusive"),
        ("1" * 10, "inconclusive"),
        ("1" * 5 + "0" * 5, "fail"),
        ("1" * 50 + "0" * 40, "fail"),
        ("1" * 86 + "0" * 4, "pass"),
        ("?" * 45, "inconclusive"),
    ],
)
def test_a_count_is_held_to_its_own_total(marks, verdict):
    assert gate(COUNT, edits("A", marks)).verdict == verdict


def test_a_subset_cannot_pass_an_upper_bound():
    claim = "claim: count, arm: A, metric: outcome=wrong, at_most: 2/45"
    assert [gate(claim, edits("A", marks)).verdict for marks in ("111", "000", "1" * 43 + "00")] == [
        "inconclusive",
        "fail",
        "pass",
    ]


def test_repeats_add_nothing_to_a_count():
    def repeated(marks):
        return gate(COUNT, [row for n in (1, 2, 3) for row in edits("A", marks, repeat=n)])

    assert repeated("1" * 15).verdict == "inconclusive"
    assert repeated("1" * 15 + "0" * 30).verdict == "fail"
    assert repeated("1" * 43 + "00").checks[0].found == "43/45 (mean of 3 repeats)"


def test_by_task_every_step_in_the_slice_must_be_solved():
    rows = sessions("A", "11 10 1b 01")
    assert gate("claim: count, arm: A, per: task, at_least: 1/4", rows).checks[0].found == "1/4"
    assert (
        gate("claim: count, arm: A, per: task, where: {step: 1}, at_least: 1/4", rows).checks[0].found
        == "3/4"
    )


def ended(arm, marks):
    rows = sessions(arm, " ".join(f"1{mark}" for mark in marks))
    for row, mark in zip(rows[1::2], marks, strict=True):
        row["metrics"] = {} if mark == "?" else {"end_state": mark == "1"}
    return rows


@pytest.mark.parametrize(
    ("ends", "verdict"),
    [("1" * 17 + "000", "pass"), ("1" * 16 + "0000", "fail"), ("1" * 16 + "0??b", "inconclusive")],
)
def test_end_states_within_two_sessions(ends, verdict):
    claim = "claim: difference, metric: end_state, arm: A, against: B, at_least: -2/20"
    assert gate(claim, ended("A", ends) + ended("B", "1" * 19 + "0")).verdict == verdict


def test_a_part_of_a_session_can_be_set_against_another():
    claim = "claim: difference, arm: A, where: {step: 3}, against: {step: 1}, at_least: -10"
    assert gate(claim, sessions("A", "101 " * 9 + "110")).verdict == "pass"
    assert gate(claim, sessions("A", "111 " * 8 + "110 110")).verdict == "fail"
    paired = "claim: inferior, arm: A, where: {step: 3-4}, against: {step: 1-2}"
    assert "0 won and 12 lost of 12" in gate(paired, sessions("A", "1100 " * 6)).checks[0].found


def test_a_claim_on_each_of_some_sizes_needs_them_all():
    claim = "claim: value, arm: A, at_least: 0.9, by: bucket, where: {bucket: [xs, s]}"
    rows = edits("A", "11", tags={"bucket": "xs"})
    assert gate(claim, rows).verdict == "inconclusive"
    assert gate(claim, rows + edits("A", "1", 2, tags={"bucket": "s"})).verdict == "pass"


def test_different_tasks_have_a_difference_but_no_pairs():
    rows = edits("A", "1100", tags={"bucket": "l"}) + edits("A", "111", 4, tags={"bucket": "xs"})
    sides = "arm: A, where: {bucket: l}, against: {bucket: xs}"
    assert gate(f"claim: difference, at_most: -50, {sides}", rows).verdict == "pass"
    assert gate(f"claim: inferior, {sides}", rows).reason == "the two sides have no step in common"


def test_a_ratio_takes_its_stat_over_the_same_steps():
    rows = edits("A", "11", input_tokens=20) + edits("A", "1", 2, input_tokens=260)
    rows += edits("B", "111") + edits("B", "1", 3, input_tokens=10**6)
    claim = "claim: ratio, metric: input_tokens, arm: A, against: B, at_most: 0.2"
    assert gate(f"{claim}, stat: median", rows).verdict == "pass"
    assert gate(f"{claim}, stat: sum", rows).checks[0].found == "300 against 300, a ratio of 1"
    assert gate(claim, rows).verdict == "fail"


@pytest.mark.parametrize("tokens", [None, 0])
def test_unknown_tokens_are_not_a_saving(tokens):
    rows = edits("A", "11", input_tokens=tokens) + edits("B", "11", input_tokens=tokens)
    assert (
        gate("claim: ratio, metric: input_tokens, arm: A, against: B, at_most: 1", rows).verdict
        == "inconclusive"
    )


def test_a_value_exactly_on_its_bar_meets_it():
    rows = [r for n, x in enumerate((0.7, 0.1, 0.1)) for r in edits("A", "1", n, metrics={"noise": x})]
    assert gate("claim: value, arm: A, metric: noise, at_least: 0.3, at_most: 0.3", rows).verdict == "pass"
    assert gate("claim: value, arm: A, metric: noise, at_least: 0.31", rows).verdict == "fail"


def test_a_count_inherits_the_arm_of_its_gate_but_not_the_other_side():
    claim = "arm: A, against: B, all: [{claim: count, at_least: 2/2}]"
    assert gate(claim, edits("A", "11")).verdict == "pass"
