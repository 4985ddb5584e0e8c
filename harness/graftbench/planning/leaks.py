"""Whether a request holds the very value that a blind step is meant not to be shown.

The reader only finds a fact that is worded its way. This check needs no wording, but it can only speak for a
value that is distinctive: one that is long enough, and that nothing unrelated also holds.
"""

import html
import re
from collections.abc import Iterator, Sequence

from graftbench.core.canonical import Json, compact, same
from graftbench.core.chat import Request, text_of
from graftbench.episode.tasks import Outcome, Task
from graftbench.trees.edits import Insert, SetAttribute, SetName
from graftbench.trees.node import Node

SHORTEST = 3


def leaked_value(task: Task, outcome: Outcome, requests: Sequence[Request], boilerplate: str) -> str | None:
    """`boilerplate` is text that was not written about this task, in which a value is only a coincidence."""
    step = task.steps[outcome.step - 1]
    related = {*step.reads, *(task.steps[outcome.step - 2].named if step.follows else ())}
    unrelated = [node for node in outcome.before.walk() if node.id not in related]
    shown = "\n".join(text_of(message) for request in requests for message in request.messages)
    # Where an arm rewords the instruction, the plain one says what was meant to be given.
    given = f"{step.instruction}\n{boilerplate}"
    for value in _needed(task, outcome):
        text = value if isinstance(value, str) else compact(value)
        if isinstance(value, bool | None) or len(text) < SHORTEST or _holds(given, text):
            continue
        if _holds(shown, text) and not any(_has(node, value, text) for node in unrelated):
            return compact(value)
    return None


def _needed(task: Task, outcome: Outcome) -> Iterator[Json]:
    step = task.steps[outcome.step - 1]
    yield from (step.answer, step.data.get("goal"))
    for edit in outcome.edits:
        match edit:
            case SetAttribute(value=value) | SetName(name=value):
                yield value
            case Insert(node=new):
                yield from (value for node in new.walk() for value in (node.name, *node.attributes.values()))


def _has(node: Node, value: Json, text: str) -> bool:
    held = (node.type, node.id, node.name, *node.attributes, *node.attributes.values())
    return any(
        same(own, value) or (isinstance(own, str | list | dict) and _holds(str(own), text)) for own in held
    )


def _holds(haystack: str, text: str) -> bool:
    spellings = {text, compact(text)[1:-1], html.escape(text, quote=False).replace('"', "&quot;")}
    return any(
        spelling in haystack and re.search(rf"(?<![\w-]){re.escape(spelling)}(?![\w-])", haystack)
        for spelling in spellings
    )
