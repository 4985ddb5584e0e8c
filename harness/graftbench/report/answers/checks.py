"""One check in plain words: what was counted, how sure that is, and what the original's rule makes of it."""

from collections.abc import Iterator

from graftbench.analysis import descriptions
from graftbench.analysis.descriptions import number, p_is, percent
from graftbench.analysis.model import Basis, Check, Side
from graftbench.core.phrasing import counted
from graftbench.core.stats.paired import Comparison
from graftbench.core.stats.rates import Rate
from graftbench.core.stats.verdicts import Verdict
from graftbench.report.answers.model import Detail
from graftbench.report.answers.subjects import Subjects, conditions, quantity, slice_of, verb
from graftbench.study.briefs.claims import JUDGED, Claim, Rule, proportion, share_of

HOLDS: dict[Verdict, str] = {"pass": "holds", "fail": "does not hold", "inconclusive": "is not settled"}

_ORIGINALS = {
    "no-difference": "no significant difference",
    "no-loss": "no significant loss",
    "significant-gain": "a significant gain",
    "significant-loss": "a significant drop",
}


def details_of(subjects: Subjects, claim: Claim, check: Check) -> Iterator[Detail]:
    if check.basis is None:
        yield Detail(f"There is no figure for {subjects.name(check.group)}: {check.reason}.")
        return
    estimate, alpha = check.basis.estimate, subjects.analysis.alpha
    counts = _counts(subjects, claim, check, check.basis)
    if estimate is None:
        yield Detail(" ".join([counts, _bar(claim, check.basis), *_doubts(check)]), check.rows, check)
    else:
        yield Detail(counts, check.rows, check)
        sure = rate_range(estimate, alpha) if isinstance(estimate, Rate) else _gap(claim, check, estimate)
        yield Detail(" ".join([sure, _demand(claim, check, estimate), *_doubts(check)]))
    if claim.original and check.original:
        yield Detail(_original(claim.original, check, check.original, alpha))


def rate_range(found: Rate, alpha: float, whose: str = "the") -> str:
    return (
        f"Allowing for chance, {whose} true rate is between {percent(found.low)}% and {percent(found.high)}% "
        f"{_level(alpha)}."
    )


def _level(alpha: float) -> str:
    return f"({100 * (1 - alpha):g}% interval)"


def _counts(subjects: Subjects, claim: Claim, check: Check, basis: Basis) -> str:
    group, noun, scope = check.group, subjects.noun(claim, check.rows), subjects.scope(claim, check.group)
    names = [subjects.name(group)]
    if other := check.against:
        names.append(subjects.name(other))
        if other.by:  # The sides are parts of the tasks, so each says which.
            own = {key: claim.where[key] for key in other.by if key in claim.where}
            rest = {key: values for key, values in claim.where.items() if key not in own}
            scope = subjects.scope(claim.model_copy(update={"where": rest}), group)
            names[0] += f", where {conditions(own)}," if own else ""
            names[1] += f" where {conditions(slice_of(other))}"
        if other.model != group.model:
            names = [f"{name} on {side.model}" for name, side in zip(names, (group, other), strict=True)]
    text = _figures(claim, basis, names, noun)
    if any(subjects.analysis.rows[row]["repeat"] > 1 for row in check.rows):
        averaged = basis.estimate is None and not _is_share(claim, basis)
        text += ", on average over the repeats" if averaged else ", counting every repeat"
    left_out = (
        (basis.blocked, "that could not be judged" if claim.metric == JUDGED else "blocked"),
        (basis.missing, subjects.analysis.missing),
    )
    if basis.estimate and (gaps := [f"{n:,} {why}" for n, why in left_out if n]):
        text += f". Left out: {', '.join(gaps)}"
    if scope or basis.sides[0].of is None:  # It does not open with an arm's name.
        return descriptions.sentence(f"{scope}: {text}" if scope else text)
    return f"{text}."


def _figures(claim: Claim, basis: Basis, names: list[str], noun: str) -> str:
    first, *second = basis.sides
    if claim.metric == JUDGED and isinstance(found := basis.estimate, Comparison):
        ties = found.n - found.first_only - found.second_only - basis.flips
        by = f", according to {claim.judge}" if claim.judge else ""
        flipped = f"; {counted(basis.flips, 'verdict')} flipped" if basis.flips else ""
        return (
            f"{names[0]} won {found.first_only:,}, lost {found.second_only:,} and tied {ties:,} of "
            f"{counted(found.n, 'judged comparison')} with {names[1]}{by}{flipped}"
        )
    if first.of is None:
        text = f"{quantity(claim, noun)} came to {number(first.amount)} for {names[0]}"
        text += "".join(f" and {number(side.amount)} for {names[1]}" for side in second)
        is_ratio = claim.claim == "ratio"
        return text + (f", a ratio of {number(first.amount / second[0].amount)}" if is_ratio else "")
    text = f"{names[0]} {verb(claim)} {_share(first)} {noun}{'' if first.of == 1 else 's'}"
    return text + "".join(f", against {_share(side)} for {names[1]}" for side in second)


