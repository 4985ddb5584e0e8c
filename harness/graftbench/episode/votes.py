"""The part of a judge's reply that holds its vote."""

from graftbench.core.editions import Edition
from graftbench.trees.extraction import answer_in, extract
from graftbench.trees.replies.protocol import json_in


def vote_in(reply: str, reading: Edition) -> str:
    """The last block that is a vote. With none, the vote may stand anywhere outside the reasoning."""
    block = extract(reply, _is_vote, reading).text
    return block if reading.lenient_reading and _is_vote(block) else answer_in(reply, reading).text


def _is_vote(text: str) -> bool:
    vote = json_in(text)
    return isinstance(vote, dict) and "winner" in vote
