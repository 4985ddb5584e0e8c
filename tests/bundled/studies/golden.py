"""What an edition makes of the first task of each arm, as one hash for each bundled study."""

from graftbench.core.canonical import digest
from graftbench.core.chat import Reply, assistant
from graftbench.grading.steps import step_rows
from graftbench.planning.rehearsal import ask
from graftbench.study.cells import Index, plan_cells

GRADED = ("step", "success", "outcome", "reason", "metrics", "tags", "rounds", "first_reply", "tool_calls")


def flawless(request):
    return ask(request).reply


def fumbling(request):
    """Earns corrections on the first step, and changes nothing after it."""
    return flawless(request) if request.texts else Reply(assistant("[]" if request.step > 1 else "No."))


def played(loaded, start, respond, sections=()):
    """The requests and grades of each condition's first task. `start` makes its episode."""
    study, index, firsts = loaded.study, Index.of(loaded.study), {}
    for cell in plan_cells(study, ["m"]):
        if not sections or cell.section in sections:
            firsts.setdefault((cell.section, cell.arm, cell.variant), cell)
    for cell in firsts.values():
        episode, requests = start(index.task(cell), index.arm(cell)), []
        while request := episode.request:
            requests.append([request.role, request.messages, request.tools, request.texts])
            requests[-1] += [request.response_format] if getattr(request, "response_format", None) else []
            episode.answer(respond(request))
        rows = step_rows(cell, episode.task, episode.outcomes, (), loaded.graders[cell.section])
        yield requests, [{key: row[key] for key in GRADED} for row in rows]


def golden(loaded, start, sections=()):
    return digest([list(played(loaded, start, respond, sections)) for respond in (flawless, fumbling)])[:16]