def _share(side: Side) -> str:
    return f"{round(side.amount, 2):,g} of {round(side.of or 0, 2):,g}"


def _is_share(claim: Claim, basis: Basis) -> bool:
    """Whether it bounds the mean of a yes-or-no metric."""
    return claim.claim == "value" and basis.sides[0].of is not None


def _bar(claim: Claim, basis: Basis) -> str:
    unit = "" if basis.sides[0].of is None else " points"
    needs = descriptions.bounds_of(claim, unit)
    if _is_share(claim, basis):
        bounds = (("at least", claim.at_least), ("at most", claim.at_most))
        needs = " and ".join(f"{side} {100 * float(bar):g}%" for side, bar in bounds if bar is not None)
    elif any(map(share_of, (claim.at_least, claim.at_most))):
        needs = needs.replace("/", " in ")
    of = {"ratio": "a ratio of ", "difference": "the first minus the second to be "}.get(str(claim.claim), "")
    return f"The claim needs {of}{needs}, with no allowance for chance."


def _directions(claim: Claim) -> tuple[str, str]:
    return ("behind", "ahead") if claim.metric in ("success", JUDGED) else ("lower", "higher")


def _gap(claim: Claim, check: Check, found: Comparison) -> str:
    (down, up), low, high = _directions(claim), 100 * (found.low or 0), 100 * (found.high or 0)
    near, far = sorted((abs(low), abs(high)))
    span = f"{near:.1f} and {far:.1f} points {up if high > 0 else down}"
    if low < 0 < high:
        span = f"{-low:.1f} points {down} and {high:.1f} {up}"
    is_one_arm = check.against is not None and check.against.label == check.group.label
    first = "the first" if is_one_arm else check.group.label
    return f"Allowing for chance, {first} is between {span} {_level(found.alpha)}."


def _demand(claim: Claim, check: Check, found: Comparison | Rate) -> str:
    down, up = _directions(claim)
    needs = "The claim needs all of that range to be"
    met = {"pass": ", and it is", "fail": ", and none of it is"}.get(check.verdict, "")
    if isinstance(found, Rate):
        bar = 100 * proportion(claim.at_least or claim.at_most or 0)
        return f"{needs} {'above' if claim.at_least else 'below'} {bar:.3g}%{met}."
    if claim.claim == "non-inferior":
        return f"{needs} no more than {claim.margin:g} points {down}{met}."
    if claim.claim == "equivalent":
        return f"{needs} within {claim.margin:g} points either way{met}."
    side = up if claim.claim == "superior" else down
    if check.verdict == "fail":
        return f"That rules out its being {f'{claim.margin:g} points ' if claim.margin else ''}{side}."
    return f"The claim needs it {side} with p at most {found.alpha:g}, and here {p_is(found.p)}."


def _doubts(check: Check) -> Iterator[str]:
    if check.adjusted_p is not None and check.family_size > 1 and check.verdict != "fail":
        tests = f"the {check.family_size} tests that are made together"
        yield f"Corrected for {tests}, the claim's {p_is(check.adjusted_p)}."
    if check.cause == "size":
        yield "So it is neither shown nor ruled out."
    elif check.cause:
        yield f"It is left open because {check.reason}."
    elif check.lost_at is not None and check.lost_at <= 1:
        yield f"That assumes a correlation below {check.lost_at:.2f} within a task."


def _original(rule: Rule, check: Check, verdict: Verdict, alpha: float) -> str:
    asked = _ORIGINALS.get(str(rule.claim)) or descriptions.original_rule(rule, alpha, judged=False)
    if rule.claim == "no-difference" and rule.margin:
        asked += f" and a loss of at most {rule.margin:g} points"
    alike = "" if verdict != check.verdict else " too" if verdict == "pass" else " either"
    text = f"The original study asked for {asked}; by that rule it {HOLDS[verdict]}{alike}"
    if check.original_p is None:
        return f"{text}."
    found = check.basis.estimate if check.basis else None
    how = ", taking every pair as independent" if isinstance(found, Comparison) and found.clustered else ""
    if rule.claim == "no-difference" and verdict == "fail" and isinstance(found, Comparison):
        how += "; that rule counts a gain as a difference too" if (found.difference or 0) > 0 else ""
        how += "" if found.first_only + found.second_only else "; it also needs one pair that is no tie"
    return f"{text} ({p_is(check.original_p)}{how})."
