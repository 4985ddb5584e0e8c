"""Drive an episode with scripted replies, and keep what it sent."""

import json
from dataclasses import dataclass

import yaml

from graftbench.core.chat import Reply, assistant
from graftbench.episode.arm import Arm
from graftbench.episode.episode import Episode
from graftbench.episode.prompting import built_in_prompts, prompt_paths
from graftbench.episode.prompts import Prompts
from graftbench.episode.tasks import Task
from graftbench.trees.grammar import Grammar
from graftbench.trees.node import Node
from tests.conftest import ROOT

GRAMMAR = Grammar.model_validate(yaml.safe_load((ROOT / "corpora/grammars/pages.yaml").read_text()))


def text(id, **attributes):
    return Node("text-atom", f"name-{id}", id, {"maxLength": 50, **attributes})


BLOCKS = (
    Node("block", "left", "b1", children=(text("t1", content="One."), text("t2"))),
    Node("block", "right", "b2", children=(text("t3"),)),
)
TREE = Node("document", id="d", children=(Node("page", "front", "p", children=BLOCKS),))


def patch(*ops):
    return Reply(assistant(json.dumps(ops)))


def put(id, key, value):
    return patch({"op": "set-attribute", "id": id, "key": key, "value": value})


def words(content, ending="stop"):
    return Reply(assistant(content), ending)


def call(name, arguments, id="c1", **fields):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    entry = {"id": id, "type": "function", "function": {"name": name, "arguments": text}}
    return Reply({"role": "assistant", "content": None, "tool_calls": [entry], **fields})


@dataclass
class Played:
    task: Task
    requests: list
    outcomes: list

    def last_words(self, index):
        return self.requests[index].messages[-1]["content"]


def prompts_for(arm, task):
    folder = ROOT / "briefs/prompts"
    return Prompts(
        {p: built_in_prompts().get(p) or (folder / p).read_text() for p in prompt_paths(arm, [task])}
    )


def play(arm, steps, replies, offers=None, **editions):
    """Every reply must be used, and must be enough. `offers` are further fields of the task."""
    arm, task = Arm.model_validate(arm), Task("task", TREE, tuple(steps), **offers or {})
    episode = Episode(task, arm, GRAMMAR, prompts_for(arm, task), **editions)
    requests = []
    for reply in replies:
        assert episode.request is not None, "the episode ended early"
        requests.append(episode.request)
        episode.answer(reply)
    assert episode.request is None, "the episode wants more replies"
    return Played(episode.task, requests, episode.outcomes)
