"""One conversation with the reader. Nothing is journalled, because nothing is paid for."""

from dataclasses import dataclass
from itertools import islice

from graftbench import reader
from graftbench.core.canonical import compact
from graftbench.core.chat import Reply, Request
from graftbench.core.editions import EDITIONS
from graftbench.episode.agent_editor import AgentResult, Assignment, document_of
from graftbench.episode.arm import Arm
from graftbench.episode.episode import Episode
from graftbench.episode.prompting import PromptWriter
from graftbench.episode.prompts import Prompts
from graftbench.episode.tasks import Outcome, Task
from graftbench.gateway.attempts import Attempt, reply_of
from graftbench.study.briefs.study import Study
from graftbench.trees.edits import Inapplicable
from graftbench.trees.grammar import Grammar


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
    assignment: Assignment | None
    """What the arm's agent is given first, if it has one. The outcomes then say nothing about it."""


def ask(request: Request) -> RehearsedCall:
    if request.texts:
        body = reader.embed({"input": list(request.texts)})
    else:
        body = reader.respond({"messages": list(request.messages), "tools": list(request.tools)})
    usage = body["usage"]
    reply = reply_of(Attempt(body=body, answered=True))
    return RehearsedCall(request, reply, usage["prompt_tokens"], usage.get("completion_tokens", 0))


def episode_for(study: Study, task: Task, arm: Arm, writer: PromptWriter | None = None) -> Episode:
    prompts = Prompts(study.prompts, study.own_formats)
    return Episode(task, arm, study.grammar, prompts, writer, edition=EDITIONS[study.edition])


def rehearse(study: Study, task: Task, arm: Arm, writer: PromptWriter | None = None) -> Rehearsal:
    """An arm's rehearsals can share a `writer`."""
    episode = episode_for(study, task, arm, writer)
    exchanges, first = [], episode.assignment
    while assignment := episode.assignment:
        episode.answer(_flawless(episode.task, assignment, study.grammar))
    while episode.request is not None:
        exchanges.append(ask(episode.request))
        episode.answer(exchanges[-1].reply)
    return Rehearsal(episode.task, exchanges, episode.outcomes, first)


def _flawless(task: Task, assignment: Assignment, grammar: Grammar) -> AgentResult:
    """No agent is started here, so the task's own key stands in, to give the rows that a run would have."""
    try:
        document = document_of(next(islice(task.states(), assignment.step, None)), grammar)
    except Inapplicable:
        document = assignment.document
    return AgentResult(compact({"document": document, "answer": task.steps[assignment.step - 1].answer}))
