"""Protocols: how one step is put to the model. Control flow lives here, not in a brief."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from graftbench.core.chat import Messages, Reply, Request, assistant, user
from graftbench.core.editions import Edition
from graftbench.episode.arm import Arm, Show
from graftbench.episode.changes import changes
from graftbench.episode.conversation import Calls, Conversation, ReplySpec, Result, StepUsage
from graftbench.episode.grounding import is_list_of_ids, read_ids
from graftbench.episode.planting import planted_issues
from graftbench.episode.prompting import PromptWriter, paragraphs
from graftbench.episode.tasks import NO_TREE, Note, Step
from graftbench.episode.toolbox import Toolbox
from graftbench.trees.diff import equal_modulo
from graftbench.trees.edits import Inapplicable, apply_edits, focus_of
from graftbench.trees.grammar import Grammar
from graftbench.trees.issues import Issue, Rejected
from graftbench.trees.node import Node
from graftbench.trees.replies import Target
from graftbench.trees.search import find_nodes, node_text

_RETRIEVED = 5
_GROUNDING_CORRECTIONS = 2
_CUT_SHORT = Rejected((Issue("cut-short", "the reply broke off before it was complete", "(root)"),))


@dataclass(frozen=True)
class StepContext:
    """One step, resolved in the model's own tree, with all that its arm may show."""

    arm: Arm
    grammar: Grammar
    writer: PromptWriter
    toolbox: Toolbox
    conversation: Conversation
    reading: Edition
    usage: StepUsage
    step: Step
    tree: Node
    show: Show
    session: bool
    standing: str
    """The task's context that the arm has chosen, if any."""
    memo: tuple[Note, ...]
    postscript: str
    """Reminders, notes and the echo, which follow the request."""

    def preamble(self, reply: str) -> Messages:
        return self.writer.preamble(reply, self.session, self.memo, self.standing)

    def opening(self, reply: str, instruction: str, focus: Sequence[str]) -> str:
        request = self.writer.request(reply, instruction, self.show, self.tree, focus)
        return paragraphs([request, self.postscript])


def question(context: StepContext) -> Calls[Result[str]]:
    """A question gets one round, whatever the arm's protocol."""
    focus = yield from _focus(context)
    if isinstance(focus, Result):
        return Result(focus.status, None)
    kind = "plain" if context.tree == NO_TREE else "answer"
    opening = context.opening(kind, context.step.instruction, focus)

    def read(answer: str, reply: Reply) -> str | Rejected:
        if reply.ending == "truncated":
            return _CUT_SHORT
        return answer if context.reading.lenient_reading else reply.text

    spec: ReplySpec[str] = ReplySpec(
        "editor",
        kind,
        context.preamble(kind),
        opening,
        _ends_in_a_value,
        read,
        corrections=0,
        whole_reply=kind == "plain",
        clarification=context.step.clarification,
    )
    return replace((yield from context.conversation.exchange(spec, context.usage)), first_reply=None)


def _ends_in_a_value(text: str) -> bool:
    """As opposed to a fence, or to a closing remark after one."""
    earlier, _, last = text.rpartition("\n")
    return bool(last) and not last.lstrip().startswith(("```", "~~~")) and not (earlier and last[-1] in ".!")


def steps(context: StepContext) -> Calls[Result[Node]]:
    focus = yield from _focus(context)
    if isinstance(focus, Result):
        return focus
    return (yield from _edit(context, context.step.instruction, focus))


def ground_then_edit(context: StepContext) -> Calls[Result[Node]]:
    """One conversation names the nodes from the whole tree; another patches a view of them."""
    whole = replace(context, show=Show(format=context.show.format))
    spec: ReplySpec[tuple[str, ...]] = ReplySpec(
        context.arm.grounder,
        "ids",
        context.preamble("ids"),
        whole.opening("ids", context.step.instruction, ()),
        is_list_of_ids,
        lambda answer, _: read_ids(answer, context.tree),
        min(_GROUNDING_CORRECTIONS, context.arm.corrections),
    )
    grounded = yield from context.conversation.exchange(spec, context.usage)
    context.usage.facts["grounding_valid"] = grounded.value is not None
    if grounded.value is None:
        return Result(grounded.status, grounded.first_reply, detail=grounded.detail)
    context.usage.facts["retrieved"] = list(grounded.value)
    edited = yield from _edit(context, context.step.instruction, grounded.value)
    return _after([grounded], edited)


