"""Replies over the document's text, within a conversation."""

import pytest

from graftbench.episode.arm import Arm
from graftbench.episode.tasks import Step
from graftbench.trees.edits import SetName
from tests.episode.script import call, play, words
from tests.trees.test_text_formats import LENGTH, NEW, OLD, RENAMED, block

RENAME = [Step("Rename it.", (SetName("t2", "new"),))]


def test_every_block_counts_and_those_in_reasoning_do_not():
    reply = (
        f"<think>\n{block('nowhere', '')}\n</think>\n"
        f"```\n{block(OLD, OLD + OLD)}\n```\nThen:\n```\n{block(OLD + OLD, NEW)}\n```"
    )
    [outcome] = play({"reply": "search-replace"}, RENAME, [words(reply)]).outcomes
    assert (outcome.tree, outcome.facts["leniencies"]) == (RENAMED, {"reasoning": 1})


def test_several_matches_earn_a_correction_that_says_where():
    played = play({"reply": "search-replace"}, RENAME, [words(block(LENGTH, "")), words(block(OLD, NEW))])
    assert "several-matches at block 1: This matches in several places (lines 29, 44)" in played.last_words(1)
    assert (played.outcomes[0].first_reply, played.outcomes[0].tree) == ("invalid", RENAMED)


def test_a_diff_that_was_cut_off_is_not_applied():
    cut = words(f"@@\n-{OLD}", "truncated")
    [outcome] = play({"reply": "unified-diff", "corrections": 0}, RENAME, [cut]).outcomes
    assert (outcome.status, outcome.tree) == ("truncated", None)


def test_replacements_stand_between_rounds_and_may_pass_through_broken_text():
    replies = [
        call("str_replace", {"old_str": '"name-t2"', "new_str": "BROKEN"}),
        words("DONE"),
        call("str_replace", {"old_str": "BROKEN", "new_str": '"new"'}, "c2"),
        words("DONE"),
    ]
    [outcome] = play({"reply": "str-replace"}, RENAME, replies).outcomes
    assert (outcome.first_reply, outcome.tree, outcome.tool_calls) == ("invalid", RENAMED, 2)


def test_a_format_that_quotes_the_text_needs_it_shown():
    with pytest.raises(ValueError, match="quotes the text of the tree"):
        Arm(reply="unified-diff", show={"what": "nothing"})
