"""Each arm's failures, grouped by kind with the commonest first."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from graftbench.analysis.model import Analysis, Group, Row
from graftbench.report.page.kinds import kind_of
from graftbench.report.page.listings import Link, address, steps
from graftbench.report.page.names import Names

_EXAMPLES = 2
_LONGEST_REASON = 160


class Failure(NamedTuple):
    kind: str
    size: Link
    percent: float
    """Of the arm's graded steps."""
    by_model: Sequence[tuple[str, Link]]
    examples: Sequence[tuple[Link, str]]
    """A step, and its reason."""


class ArmFailures(NamedTuple):
    group: Group
    failed: Link
    graded: int
    kinds: Sequence[Failure]


def failures_of(analysis: Analysis, names: Names) -> list[ArmFailures]:
    groups = {arm.group.label: arm.group for arm in analysis.arms}
    graded: dict[str, list[Row]] = defaultdict(list)
    for row in analysis.rows:
        if row["success"] is not None:
            graded[names.label(row)].append(row)
    return [_of_arm(group, graded[label], len(analysis.models) > 1) for label, group in groups.items()]


def _of_arm(group: Group, graded: Sequence[Row], several_models: bool) -> ArmFailures:
    kinds: dict[str, list[Row]] = defaultdict(list)
    for row in graded:
        if kind := kind_of(row):
            kinds[kind].append(row)
    arm, failed = group.label, sum(map(len, kinds.values()))
    found = []
    for kind, rows in sorted(kinds.items(), key=lambda item: -len(item[1])):
        models = Counter(row["model"] for row in rows if several_models).most_common()
        by_model = [(model, steps(n, arm=arm, kind=kind, model=model)) for model, n in models]
        examples = [_example(row, arm, kind) for row in _varied(rows)[:_EXAMPLES]]
        count = steps(len(rows), arm=arm, kind=kind)
        found.append(Failure(kind, count, 100 * len(rows) / len(graded), by_model, examples))
    return ArmFailures(group, steps(failed, arm=arm, solved="no"), len(graded), found)


def _varied(rows: Sequence[Row]) -> list[Row]:
    """The first of each task."""
    firsts: dict[str, Row] = {}
    for row in rows:
        firsts.setdefault(row["task"], row)
    return list(firsts.values())


def _example(row: Row, arm: str, kind: str) -> tuple[Link, str]:
    at = "/".join(map(str, (row["task"], row["step"], arm, row["model"], row["repeat"])))
    name = row["task"] + (f", step {row['step']}" if row["step"] > 1 else "")
    reason = row["reason"][:_LONGEST_REASON] + "…" * (len(row["reason"]) > _LONGEST_REASON)
    return Link(name, address(list="all", arm=arm, kind=kind, at=at)), reason
