"""The generators for documents in an application's own format. Each stands in for the one of its name."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from graftbench import Grammar, Rng, Source, Step, Task
from graftbench.trees.documents.outline import Outline

from .options import whole
from .requests import FAN_OUT_KINDS, KINDS, Requests

MAX_STEPS = 1000
_TRIES_FOR_A_NEW_TASK = 30

_Script = Callable[[Requests, int], list[Step]]


def edits(source: Source, *, count: int = 45, kinds: Sequence[str] = KINDS) -> list[Task]:
    """One request a task. The documents take turns, and so do the kinds that each has room for."""
    chosen = _kinds(kinds, KINDS)
    return _tasks(source, "edit", count, lambda requests, turn: requests.first_of(chosen, turn))


def sessions(source: Source, *, count: int = 20, steps: int = 12, kinds: Sequence[str] = KINDS) -> list[Task]:
    """No two steps touch one block, so a session ends early in a short document."""
    chosen, length = _kinds(kinds, KINDS), whole("steps", steps, most=MAX_STEPS)

    def script(requests: Requests, turn: int) -> list[Step]:
        made = _series(requests, chosen, turn, length)
        return made if len(made) >= min(length, 2) else []

    return _tasks(source, "session", count, script)


def followups(source: Source, *, count: int = 40, fillers: int = 6) -> list[Task]:
    """Add a block, reword up to `fillers` others, then go back to the new one."""
    depth = whole("fillers", fillers, 0, MAX_STEPS)

    def script(requests: Requests, turn: int) -> list[Step]:
        if not (first := requests.first_of(["insert"], 0, kind="insert")):
            return []
        between = _series(requests, ["reword"], turn, depth, kind="filler")
        last = requests.first_of(["revisit"], 0, kind="final")
        return [*first, *between, *last] if last else []

    return _tasks(source, "followup", count, script)


def fanout(source: Source, *, count: int = 45, kinds: Sequence[str] = FAN_OUT_KINDS) -> list[Task]:
    """One request that changes several nodes."""
    chosen = _kinds(kinds, FAN_OUT_KINDS)
    return _tasks(source, "fanout", count, lambda requests, turn: requests.first_of(chosen, turn))


GENERATORS = ("edits", "sessions", "followups", "fanout")


def check(task: Task, grammar: Grammar) -> Iterator[str]:
    for number, (before, after) in enumerate(pairwise(task.states()), 1):
        if before == after:
            yield f"step {number} changes nothing"


def _kinds(given: Sequence[str], known: Sequence[str]) -> Sequence[str]:
    if not given or not set(given) <= set(known):
        raise ValueError(f'"kinds" must be one or more of {", ".join(known)}')
    return given


def _series(requests: Requests, kinds: Sequence[str], turn: int, length: int, **tags: str) -> list[Step]:
    steps: list[Step] = []
    while len(steps) < length and (step := requests.first_of(kinds, turn + len(steps), **tags)):
        steps += step
    return steps


def _tasks(source: Source, family: str, count: int, script: _Script) -> list[Task]:
    format = source.grammar.format
    if format is None or not source.documents:
        raise ValueError('these tasks are made from your own documents; give the corpus "documents"')
    waiting = list(range(len(source.documents)))
    outlines: dict[int, Outline] = {}
    turns = dict(enumerate(waiting))
    seen: set[tuple[object, ...]] = set()
    tasks: list[Task] = []
    while len(tasks) < whole("count", count):
        if not waiting:
            raise ValueError(
                f"the documents have room for {len(tasks)} different tasks of this kind, not {count}; add "
                'documents, lower "count", or check "text" and "choices" in the format'
            )
        number = waiting.pop(0)
        tree = source.documents[number]
        if number not in outlines:
            outlines[number] = Outline(tree, format)
        for attempt in range(_TRIES_FOR_A_NEW_TASK):
            rng = Rng(source.seed, family, len(tasks), attempt)
            steps = script(Requests(outlines[number], source.grammar, rng), turns[number])
            turns[number] += 1
            if steps and (key := (number, *(step.instruction for step in steps))) not in seen:
                seen.add(key)
                tags = {
                    "family": family,
                    "document": source.names[number] if source.names else str(number + 1),
                }
                tasks.append(Task(f"{family}-{len(tasks) + 1}", tree, tuple(steps), tags))
                waiting.append(number)
                break
    return tasks
