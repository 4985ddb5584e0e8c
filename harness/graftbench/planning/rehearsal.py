"""One conversation with the reader. Nothing is journalled, because nothing is paid for."""

from dataclasses import dataclass

from graftbench import reader
from graftbench.core.chat import Reply, Request
from graftbench.core.editions import EDITIONS
from graftbench.episode.arm import Arm
from graftbench.episode.episode import Episode
from graftbench.episode.prompts import Prompts
from graftbench.episode.tasks import Outcome, Task
from graftbench.gateway.attempts import Attempt, reply_of
from graftbench.study.briefs.study import Study


@dataclass(frozen=True, slots=True)
class RehearsedCall:
    request: Request
    reply: Reply
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True, slots=True)
class Rehearsal:
    task: Task
    """As the arm trims it."""
    exchanges: list[RehearsedCall]
    outcomes: list[Outcome]


def ask(request: Request) -> RehearsedCall:
    if request.texts:
        body = reader.embed({"input": list(request.texts)})
    else:
        body = reader.respond({"messages": list(request.messages), "tools": list(request.tools)})
    usage = body["usage"]
    reply = reply_of(Attempt(body=body, answered=True))
    return RehearsedCall(request, reply, usage["prompt_tokens"], usage.get("completion_tokens", 0))


def rehearse(study: Study, task: Task, arm: Arm) -> Rehearsal:
    episode = Episode(task, arm, study.grammar, Prompts(study.prompts), edition=EDITIONS[study.edition])
    exchanges = []
    while episode.request is not None:
        exchanges.append(ask(episode.request))
        episode.answer(exchanges[-1].reply)
    return Rehearsal(episode.task, exchanges, episode.outcomes)