def decompose(context: StepContext) -> Calls[Result[Node]]:
    """Each edit is asked for by id, in a conversation of its own. One that fails is skipped."""
    tree, failed = context.tree, 0
    results: list[Result[Node]] = []
    for edit in context.step.edits:
        try:
            wanted = apply_edits(tree, [edit])
        except Inapplicable:
            failed += 1
            continue
        [change] = changes([edit], tree, tree)
        instruction = context.writer.render("subtask.md", change=change)
        result = yield from _edit(replace(context, tree=tree), instruction, focus_of(edit))
        results.append(result)
        failed += not (result.value and equal_modulo(wanted, result.value, tree.ids()))
        tree = result.value or tree
    if not results:
        return (yield from steps(context))  # A step with no list of edits cannot be split.
    context.usage.facts |= {"subtasks": len(context.step.edits), "subtasks_failed": failed}
    edited = any(result.value for result in results)
    return _after(results, Result("valid", "valid", tree) if edited else results[-1])


PROTOCOLS: Mapping[str, Callable[[StepContext], Calls[Result[Node]]]] = {
    "steps": steps,
    "ground-then-edit": ground_then_edit,
    "decompose": decompose,
}


def _after(earlier: Sequence[Result[object]], last: Result[Node]) -> Result[Node]:
    """A step is valid at first reply only if each of its conversations was."""
    slips = (result.first_reply for result in earlier if result.first_reply != "valid")
    return replace(last, first_reply=next(slips, last.first_reply))


def _edit(context: StepContext, instruction: str, focus: Sequence[str]) -> Calls[Result[Node]]:
    arm, format = context.arm, context.toolbox.reply_format
    target = Target(context.tree, context.grammar, arm.show.format)
    draft = context.toolbox.begin_edit(target)

    def read(answer: str, reply: Reply) -> Node | Rejected:
        if draft is None:
            # What a cut-off reply holds of several blocks or hunks may well apply.
            cut = format.reads_whole_reply and reply.ending == "truncated"
            return _CUT_SHORT if cut else format.apply(answer, target)
        # A tree that no call has touched is valid, which must not hide that the reply broke off.
        if not draft.touched and reply.ending in ("truncated", "malformed"):
            return _CUT_SHORT
        return draft.result()

    shape = None if format.calls_tools else partial(format.is_well_formed, target=target)
    opening = context.opening(arm.reply, instruction, focus)
    spec: ReplySpec[Node] = ReplySpec(
        "editor",
        arm.reply,
        context.preamble(arm.reply),
        opening,
        shape,
        read,
        arm.corrections,
        format.response_format,
        format.reads_whole_reply,
        context.step.clarification,
        _planted_turn(context, target),
    )
    return (yield from context.conversation.exchange(spec, context.usage))


def _planted_turn(context: StepContext, target: Target) -> Messages:
    """The planted reply and its feedback. Nothing, if the model's earlier slips have made it valid."""
    arm = context.arm
    if not arm.plant or (text := context.step.planted.get(arm.plant)) is None:
        return ()
    if not (issues := planted_issues(text, context.toolbox.reply_format, target)):
        return ()
    context.usage.facts["planted_issues"] = [issue.code for issue in issues]
    return assistant(text), user(context.writer.feedback(arm.reply, issues))


def _focus(context: StepContext) -> Calls[Sequence[str] | Result[Node]]:
    """The ids that a view centres on, or the result of a step whose retrieval the embedder refused."""
    step = context.step
    if context.show.what != "view" or context.show.focus == "edit":
        return step.named
    if context.show.focus == "edit-and-reads":
        return step.named + step.reads
    if context.show.focus == "keywords":
        found = find_nodes(context.tree, step.instruction, limit=_RETRIEVED, keep_zero=True)
    else:
        texts = {node.id: node_text(node) for node in context.tree.walk() if node.id is not None}
        reply = yield Request("embedder", texts=(step.instruction, *texts.values()), step=context.usage.step)
        if reply.ending in ("refused", "overflow"):
            return Result(reply.ending, reply.ending, detail="by the embedder")
        query, *vectors = reply.vectors
        nearness = {id: _cosine(query, vector) for id, vector in zip(texts, vectors, strict=True)}
        found = sorted(nearness, key=lambda id: -nearness[id])[:_RETRIEVED]
    context.usage.facts["retrieved"] = found
    return found


def _cosine(a: Sequence[float], b: Sequence[float]) -> float:
    lengths = math.hypot(*a) * math.hypot(*b)
    # Rounded, so that a last-digit difference between machines cannot reorder a tie on replay.
    return round(math.fsum(x * y for x, y in zip(a, b, strict=True)) / lengths, 12) if lengths else 0.0
