"""Rewriting and judging by keywords. It exercises the judged track, and says nothing about good writing."""

import re

from graftbench.core.canonical import compact
from graftbench.trees.replies.protocol import json_in

_WORD = re.compile(r"[^\W\d_]{4,}")
_COMMON = frozenset(
    "about after also been before both could does each every from have into just more most much only other "  # noqa: SIM905
    "over same should some such than that their them then there these they this those through under very "
    "were what when where which while will with without would your".split()
)
_MOST_KEYWORDS = 24
_JUDGED = re.compile(r'^(?:.*goal|Rewrite [12]): (".*")$', re.MULTILINE)


def keywords(text: str) -> list[str]:
    return [word for word in dict.fromkeys(_WORD.findall(text.lower())) if word not in _COMMON]


def rewrite(goal: str) -> str:
    """Two sentences that hold the goal's keywords and are never the goal itself."""
    words = keywords(goal)[:_MOST_KEYWORDS] or ["our goal"]
    half = (len(words) + 1) // 2
    return f"This is about {', '.join(words[:half])}. It is also about {', '.join(words[half:] or words)}."


def judge(request: str) -> str | None:
    """More of the goal's keywords wins, then brevity. None if this is not a judge's request."""
    texts = [json_in(quoted) for quoted in _JUDGED.findall(request)]
    if len(texts) != 3 or not all(isinstance(text, str) for text in texts):
        return None
    goal = set(keywords(texts[0]))
    first, second = ((len(goal.intersection(keywords(text))), -len(text)) for text in texts[1:])
    return compact({"winner": 1 if first >= second else 2})
