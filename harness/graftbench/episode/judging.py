"""The judged track: a model compares two texts, once in each order, and only agreement with itself counts.

A judged step names its text with `Step.focus` (the node) and `Step.data` (`attribute`, `goal`).
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from graftbench.core.chat import Request, system, user
from graftbench.episode.prompts import Prompts
from graftbench.episode.tasks import Outcome, Step
from graftbench.trees.node import Node

JUDGE_PROMPTS = ("judge/system.md", "judge/request.md")

Verdict: TypeAlias = Literal["win", "loss", "tie", "unreadable"]
"""Of the first text. A judge must choose, so a tie is the same position picked in both orders; of two texts
that differ, that is a flip. An unreadable verdict scores as a tie, and is never right in calibration."""

_WINNER = re.compile(r'"winner"\s*:\s*"?([12])(?![0-9.])')


@dataclass(frozen=True, slots=True)
class Pair:
    goal: str
    original: str
    first: str
    second: str


@dataclass(frozen=True, slots=True)
class Probe:
    """A calibration pair, whose right verdict is known."""

    id: str
    kind: str
    pair: Pair
    expected: Verdict


def pair_of(step: Step, candidate: Outcome, control: Outcome) -> Pair:
    """What a judge sees of two outcomes that both passed the mechanical check."""

    def text(tree: Node) -> str:
        node = tree.find(step.named[0])
        return str(node.attributes.get(step.data["attribute"], "")) if node else ""

    return Pair(step.data["goal"], text(candidate.before), text(candidate.after), text(control.after))


def forfeit(candidate_passed: bool, control_passed: bool) -> Literal["win", "loss", "excluded"] | None:
    """The result of a pair that needs no judge, because a side failed the mechanical check."""
    if candidate_passed == control_passed:
        return None if candidate_passed else "excluded"
    return "win" if candidate_passed else "loss"


def judge_requests(pair: Pair, role: str, prompts: Prompts) -> tuple[Request, ...]:
    """Two calls, the second with the texts swapped."""
    rules = system(prompts.render("judge/system.md"))
    asks = (
        prompts.render("judge/request.md", goal=pair.goal, original=pair.original, first=first, second=second)
        for first, second in ((pair.first, pair.second), (pair.second, pair.first))
    )
    return tuple(Request(role, (rules, user(ask))) for ask in asks)


def winner(reply: str) -> int | None:
    """1 or 2. None unless the reply names exactly one."""
    named = set(_WINNER.findall(reply))
    return int(named.pop()) if len(named) == 1 else None


def verdict(replies: Sequence[str]) -> Verdict:
    """From the texts of the replies to `judge_requests`, in order."""
    match [winner(reply) for reply in replies]:
        case [int(straight), int(swapped)]:
            return "tie" if straight == swapped else "win" if straight == 1 else "loss"
        case _:
            return "unreadable"
