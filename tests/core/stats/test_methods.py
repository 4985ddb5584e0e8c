import itertools
import math
import subprocess
import sys
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graftbench.core.stats import verdicts
from graftbench.core.stats.agreement import agreement
from graftbench.core.stats.paired import Counts, compare_pairs, compare_totals, tally, tango
from graftbench.core.stats.rates import estimate_rate, threshold_p, wilson
from graftbench.core.stats.signs import mcnemar, sign_flip

clusters = st.lists(
    st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(1, 6)).map(
        lambda drawn: Counts(drawn[0], drawn[1], sum(drawn))
    ),
    min_size=1,
    max_size=30,
)


@given(st.lists(st.integers(-7, 7), max_size=10))
def test_the_sign_flip_equals_trying_every_choice_of_signs(scores):
    sums = [abs(sum(signed)) for signed in itertools.product(*((s, -s) for s in scores))]
    assert sign_flip(scores) == sum(total >= abs(sum(scores)) for total in sums) / len(sums)


@given(st.integers(0, 400), st.integers(0, 400))
def test_mcnemar_is_the_exact_binomial_tail(b, c):
    tail = Fraction(sum(math.comb(b + c, k) for k in range(min(b, c) + 1)), 2 ** (b + c))
    assert mcnemar(b, c) == pytest.approx(float(min(1, 2 * tail)), rel=1e-11, abs=0)


def test_ten_thousand_clusters_neither_overflow_nor_stray_from_the_normal_limit():
    scores = [1, -1] * 3000 + [2, -2] * 1500 + [3, -3] * 450 + [3] * 100
    z = (sum(scores) - 1) / math.sqrt(sum(s * s for s in scores))
    assert sign_flip(scores) == pytest.approx(math.erfc(z / math.sqrt(2)), rel=0.002)
    assert mcnemar(0, 5000) == 0.0


@given(clusters)
def test_swapping_the_arms_mirrors_everything(counts):
    one, other = compare_pairs(counts), compare_pairs(Counts(c, b, n) for b, c, n in counts)
    assert (one.low, one.difference, one.high, one.p) == (-other.high, -other.difference, -other.low, other.p)


@given(clusters)
def test_the_worst_case_holds_the_interval_which_holds_the_estimate(counts):
    found = compare_pairs(counts)
    ends = [-1, found.worst_case.low, found.low, found.difference, found.high, found.worst_case.high, 1]
    assert all(left <= right + 1e-12 for left, right in itertools.pairwise(ends))


@given(clusters, st.sampled_from([0.05, 0.1, 0.3]))
def test_margin_p_values_agree_with_the_verdicts_of_the_interval(counts, margin):
    found = compare_pairs(counts)
    assert (verdicts.non_inferiority(found, margin) == "pass") == (found.margin_p(margin) < 0.025)
    assert (verdicts.equivalence(found, margin) == "pass") == (found.equivalence_p(margin) < 0.025)


@given(st.integers(0, 60), st.integers(1, 60))
def test_the_threshold_p_is_one_side_of_alpha_at_the_end_of_wilsons_interval(failures, successes):
    n = successes + failures
    assert threshold_p(successes, n, wilson(successes, n).low) == pytest.approx(0.025)


def test_repeats_that_agree_do_not_narrow_the_interval():
    once = [Counts(1, 0, 1)] * 12 + [Counts(0, 1, 1)] * 4 + [Counts(0, 0, 1)] * 30
    single, repeated = compare_pairs(once), compare_pairs(Counts(5 * b, 5 * c, 5) for b, c, _ in once)
    assert (repeated.low, repeated.high, repeated.p) == (single.low, single.high, single.p)


def test_one_cluster_is_worth_one_pair():
    assert compare_pairs([Counts(12, 0, 12)]).low == tango(1, 0, 1).low


