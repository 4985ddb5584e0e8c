from dataclasses import replace

import pytest

from corpora import anaphora, dependent
from graftbench import Source, reader
from tests.reader.rehearsal import Played, arm

pytestmark = pytest.mark.parametrize("means", ["reply", "tool"])


@pytest.fixture(scope="module")
def copy(grammar):
    return dependent.generate(Source(grammar, 1), count=1)[0]


def test_it_asks_exactly_when_a_fact_is_missing(means, copy, grammar):
    blind, sighted = (Played(copy, arm(label, ask=means), grammar) for label in ("U-view1", "U-view2"))
    assert (blind.outcomes[0].status, blind.excuses) == ("asked", ["missing"])
    assert copy.steps[0].reads[0] in blind.outcomes[0].facts["question"]
    assert sighted.solved == [True]


def test_it_looks_before_it_asks(means, copy, grammar):
    assert Played(copy, arm("U-search", ask=means), grammar).solved == [True]


def test_it_does_not_ask_about_wording(means, copy, grammar):
    task = replace(copy, steps=(replace(copy.steps[0], instruction="Jazz it up a little."),))
    played = Played(task, arm("U-view2", ask=means), grammar)
    assert played.outcomes[0].status == "valid"
    assert reader.unsolved_reason(played.replies[1]) == "unparsed"


def test_in_a_session_it_asks_only_about_follow_ups_that_nothing_carries(means, grammar):
    [task] = anaphora.generate(Source(grammar, 1), count=1)
    stateless = Played(task, arm("X-stateless", ask=means), grammar)
    assert [o.status == "asked" for o in stateless.outcomes] == [step.follows for step in task.steps]
    assert all(Played(task, arm("X-history", ask=means), grammar).solved)
