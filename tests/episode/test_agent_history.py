"""The audit of an agent's history counts what is lost from a turn that is still sent, and nothing else."""

import pytest

from graftbench.core.chat import Reply, Request, assistant, system, tool_result, user
from graftbench.episode.agent_history import HistoryAudit
from tests.episode.script import call

DONE = assistant("DONE")


def turn(number, said=None):
    made = call("setName", {"name": f"n{number}", "nodeId": "p"}, id=f"c{number}").message
    return [user(said or f"Tree {number}\nRename it {number}."), made, tool_result(f"c{number}", "ok"), DONE]


def dropped(keep, said=None):
    """For each of three steps, when `keep` makes the history from the earlier turns."""
    audit, turns, counts = HistoryAudit(), [], []
    for number in (1, 2, 3):
        own, history = turn(number, said), [system("Edit."), *keep(turns)]
        seen = ((Request("editor", (*history, *own[:sent])), Reply(own[sent])) for sent in (1, 3))
        counts.append(sum(audit.see(said or f"Rename it {number}.", *exchange) for exchange in seen))
        turns.append(own)
    return counts


def each(change):
    return lambda turns: [message for own in turns for message in change(*own)]


def renamed(asked, made, result, done):
    [entry] = made["tool_calls"]
    function = entry["function"] | {"arguments": entry["function"]["arguments"].replace(" ", "")}
    return asked, made | {"tool_calls": [{"id": "x", "function": function}]}, tool_result("x", "ok"), done


def without_tree(asked):
    return user(asked["content"].rpartition("\n")[2])


@pytest.mark.parametrize("said", [None, "Undo that."])
@pytest.mark.parametrize(
    ("keep", "expected"),
    [
        (each(lambda *whole: whole), [0, 0, 0]),
        (lambda turns: [], [0, 0, 0]),
        (lambda turns: turns[-1] if turns else [], [0, 0, 0]),
        (lambda turns: turns[0] if turns else [], [0, 0, 0]),
        (lambda turns: [user("A summary."), assistant("OK")], [0, 0, 0]),
        (each(renamed), [0, 0, 0]),
        (each(lambda asked, *rest: (without_tree(asked), *rest)), [0, 0, 0]),
        (each(lambda asked, made, result, done: (asked, done)), [0, 1, 1]),
        (each(lambda asked, made, result, done: (without_tree(asked), done)), [0, 1, 1]),
        (each(lambda asked, made, result, done: (asked, made, done)), [0, 1, 1]),
        (each(lambda asked, made, result, done: (asked, result, done)), [0, 1, 1]),
    ],
)
def test_each_call_lost_from_a_turn_that_is_still_sent_counts_once(keep, expected, said):
    assert dropped(keep, said) == expected


def test_a_loop_that_keeps_only_its_latest_call_drops_the_earlier_but_a_fresh_try_does_not():
    (asked, first, one, _), (_, second, two, _) = turn(1), turn(2)
    for between, expected in (((asked, first, one), 1), ((asked,), 0)):
        audit = HistoryAudit()
        calls = [((asked,), first), (between, second), ((asked, second, two), DONE)]
        assert (
            sum(audit.see("Rename", Request("editor", sent), Reply(got)) for sent, got in calls) == expected
        )