def test_the_floor_holds_at_any_number_of_clusters():
    effects = [compare_pairs([Counts(0, 0, 6)] * k).design_effect for k in (99, 100, 5000)]
    assert effects == [2, 2, 2]


def test_it_takes_six_clusters_that_differ_to_reach_alpha():
    five, six = (compare_pairs([Counts(9, 0, 9)] * k + [Counts(1, 1, 9)] * 9) for k in (5, 6))
    assert (five.can_reach_alpha, five.p, verdicts.superiority(five)) == (False, 0.0625, "inconclusive")
    assert (six.can_reach_alpha, six.p, verdicts.superiority(six)) == (True, 0.03125, "pass")


def test_no_data_gives_no_estimate_and_no_verdict():
    pairs, rate = compare_pairs([Counts(0, 0, 0)]), estimate_rate([])
    assert (pairs.difference, pairs.low, rate.rate, wilson(0, 0), tango(0, 0, 0)) == (None,) * 5
    assert agreement([]).kappa is None
    assert {
        verdicts.superiority(pairs),
        verdicts.non_inferiority(pairs, 0.1),
        verdicts.equivalence(pairs, 0.1),
        verdicts.rate_at_least(rate, 0.5),
        verdicts.rate_at_most(rate, 0.5),
        verdicts.combine([]),
    } == {"inconclusive"}


def test_none_against_five_of_48_is_not_significant_and_not_a_tie():
    found = compare_totals(Counts(0, 5, 48))
    assert (found.p, verdicts.non_inferiority(found, 0.1)) == (0.0625, "inconclusive")


def test_superiority_fails_only_when_the_useful_gain_is_ruled_out():
    tie = compare_totals(Counts(0, 0, 240))
    assert verdicts.superiority(tie) == "inconclusive"
    assert verdicts.superiority(tie, least_gain=0.05) == "fail"
    assert verdicts.superiority(compare_totals(Counts(0, 9, 45))) == "fail"


def test_a_claim_in_a_family_must_also_survive_adjustment():
    found, rate = compare_totals(Counts(8, 0, 200)), estimate_rate([(1, 1)] * 45)
    for p, verdict in ((0.05, "pass"), (0.051, "inconclusive")):
        assert verdicts.superiority(found, adjusted_p=p) == verdict
        assert verdicts.non_inferiority(found, 0.1, adjusted_p=p) == verdict
        assert verdicts.equivalence(found, 0.1, adjusted_p=p) == verdict
        assert verdicts.rate_at_least(rate, 0.9, adjusted_p=p) == verdict


@pytest.mark.parametrize(
    ("solved", "at_least", "at_most"),
    [(45, "pass", "fail"), (43, *["inconclusive"] * 2), (30, "fail", "pass")],
)
def test_a_threshold_goes_by_the_interval_and_not_the_estimate(solved, at_least, at_most):
    rate = estimate_rate([(1, 1)] * solved + [(0, 1)] * (45 - solved))
    assert (verdicts.rate_at_least(rate, 0.9), verdicts.rate_at_most(rate, 0.9)) == (at_least, at_most)


def test_a_gate_fails_on_any_part_and_passes_on_all():
    assert verdicts.combine(["pass", "inconclusive", "fail"]) == "fail"
    assert verdicts.combine(["pass", "inconclusive"]) == "inconclusive"
    assert verdicts.combine(["pass", "pass"]) == "pass"


def test_filling_keeps_the_half_of_a_pair_that_is_known():
    pairs = [("s", True, None), ("s", None, True), ("s", False, None), ("s", True, False)]
    assert tally(pairs) == [Counts(1, 0, 1)]
    assert tally(pairs, "against") == [Counts(1, 2, 4)]
    assert tally(pairs, "for") == [Counts(2, 0, 4)]


def test_importing_the_statistics_loads_no_numerical_library():
    code = (
        "import sys; from graftbench.core.stats import agreement, power, verdicts;"
        "sys.exit(bool({'numpy', 'scipy', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
