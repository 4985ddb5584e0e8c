"""The editor that is graftbench's own conversation with a model, as an arm declares it."""

from graftbench.core.editions import Edition
from graftbench.episode import memo
from graftbench.episode.arm import Arm
from graftbench.episode.changes import changes
from graftbench.episode.conversation import Calls, Conversation, Result, StepUsage
from graftbench.episode.prompting import PromptWriter, paragraphs
from graftbench.episode.protocols import PROTOCOLS, StepContext, question
from graftbench.episode.tasks import Note, Outcome, Step, Task
from graftbench.episode.toolbox import Toolbox
from graftbench.episode.working_tree import WorkingTree
from graftbench.trees.diff import edits_between
from graftbench.trees.grammar import Grammar
from graftbench.trees.node import Node


class ModelEditor:
    def __init__(
        self,
        task: Task,
        arm: Arm,
        grammar: Grammar,
        working: WorkingTree,
        writer: PromptWriter,
        toolbox: Toolbox,
        reading: Edition,
    ) -> None:
        self._task, self._arm, self._grammar, self._working = task, arm, grammar, working
        self._writer, self._toolbox, self._reading = writer, toolbox, reading
        self._conversation = Conversation(arm, writer, toolbox, reading)
        self._echo = ""

    def edit(self, number: int, step: Step) -> Calls[Outcome]:
        context = self._context(number, step)
        usage, before, tags = context.usage, context.tree, self._window_tags(step)
        result: Result[Node] | Result[str]
        if step.answer is None:
            result = yield from PROTOCOLS[self._arm.protocol](context)
        else:
            result = yield from question(context)
        tree = result.value if isinstance(result.value, Node) else None

        usage.facts |= self._working.advance(number, step, tree)
        if usage.repairs:
            usage.facts["repairs"] = list(dict.fromkeys(usage.repairs))
        if usage.leniencies:
            usage.facts["leniencies"] = dict(usage.leniencies)
        if usage.text_tool_calls:
            usage.facts["text_tool_calls"] = usage.text_tool_calls
        if self._arm.carry.memo == "model":
            updates = self._toolbox.memo_updates
            usage.facts |= {"memo": memo.as_data(self._toolbox.memo), "memo_calls": len(updates)}
            if self._arm.carry.preload or self._arm.carry.overflow == "evict":
                usage.facts |= {"memo_before": memo.as_data(context.memo), "memo_updates": updates}
        if self._arm.carry.echo and step.answer is None:
            # From the two trees, never from the task: an echo of the intended edit would be an oracle.
            after = self._working.tree
            applied = list(changes(edits_between(before, after), before, after))
            self._echo = self._writer.render("echo.md", changes=applied, changed=before != after)

        return Outcome(
            number,
            result.status,
            before,
            step.edits,
            tree=tree,
            answer=result.value if isinstance(result.value, str) else None,
            detail=result.detail,
            first_reply=result.first_reply,
            rounds=usage.rounds,
            tool_calls=len(usage.tools_called),
            tool_errors=usage.tool_errors,
            tags=tags,
            facts=usage.facts,
        )

    def _context(self, number: int, step: Step) -> StepContext:
        arm, writer = self._arm, self._writer
        settings = arm.at(self._task.tags_at(number))
        if settings.fresh:
            self._conversation = Conversation(arm, writer, self._toolbox, self._reading)
        self._toolbox.live_tree.tree, self._toolbox.memo_updates = self._working.tree, []
        postscript = [writer.render(f"{name}.md") for name in settings.reminders]
        if arm.carry.memo == "notes" and self._working.notes:
            postscript.append(writer.render("memo/notes.md", notes=self._working.notes))
        return StepContext(
            arm=arm,
            grammar=self._grammar,
            writer=writer,
            toolbox=self._toolbox,
            conversation=self._conversation,
            reading=self._reading,
            usage=StepUsage(number),
            step=step,
            tree=self._working.tree,
            show=settings.show,
            session=len(self._task.steps) > 1,
            standing=self._task.contexts[arm.context] if arm.context else "",
            memo=self._memo(),
            postscript=paragraphs([*postscript, self._echo]),
        )

    def _memo(self) -> tuple[Note, ...]:
        if self._arm.carry.memo == "harness":
            return memo.current(self._working.notes)
        return self._toolbox.memo if self._arm.carry.memo == "model" else ()

    def _window_tags(self, step: Step) -> dict[str, str]:
        """Whether the declarations that a step needs are still in the window that is really sent."""
        if not step.needs or self._arm.carry.last is None:
            return {}
        declaring = {self._working.declared_at.get(key) for key in step.needs}
        return {
            "window": "in-window" if declaring <= self._conversation.steps_in_sight() else "post-truncation"
        }
