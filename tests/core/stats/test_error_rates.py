"""False passes, simulated: 5,000 studies of 20 editing sessions of 12 steps, correlated at 0.2."""

import random

import pytest

from graftbench.core.stats.paired import Counts, compare_pairs
from graftbench.core.stats.signs import mcnemar
from graftbench.core.stats.verdicts import non_inferiority

DRAWS, CLUSTERS, SIZE, CORRELATION, MARGIN = 5000, 20, 12, 0.2, 0.1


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


@pytest.mark.parametrize("first_only", [0.0, 0.05])
def test_a_loss_of_the_whole_margin_passes_as_non_inferior_in_at_most_3_5_percent(first_only):
    found = [compare_pairs(study) for study in studies(first_only, first_only + MARGIN)]
    assert sum(each.difference for each in found) / DRAWS == pytest.approx(-MARGIN, abs=0.003)
    assert 0 < share(non_inferiority(each, MARGIN) == "pass" for each in found) <= 0.035
    assert share(each.p > 0.05 for each in found) > 0.035
