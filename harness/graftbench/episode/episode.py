"""One task under one arm, as a conversation with no clock, network or disk.

An episode is decided by the replies it is given. That is what lets a run resume by call, and lets a
sceptic replay it.
"""

from dataclasses import replace

from graftbench.core.chat import Reply, Request
from graftbench.core.editions import NEWEST, Edition
from graftbench.episode import memo
from graftbench.episode.arm import Arm
from graftbench.episode.changes import changes
from graftbench.episode.conversation import Calls, Conversation, Result, StepUsage
from graftbench.episode.prompting import PromptWriter, paragraphs
from graftbench.episode.prompts import Prompts
from graftbench.episode.protocols import PROTOCOLS, StepContext, question
from graftbench.episode.tasks import Note, Outcome, Step, Task
from graftbench.episode.toolbox import Toolbox
from graftbench.episode.working_tree import Blocked, WorkingTree
from graftbench.trees.diff import edits_between
from graftbench.trees.grammar import Grammar
from graftbench.trees.node import Node


class Episode:
    """While there is a `request`, `answer` it. `outcomes` grows as steps finish."""

    def __init__(
        self,
        task: Task,
        arm: Arm,
        grammar: Grammar,
        prompts: Prompts,
        writer: PromptWriter | None = None,
        *,
        edition: Edition = NEWEST,
        reading: Edition = NEWEST,
    ) -> None:
        """`edition` is that of what is sent, and `reading` that of the rule by which replies are read.

        Episodes of one arm can share a `writer`, which then renders their system prompt once.
        """
        self.task = arm.trim(task)
        self.outcomes: list[Outcome] = []
        self._arm, self._grammar, self._reading = arm, grammar, reading
        self._writer = writer or PromptWriter(arm, grammar, prompts)
        self._toolbox = Toolbox(self.task, arm, grammar, prompts, edition)
        self._conversation = Conversation(arm, self._writer, self._toolbox, reading)
        self._working = WorkingTree(self.task, grammar)
        self._echo = ""
        self._calls = self._play()
        self.request: Request | None = next(self._calls, None)

    def answer(self, reply: Reply) -> None:
        try:
            self.request = self._calls.send(reply)
        except StopIteration:
            self.request = None

    def _play(self) -> Calls[None]:
        for number, step in enumerate(self.task.steps, 1):
            worded = (
                replace(step, instruction=step.wordings[self._arm.wording]) if self._arm.wording else step
            )
            resolved = self._working.resolve(worded)
            if isinstance(resolved, Blocked):
                self.outcomes.append(Outcome(number, "blocked", self._working.tree, detail=resolved.reason))
                self._working.skip(step)
            else:
                self.outcomes.append((yield from self._step(number, resolved)))

    def _step(self, number: int, step: Step) -> Calls[Outcome]:
        context = self._scene(number, step)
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
            calls = usage.tools_called.count("update_session_notes")
            usage.facts |= {"memo": memo.as_data(self._toolbox.memo), "memo_calls": calls}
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

    def _scene(self, number: int, step: Step) -> StepContext:
        arm, writer = self._arm, self._writer
        settings = arm.at(self.task.tags_at(number))
        if settings.fresh:
            self._conversation = Conversation(arm, writer, self._toolbox, self._reading)
        self._toolbox.live_tree.tree = self._working.tree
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
            session=len(self.task.steps) > 1,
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
