"""Figures and rules in words, the same in every output."""

import math

from graftbench.analysis.model import Check, GateResult
from graftbench.core.slices import describe
from graftbench.core.stats.paired import Comparison
from graftbench.core.stats.rates import Rate
from graftbench.study.briefs.claims import JUDGED, Claim, Measure, Rule, share_of
from graftbench.study.briefs.metrics import NUMBERS

_STATS = {"mean": "mean {}", "median": "median {}", "sum": "total {}", "per-solved": "{} per solved"}
_ORIGINALS = {
    "no-difference": "p > {alpha}",
    "no-loss": "no significant loss",
    "significant-gain": "a gain with p <= {alpha}",
    "significant-loss": "a drop with p <= {alpha}",
}


def percent(share: float | None) -> str:
    if share is None:
        return "-"
    # A rate with a failure never reads as 100, nor one with a success as 0.
    return f"{100 * (min(max(share, 0.001), 0.999) if 0 < share < 1 else share):.1f}"


def points(difference: float | None) -> str:
    if difference is None:
        return "-"
    return f"{100 * difference:+.1f}" if difference else "0.0"


def rate_interval(rate: Rate) -> str:
    return f"{percent(rate.low)} to {percent(rate.high)}" if rate.n else "-"


def interval(found: Comparison) -> str:
    return f"{points(found.low)} to {points(found.high)}" if found.n else "-"


def p_value(p: float) -> str:
    return "<0.0001" if p < 0.0001 else f"{p:.4f}".rstrip("0").rstrip(".")


def p_is(p: float) -> str:
    return "p < 0.0001" if p < 0.0001 else f"p = {p_value(p)}"


def number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def sentence(clause: str) -> str:
    """With a full stop, and a capital unless it opens with a name."""
    first = clause.partition(" ")[0]
    return f"{clause[0].upper() if first.isalpha() else clause[0]}{clause[1:]}." if clause else ""


def verdict(result: Check | GateResult) -> str:
    return "unchecked" if result.unchecked else result.verdict


def remark(result: Check | GateResult) -> str:
    """Why it did not pass, or what its pass assumes."""
    return result.reason or lost_at(result.lost_at)


def lost_at(correlation: float | None, clusters: str = "tasks") -> str:
    """What a pass assumes; nothing if it assumes no correlation."""
    if correlation is None:
        return ""
    if math.isinf(correlation):
        return f"the pass holds at any correlation within {clusters}"
    return f"the pass would be lost at a correlation of {correlation:.2f} within {clusters}"


def measured(measure: Measure, *, numeric: bool = False) -> str:
    """Such as `success, kind=anaphora` or `median input_tokens by task`."""
    metric = measure.metric
    if numeric:
        metric = _STATS[measure.stat].format(metric)
        if measure.stat == "per-solved":
            metric += f" {measure.per}"
        elif measure.per == "task" or measure.metric in NUMBERS:  # A grader's may be of the whole task.
            metric += f" per {measure.per}"
    elif measure.per == "task":
        plain = measure.metric in ("success", JUDGED) and measure.at == "every-step"
        metric += " per task" if plain else f" at {measure.at.replace('-', ' ')} of a task"
    terms = [metric, *([describe(measure.where)] if measure.where else [])]
    terms += [f"among steps with {measure.among}"] if measure.among else []
    terms += [f"according to {measure.judge}"] if measure.judge else []
    terms += (
        [f"for {' and '.join(measure.for_models)} or an unregistered model"] if measure.for_models else []
    )
    terms += [f"by {' and '.join(measure.by)}"] if measure.by else []
    terms += [f"pooled over {' and '.join(measure.pool)}"] if measure.pool else []
    return ", ".join(terms)


def rule_of(claim: Claim, against: str, *, numeric: bool) -> str:
    arms = " and ".join(claim.arm) or "each arm"
    summed = numeric or claim.claim in ("value", "ratio")
    demand = {
        "superior": f"{arms} above {against}",
        "inferior": f"{arms} below {against}",
        "non-inferior": f"{arms} less than {claim.margin or 0:g} points below {against}",
        "equivalent": f"{arms} within {claim.margin or 0:g} points of {against}",
        "rate": f"{arms} shown to be {bounds_of(claim, '%')}",
        "difference": f"{arms} minus {against} {bounds_of(claim, '' if numeric else ' points')}",
        "ratio": f"{arms} over {against} {bounds_of(claim)}",
    }.get(str(claim.claim), f"{arms} {bounds_of(claim)}")
    share = share_of(claim.on_models)
    models = f", on {share.part} of every {share.whole} models" if share else ""
    return f"{demand} ({measured(claim, numeric=summed)}){models}"


def original_rule(rule: Rule, alpha: float, *, judged: bool) -> str:
    if judged and rule.claim == "no-difference":
        return f"{original_rule(rule, alpha, judged=False)}, with at least one decisive pair"
    if rule.claim in _ORIGINALS:
        floor = f" and a difference of at least -{rule.margin:g} points" if rule.margin else ""
        return _ORIGINALS[rule.claim].format(alpha=f"{alpha:g}") + floor
    return f"{rule.claim} {bounds_of(rule) or (f'at {rule.margin:g} points' if rule.margin else '')}".strip()


def bounds_of(rule: Rule, unit: str = "") -> str:
    bounds = (("at least", rule.at_least), ("at most", rule.at_most))
    return " and ".join(
        f"{side} {bound}" if share_of(bound) else f"{side} {bound:g}{unit}"
        for side, bound in bounds
        if bound is not None
    )
