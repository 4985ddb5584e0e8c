"""What came of one step, as texts: the answer or the tree beside the expected one, and what was observed."""

import json
from collections.abc import Iterator

from graftbench.core.canonical import Json
from graftbench.episode.tasks import Outcome, Step
from graftbench.report.page.treediff import outline

_DEEPEST = 4


def results_of(step: Step, outcome: Outcome, solved: bool) -> Iterator[tuple[str, str]]:
    """Each under a key that conversation.js has a title for."""
    if step.answer is not None:
        yield "expected answer", step.answer
    yield "answer", outcome.answer or ""
    yield "detail", outcome.detail
    yield "stderr", outcome.facts.get("stderr", "")
    if outcome.status == "blocked":
        return
    # A grader may accept another tree than the expected one, and then nothing about it is a mistake.
    expected = None if solved else step.target or (outcome.expected if outcome.edits else None)
    keep = () if step.target else outcome.before.ids()
    if expected and outcome.tree and (differences := outline(outcome.tree, expected, keep)):
        yield "actual against expected", differences
    elif outcome.tree:
        yield "changed", outline(outcome.before, outcome.tree, keep)
    elif expected:
        yield "expected change", outline(outcome.before, expected, keep)


def facts_of(outcome: Outcome) -> Iterator[tuple[str, str]]:
    """Whatever an arm's parts observed, whichever parts they are."""
    return ((name, "\n".join(_lines(fact))) for name, fact in outcome.facts.items() if name != "stderr")


def pretty(value: Json) -> str:
    try:
        return json.dumps(value, indent=2, ensure_ascii=False)
    except RecursionError:
        return "[nested too deeply to show; it is in the journal]"


def _lines(value: Json, depth: int = 0) -> list[str]:
    """Lists as bullets and mappings as `key: value`, with no brackets or quotes."""
    if value is None or value in ([], (), {}):
        return ["none"]
    if depth > _DEEPEST or not isinstance(value, list | tuple | dict):
        return [value if isinstance(value, str) else pretty(value)]
    lines = []
    for key, item in value.items() if isinstance(value, dict) else ((None, item) for item in value):
        inner = _lines(item, depth + 1)
        first = "" if key and len(inner) > 1 else inner.pop(0)
        lines += [f"{key}: {first}".rstrip() if key else f"• {first}", *(f"  {line}" for line in inner)]
    return lines
