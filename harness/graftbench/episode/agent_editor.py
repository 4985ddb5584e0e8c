"""The editor that is a lab's own program: what it is given for a step, and what is made of its answer."""

import json
from collections.abc import Generator
from dataclasses import dataclass

from graftbench.core.canonical import Json, digest, loads, trim
from graftbench.core.chat import Reply, Request
from graftbench.episode.agent_history import HistoryAudit, tool_calls_of
from graftbench.episode.conversation import Result
from graftbench.episode.tasks import Outcome, Step
from graftbench.episode.working_tree import WorkingTree
from graftbench.trees.formats import from_stored, to_stored
from graftbench.trees.grammar import Grammar
from graftbench.trees.issues import Rejected, quote
from graftbench.trees.node import Node


@dataclass(frozen=True, slots=True)
class Assignment:
    """One step, as an agent is given it."""

    step: int
    instruction: str
    document: Json
    state: Json

    def to_data(self) -> dict[str, Json]:
        return {key: getattr(self, key) for key in ("step", "instruction", "document", "state")}

    @property
    def digest(self) -> str:
        return digest(self.to_data())


@dataclass(frozen=True, slots=True)
class AgentResult:
    """What an agent did with an assignment."""

    output: str
    failure: str = ""
    """How it crashed or hung, as in "exited with status 1". Empty if it answered."""
    stderr: str = ""
    calls: tuple[tuple[Request, Reply], ...] = ()


def document_of(tree: Node, grammar: Grammar) -> Json:
    """The document as a JSON value in the lab's own format."""
    return to_stored(tree, grammar)


class AgentEditor:
    def __init__(self, grammar: Grammar, working: WorkingTree) -> None:
        self._grammar, self._working = grammar, working
        self._state: Json = None
        self._audit = HistoryAudit()

    def edit(self, number: int, step: Step) -> Generator[Assignment, AgentResult, Outcome]:
        before = self._working.tree
        done = yield Assignment(number, step.instruction, document_of(before, self._grammar), self._state)
        result = self._read(done, step)
        tree = result.value if isinstance(result.value, Node) else None
        dropped = sum(self._audit.see(step.instruction, request, reply) for request, reply in done.calls)
        facts = {**self._working.advance(number, step, tree), "dropped_tool_calls": dropped}
        if result.status == "asked":
            facts["question"] = result.detail
        if result.status == "crashed" and done.stderr:
            facts["stderr"] = done.stderr
        return Outcome(
            number,
            result.status,
            before,
            step.edits,
            tree=tree,
            answer=result.value if isinstance(result.value, str) else None,
            detail=result.detail,
            first_reply=result.status if step.answer is None else None,
            rounds=1,
            tool_calls=sum(len(tool_calls_of(reply.message)) for _, reply in done.calls),
            facts=facts,
        )

    def _read(self, done: AgentResult, step: Step) -> Result[Node | str]:
        """A step that crashes leaves the state as it was."""
        if done.failure:
            return _failed(done, done.failure)
        try:
            answer = loads(trim(done.output))
            exact = json.loads(trim(done.output))  # In the dialect a large integer would become a double.
        except ValueError as error:
            return _failed(done, f"answered {quote(done.output)}, which is not one JSON object ({error})")
        wanted = "document" if step.answer is None else "answer"
        if not isinstance(answer, dict) or not (_is_text(answer.get("question")) or wanted in answer):
            return _failed(done, f'answered {quote(done.output)}, which has no "{wanted}" and no "question"')
        self._state = exact.get("state")
        if _is_text(answer.get("question")):
            return Result("asked", None, detail=answer["question"])
        if step.answer is not None:
            text = answer["answer"]
            return Result("valid", None, text if isinstance(text, str) else quote(text))
        tree = from_stored(answer["document"], self._grammar, self._working.tree)
        if isinstance(tree, Rejected):
            return Result("invalid", None, detail=", ".join(dict.fromkeys(i.code for i in tree.issues)))
        return Result("valid", None, tree)


def _is_text(value: Json) -> bool:
    return isinstance(value, str) and bool(trim(value))


def _failed(done: AgentResult, failure: str) -> Result[Node | str]:
    """An agent that fails because its last call was refused or too long has the outcome that we would."""
    ending = done.calls[-1][1].ending if done.calls else None
    return Result(
        ending if ending in ("refused", "overflow") else "crashed", None, detail=f"the agent {failure}"
    )
