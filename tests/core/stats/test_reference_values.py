"""Every case that R computed, at the tolerance that the file states."""

import json

import pytest

from graftbench.core.stats import verdicts
from graftbench.core.stats.agreement import agreement
from graftbench.core.stats.multiplicity import holm
from graftbench.core.stats.paired import Counts, compare_pairs, compare_totals, tally, tango_z
from graftbench.core.stats.power import PairedClaim, power
from graftbench.core.stats.rates import estimate_rate, wilson

P_VALUES = {"p", "p_one_sided", "adjusted"}


def counts(both, first_only, second_only, neither):
    return Counts(first_only, second_only, both + first_only + second_only + neither)


def estimates(found):
    return {"diff": found.difference, "p": found.p, "low": found.low, "high": found.high}


def effects(found):
    return {"deff": found.design_effect, "deff_observed": found.observed_effect}


def rate(successes, n, level):
    return wilson(successes, n, 1 - level)._asdict()


def paired(level, **table):
    return estimates(compare_totals(counts(**table), alpha=1 - level))


def margin(margin, level, **table):
    found = compare_totals(counts(**table), alpha=1 - level)
    return estimates(found) | {
        "z": tango_z(*counts(**table), -margin),
        "p_one_sided": found.margin_p(margin),
        "non_inferiority": verdicts.non_inferiority(found, margin),
        "equivalence": verdicts.equivalence(found, margin),
    }


def clustered(clusters, icc_floor, level):
    each = [counts(**cluster) for cluster in clusters for _ in range(cluster.pop("copies"))]
    found = compare_pairs(each, alpha=1 - level, icc_floor=icc_floor)
    return estimates(found) | effects(found)


def clustered_rate(successes, sizes, icc_floor, level):
    found = estimate_rate(zip(successes, sizes, strict=True), alpha=1 - level, icc_floor=icc_floor)
    return {"low": found.low, "high": found.high} | effects(found)


def judge(wins, losses, ties, level):
    return estimates(compare_totals(Counts(wins, losses, wins + losses + ties), alpha=1 - level))


def agreed(table, level):
    labels = [(i, j) for i, row in enumerate(table) for j, count in enumerate(row) for _ in range(count)]
    found = agreement(labels, alpha=1 - level)
    return {"raw": found.raw.rate, "low": found.raw.low, "high": found.raw.high, "kappa": found.kappa}


def powered(claim, n, p_first_only, p_second_only, alpha, margin=0.0):
    return {"power": power(PairedClaim(claim, p_first_only, p_second_only, margin, alpha), n)}


def missing(both, first_only, second_only, neither, pairs_with_both_cells_missing, margin, level):
    cells = [(True, True)] * both + [(True, False)] * first_only + [(False, True)] * second_only
    cells += [(False, False)] * neither + [(None, None)] * pairs_with_both_cells_missing
    pairs = [(number, *pair) for number, pair in enumerate(cells)]
    complete, worst, best = (
        compare_pairs(tally(pairs, fill), alpha=1 - level) for fill in (None, "against", "for")
    )
    return {
        "complete": [complete.low, complete.high],
        "against_first": [worst.low, worst.high],
        "for_first": [best.low, best.high],
        "non_inferiority": verdicts.unanimous(
            verdicts.non_inferiority(worst, margin), verdicts.non_inferiority(best, margin)
        ),
    }


KINDS = {
    "rate": rate,
    "paired": paired,
    "margin": margin,
    "clustered": clustered,
    "clustered_rate": clustered_rate,
    "holm": lambda p: {"adjusted": holm(p)},
    "judge": judge,
    "agreement": agreed,
    "power": powered,
    "missing": missing,
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_case_of_this_kind_agrees_with_r(shared, kind):
    vectors = json.loads(shared("published/stat-vectors.json").read_text())
    assert {case["kind"] for case in vectors["cases"]} == set(KINDS)
    relative = {"rel": vectors["tolerance"]["p_values_relative"], "abs": 0}
    absolute = {"abs": vectors["tolerance"]["everything_else_absolute"]}
    for case in (case for case in vectors["cases"] if case["kind"] == kind):
        found = KINDS[kind](**case["input"])
        for key, expected in case["expected"].items():
            tolerance = relative if key in P_VALUES else absolute
            assert found[key] == pytest.approx(expected, **tolerance), (case["id"], key)
