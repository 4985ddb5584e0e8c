"""The requests of one task under one arm, for people to read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from graftbench.core.canonical import Json, compact, pretty
from graftbench.core.chat import Message, Messages, text_of
from graftbench.core.errors import InputError, suggest
from graftbench.episode.agent_editor import Assignment
from graftbench.planning.rehearsal import RehearsedCall, rehearse
from graftbench.study.briefs.study import Study
from graftbench.study.cells import Cell, Index, plan_cells


@dataclass(frozen=True)
class Transcript:
    cell: Cell
    ablation: bool
    exchanges: list[RehearsedCall]
    assignment: Assignment | None
    """The first step, if the arm has an agent."""

    def to_data(self) -> dict[str, Json]:
        where = {key: getattr(self.cell, key) for key in ("section", "task", "arm", "variant")}
        requests = [
            {
                key: getattr(exchange.request, key)
                for key in ("step", "role", "messages", "tools", "texts", "response_format")
            }
            | {"reader_reply": exchange.reply.message or None}
            for exchange in self.exchanges
        ]
        where |= {"agent_input": self.assignment.to_data()} if self.assignment else {}
        return where | {"standing": "rehearsal", "ablation": self.ablation, "requests": requests}

    def lines(self) -> Iterator[str]:
        cell = self.cell
        yield f"##### Arm {cell.arm}{cell.variant and f' ({cell.variant})'}, task {cell.task}"
        if self.assignment:
            yield 'Its agent writes its own requests. With "session" and "llm", its first input is:'
            yield from (pretty(self.assignment.to_data()), "")
            return
        yield "Replies are the reader's, not a model's. Later requests follow from them."
        if self.ablation:
            yield "Ablation: tool calls and their results are left out of later turns on purpose."
        seen: dict[str, int] = {}
        tools: object = ()
        schema: object = None
        for number, exchange in enumerate(self.exchanges, 1):
            request = exchange.request
            yield f"\n===== Request {number}: step {request.step}, to the {request.role}"
            if request.tools:
                yield (
                    "--- tools: as before"
                    if request.tools == tools
                    else f"--- tools\n{pretty(request.tools)}"
                )
                tools = request.tools
            if request.response_format:
                same = request.response_format == schema
                yield "--- response_format" + (
                    ": as before" if same else f"\n{compact(request.response_format)}"
                )
                schema = request.response_format
            yield from _messages(request.messages, seen)
            if request.texts:
                yield from ("--- texts to embed", *map(compact, request.texts))
            else:
                label = seen.setdefault(compact(exchange.reply.message), len(seen) + 1)
                yield f"--- [{label}] the reader's reply\n{_text(exchange.reply.message)}"
        yield ""


def transcripts(study: Study, arms: Sequence[str], task: str | None) -> Iterator[Transcript]:
    """Of the task with this id or number in each section; by default, the first that each arm runs."""
    cells, index = plan_cells(study, ["reader"], arms), Index.of(study)
    if task is not None:
        chosen = _chosen(study, task)
        cells = [cell for cell in cells if (cell.section, cell.task) in chosen]
    if not cells:
        raise InputError(f"{' and '.join(arms) or study.name} runs no such task; choose another arm or task.")
    firsts: dict[tuple[str, str, str], Cell] = {}
    for cell in cells:
        firsts.setdefault((cell.section, cell.arm, cell.variant), cell)
    played = ((cell, rehearse(study, index.task(cell), index.arm(cell))) for cell in firsts.values())
    return (Transcript(c, index.arm(c).carry.drop_tool_calls, r.exchanges, r.assignment) for c, r in played)


def _chosen(study: Study, wanted: str) -> set[tuple[str, str]]:
    tasks = [
        (name, str(n), task.id) for name, tasks in study.tasks.items() for n, task in enumerate(tasks, 1)
    ]
    by_id = {(section, id) for section, _, id in tasks if id == wanted}
    if chosen := by_id or {(section, id) for section, number, id in tasks if number == wanted}:
        return chosen
    most = max(map(len, study.tasks.values()))
    advice = (
        f"give a number from 1 to {most}."
        if wanted.isdecimal()
        else suggest(wanted, [id for *_, id in tasks])
    )
    raise InputError(f'--task: {study.name} has no task "{wanted}"; {advice}')


def _messages(messages: Messages, seen: dict[str, int]) -> Iterator[str]:
    """Each message is numbered when it is first printed, and is only named after that."""
    repeated: list[int] = []
    for message in messages:
        if (key := compact(message)) in seen:
            repeated.append(seen[key])
            continue
        yield from _again(repeated)
        repeated, seen[key] = [], len(seen) + 1
        yield f"--- [{seen[key]}] {message['role']}\n{_text(message)}"
    yield from _again(repeated)


def _again(numbers: Sequence[int]) -> Iterator[str]:
    spans: list[list[int]] = []
    for number in numbers:
        if spans and spans[-1][-1] == number - 1:
            spans[-1][1:] = [number]
        else:
            spans.append([number])
    if spans:
        yield "--- again: " + ", ".join(" to ".join(f"[{end}]" for end in span) for span in spans)


def _text(message: Message) -> str:
    calls = (
        f"calls {call['function']['name']} {call['function']['arguments']}"
        for call in message.get("tool_calls", ())
    )
    return "\n".join(filter(None, (text_of(message), *calls)))
