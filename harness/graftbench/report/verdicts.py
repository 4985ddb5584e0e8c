"""A gate as a nested list: its verdict beside the original's, then its parts and what each found."""

from collections.abc import Callable, Iterator

from graftbench.analysis import descriptions
from graftbench.analysis.model import Check, GateResult, Group
from graftbench.report.blocks import Text


def in_full(gate: GateResult, whose: Callable[[Group], str], depth: int = 1) -> Iterator[Text]:
    yield Text(_headline(gate), depth)
    yield Text(_claim(gate), depth + 1)
    for part in gate.parts:
        yield from in_full(part, whose, depth + 1)
    for check in gate.checks:
        model = whose(check.group)
        who = check.group.name + (f" on {model}" if model else "")
        who += f", {_both(check)}" if len(gate.checks) > 1 else ""
        yield Text(f"{who}: {_finding(check)}", depth + 1)
    if not gate.checks and not gate.parts:
        yield Text(descriptions.sentence(gate.reason), depth + 1)


def in_short(gate: GateResult, *, said: str) -> Iterator[Text]:
    """A line for each part and none for each check. A reason that is `said` elsewhere is left out."""
    yield Text(_headline(gate), 1)
    yield Text(_claim(gate), 2)
    yield from _parts(gate, 3)
    lone = gate.checks[0].found if len(gate.checks) == 1 and gate.checks[0].found not in gate.reason else ""
    reason = descriptions.remark(gate)
    reason = "" if gate.decides and reason.lower() in said.lower() else reason
    if lone or reason:
        yield Text(" ".join(map(descriptions.sentence, filter(None, (lone, reason)))), 2)


def _parts(gate: GateResult, depth: int) -> Iterator[Text]:
    for part in gate.parts:
        yield Text(f"{_both(part)}: {part.rule}", depth)
        yield from _parts(part, depth + 1)


def _headline(gate: GateResult) -> str:
    rule = f" ({gate.original_rule})" if gate.original_rule else ""
    original = f"; under the original's rule{rule}: {gate.original}" if gate.original else ""
    if len(gate.checks) == 1 and (p := gate.checks[0].original_p) is not None:
        original += f", with {descriptions.p_is(p)}"
    return f"{gate.name}: {descriptions.verdict(gate).upper()}{original}"


def _claim(gate: GateResult) -> str:
    says = f"{gate.says.rstrip('.')}. " if gate.says else ""
    return f"{says}Needs {gate.rule}{':' if gate.parts else '.'}"


def _finding(check: Check) -> str:
    if not check.found:
        return f"{check.reason}."
    holm = ""
    if check.p is not None and check.adjusted_p is not None:
        holm = (
            f"; the claim's {descriptions.p_is(check.p)}, "
            f"and {descriptions.p_value(check.adjusted_p)} after Holm"
        )
    if check.original_p is not None:
        holm += f"; under the original's rule, {descriptions.p_is(check.original_p)}"
    return f"{check.found}{holm}. {descriptions.sentence(descriptions.remark(check))}".strip()


def _both(result: Check | GateResult) -> str:
    return descriptions.verdict(result) + (f" (original: {result.original})" if result.original else "")
