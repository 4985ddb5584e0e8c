"""Episodes played by the reader, with the bundled prompts and arms. Requests cross as JSON text."""

import json
from functools import cache

import yaml

from graftbench import reader
from graftbench.core.chat import Reply
from graftbench.core.schema import merge
from graftbench.episode.arm import Arm
from graftbench.episode.episode import Episode
from graftbench.episode.prompts import Prompts
from graftbench.trees.diff import equal_modulo
from tests.conftest import ROOT

_FOLDER = ROOT / "briefs" / "prompts"
PROMPTS = Prompts(
    {path.relative_to(_FOLDER).as_posix(): path.read_text() for path in _FOLDER.rglob("*") if path.is_file()}
)
ARMS = yaml.safe_load((ROOT / "briefs" / "arms.yaml").read_text())


@cache
def _declared(label):
    own = dict(ARMS[label])
    return merge(_declared(own.pop("extends")), own) if "extends" in own else own


def arm(label, **changes):
    return Arm.model_validate(merge(_declared(label), changes))


def body_of(request):
    return json.loads(json.dumps({"messages": request.messages, "tools": request.tools}))


def ask(request):
    if request.texts:
        data = reader.embed({"input": list(request.texts)})["data"]
        return Reply(vectors=tuple(tuple(item["embedding"]) for item in data))
    return Reply(reader.respond(body_of(request))["choices"][0]["message"])


class Played:
    def __init__(self, task, arm, grammar, prompts=PROMPTS):
        episode = Episode(task, arm, grammar, prompts)
        self.calls = []
        while request := episode.request:
            self.calls.append((request, ask(request)))
            episode.answer(self.calls[-1][1])
        self.task, self.outcomes = episode.task, episode.outcomes
        self.solved = [_solved(*pair) for pair in zip(self.task.steps, self.outcomes, strict=True)]
        self.replies = {request.step: reply.text for request, reply in self.calls}
        self.excuses = [reader.unsolved_reason(self.replies.get(o.step, "")) for o in self.outcomes]


def _solved(step, outcome):
    if step.answer is not None:
        return outcome.answer == step.answer
    if outcome.tree is None:
        return False
    if step.target:
        return equal_modulo(step.target, outcome.tree, ())
    if step.edits:
        return equal_modulo(outcome.expected, outcome.tree, outcome.before.ids())
    text = outcome.tree.find(step.named[0]).attributes[step.data["attribute"]]
    return all(word in text.lower() for word in step.data["keywords"]) and step.data["goal"] not in text
