import math

import pytest

from graftbench.core.stats import verdicts
from graftbench.core.stats.paired import Counts, compare_pairs, compare_totals
from graftbench.core.stats.power import (
    PairedClaim,
    RateClaim,
    clustered_power,
    flawless_reach,
    least_flawless,
    power,
    size_for,
)
from graftbench.core.stats.rates import wilson


def tie(margin):
    return PairedClaim("non_inferiority", 0.025, 0.025, margin)


def least_size(claim):
    return size_for(lambda n: power(claim, n))


def least_clusters(claim, size, icc_floor=None):
    return size_for(lambda k: clustered_power(claim, k, size, icc_floor))


@pytest.mark.parametrize("kind", ["superiority", "non_inferiority", "equivalence"])
@pytest.mark.parametrize(("first", "second"), [(0.3, 0.05), (0.1, 0.1), (0, 0), (0.2, 0), (0.7, 0.3)])
def test_power_is_the_chance_of_the_tables_that_the_verdict_passes(kind, first, second):
    n, margin, expected = 30, 0.25, 0
    for b in range(n + 1):
        for c in range(n - b + 1):
            found = compare_totals(Counts(b, c, n))
            if getattr(verdicts, kind)(found, *([] if kind == "superiority" else [margin])) == "pass":
                ways = math.comb(n, b) * math.comb(n - b, c)
                expected += ways * first**b * second**c * (1 - first - second) ** (n - b - c)
    assert power(PairedClaim(kind, first, second, margin), n) == pytest.approx(expected, abs=1e-9)


def test_the_power_of_a_threshold_is_the_chance_that_wilson_clears_it():
    passing = [x for x in range(101) if wilson(x, 100).low > 0.9]
    expected = sum(math.comb(100, x) * 0.97**x * 0.03 ** (100 - x) for x in passing)
    assert power(RateClaim(0.97, 0.9), 100) == pytest.approx(expected)


def test_a_true_tie_needs_205_pairs_at_5_points_and_69_at_10():
    assert (least_size(tie(0.05)), least_size(tie(0.1))) == (205, 69)


def test_a_flawless_tie_needs_73_pairs_at_5_points_and_35_at_10():
    assert (least_flawless(0.05), least_flawless(0.1)) == (73, 35)


def test_the_size_is_the_first_that_holds_for_the_next_ten():
    claim = RateClaim(0.97, 0.9)
    reached = [power(claim, n) >= 0.8 for n in range(200)]
    assert least_size(claim) == next(n for n in range(200) if all(reached[n : n + 11])) > reached.index(True)


def test_a_claim_that_is_false_has_no_size():
    assert least_size(PairedClaim("superiority", 0.05, 0.05)) is None
    assert least_clusters(PairedClaim("non_inferiority", 0, 0.2, 0.1), 4) is None


def test_twelve_flawless_sessions_of_four_cannot_show_ten_points_and_fourteen_can():
    assert flawless_reach(12, 4) == pytest.approx(compare_pairs([Counts(0, 0, 4)] * 12).high)
    assert (round(flawless_reach(12, 4), 3), least_flawless(0.1, 4)) == (0.114, 14)
    assert clustered_power(PairedClaim("non_inferiority", 0, 0, 0.1), 14, 4) == 1


def test_with_full_correlation_only_sessions_count():
    assert [round(flawless_reach(k, 36, icc_floor=1), 2) for k in (12, 20)] == [0.24, 0.16]
    assert least_clusters(tie(0.1), 36, icc_floor=1) == 69


def test_the_least_clusters_are_worth_the_least_size():
    assert least_clusters(tie(0.1), 4) == 28  # 28 * 4 / 1.6 = 70 pairs
    assert clustered_power(tie(0.1), 28, 4) >= 0.8


def test_power_does_not_jump_between_99_and_100_tasks():
    before, after = (clustered_power(tie(0.02), tasks, 12) for tasks in (99, 100))
    assert 0.2 < before < 0.8
    assert after == pytest.approx(before, abs=0.02)


def test_five_clusters_have_no_power_to_differ_however_large():
    sweep = PairedClaim("superiority", 1, 0)
    assert (clustered_power(sweep, 5, 100), least_clusters(sweep, 100)) == (0, 6)
