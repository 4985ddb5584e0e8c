"""A gate as a nested list: its verdict beside the original's, then its parts and what each found."""

from collections.abc import Callable, Iterator

from graftbench.analysis import words
from graftbench.analysis.model import Check, GateResult, Group
from graftbench.report.blocks import Text
from graftbench.stats.verdicts import Verdict

FEW_CHECKS = 4
"""A short report counts the checks that pass, once a claim has more than this."""


def gate_blocks(
    gate: GateResult, whose: Callable[[Group], str], *, short: bool, depth: int = 1
) -> Iterator[Text]:
    original = f"; under the original's rule ({gate.original_rule}): {gate.original}" if gate.original else ""
    yield Text(f"{gate.name}: {gate.verdict.upper()}{original}", depth)
    says = f"{gate.says.rstrip('.')}: " if gate.says else "Claim: "
    yield Text(f"{says}{gate.rule}{':' if gate.parts else '.'}", depth + 1)
    for part in gate.parts:
        yield from gate_blocks(part, whose, short=short, depth=depth + 1)
    many = short and len(gate.checks) > FEW_CHECKS
    shown = [check for check in gate.checks if not (many and check.verdict == "pass")]
    if passes := len(gate.checks) - len(shown):
        yield Text(f"{passes} of its {len(gate.checks)} checks pass.", depth + 1)
    for check in shown:
        yield Text(_check(check, whose(check.group), alone=len(gate.checks) == 1), depth + 1)
    if not gate.checks and not gate.parts:
        yield Text(words.sentence(gate.reason), depth + 1)


def _check(check: Check, whose: str, *, alone: bool) -> str:
    text = check.group.name + (f" on {whose}" if whose else "")
    if not alone:
        text += f", {_both(check.verdict, check.original)}"
    holm = ""
    if check.p is not None and check.adjusted_p is not None:
        holm = f"the claim's {words.p_is(check.p)}, and {words.p_value(check.adjusted_p)} after Holm"
    figures = "; ".join(filter(None, (check.found, holm)))
    return (
        f"{text}: {figures}. {words.sentence(check.reason)}".strip()
        if figures
        else f"{text}: {check.reason}."
    )


def _both(ours: Verdict, original: Verdict | None) -> str:
    return f"{ours} (original: {original})" if original else ours
