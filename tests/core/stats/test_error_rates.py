"""False passes, simulated with steps correlated at 0.2 within a task. benchmarks/ has the full version."""

import random

import pytest

from benchmarks.false_passes import false_passes, passes
from benchmarks.false_passes import studies as drawn
from graftbench.core.stats.paired import Counts, compare_pairs
from graftbench.core.stats.signs import mcnemar
from tests.analysis.grades import gate, sessions

DRAWS, CLUSTERS, SIZE, CORRELATION = 5000, 20, 12, 0.2


def session(draw, first_only, second_only):
    """Pólya's urn, which is the Dirichlet-multinomial with this correlation between any two steps."""
    weight = 1 / CORRELATION - 1
    b = c = 0
    for step in range(SIZE):
        ball = draw() * (weight + step)
        if ball < weight * first_only + b:
            b += 1
        elif ball < weight * (first_only + second_only) + b + c:
            c += 1
    return Counts(b, c, SIZE)


def studies(first_only, second_only):
    draw = random.Random(20).random
    return [[session(draw, first_only, second_only) for _ in range(CLUSTERS)] for _ in range(DRAWS)]


def share(flags):
    return sum(flags) / DRAWS


@pytest.mark.parametrize("chance", [0.05, 0.2])
def test_equal_arms_are_said_to_differ_in_at_most_6_percent(chance):
    found = [compare_pairs(study) for study in studies(chance, chance)]
    assert 0.01 < share(each.p <= 0.05 for each in found) <= 0.06
    # The same draws fool a test that takes steps for independent, so the simulation has teeth.
    assert share(mcnemar(each.first_only, each.second_only) <= 0.05 for each in found) > 0.15


@pytest.mark.parametrize(("tasks", "steps", "margin"), [(12, 36, 0.1), (100, 12, 0.02), (400, 12, 0.01)])
def test_a_loss_of_the_whole_margin_passes_as_non_inferior_in_at_most_3_percent(tasks, steps, margin):
    found = false_passes(tasks, steps, margin, 0.0, draws=1500)
    assert 0 < found.ours <= 0.03 and found.blocked <= 0.03
    # The same draws fool the rules that ours replace, so the simulation has teeth.
    assert found.no_floor > found.ours and found.blocked_left_out > 0.03


def test_the_simulation_decides_as_a_gate_does():
    verdicts = []
    for study in drawn(20, 12, 0.05, 0.0, draws=40):
        marks = ["0" * lost + "b" * (12 - n) + "1" * (n - lost) for _, lost, n in study.losses_blocked]
        rows = sessions("A", " ".join(marks)) + sessions("B", ("1" * 12 + " ") * 20)
        verdicts.append(gate("claim: non-inferior, margin: 13, arm: A, against: B", rows).verdict == "pass")
        assert verdicts[-1] == (passes(study.plain, 0.13) and passes(study.losses_blocked, 0.13))
    assert set(verdicts) == {True, False}
