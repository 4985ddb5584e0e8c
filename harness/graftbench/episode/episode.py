"""One task under one arm, with no clock, network or disk.

An episode is decided by what it is told: a model's replies, or an agent's answers. That is what lets a run
resume by call, and lets a sceptic replay it.
"""

from collections.abc import Generator
from dataclasses import replace
from typing import Any, Protocol

from graftbench.core.chat import Reply, Request
from graftbench.core.editions import NEWEST, Edition
from graftbench.episode.agent_editor import AgentEditor, AgentResult, Assignment
from graftbench.episode.arm import Arm
from graftbench.episode.model_editor import ModelEditor
from graftbench.episode.prompting import PromptWriter
from graftbench.episode.prompts import Prompts
from graftbench.episode.tasks import Outcome, Step, Task
from graftbench.episode.toolbox import Toolbox
from graftbench.episode.working_tree import Blocked, WorkingTree
from graftbench.trees.grammar import Grammar


class Editor(Protocol):
    """How a step gets done."""

    def edit(self, number: int, step: Step) -> Generator[Request | Assignment, Any, Outcome]:
        """Yields what it needs from outside, is sent each answer, and advances the working tree."""


class Episode:
    """While there is a `request` or an `assignment`, `answer` it. `outcomes` grows as steps finish."""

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
        self._wording, self._working = arm.wording, WorkingTree(self.task, grammar)
        editor: Editor
        if arm.agent:
            editor = AgentEditor(grammar, self._working)
        else:
            writer = writer or PromptWriter(arm, grammar, prompts)
            toolbox = Toolbox(self.task, arm, grammar, prompts, edition)
            editor = ModelEditor(self.task, arm, grammar, self._working, writer, toolbox, reading)
        self._steps = self._play(editor)
        self._pending = next(self._steps, None)

    @property
    def request(self) -> Request | None:
        """The call that awaits a model's `Reply`."""
        return self._pending if isinstance(self._pending, Request) else None

    @property
    def assignment(self) -> Assignment | None:
        """The step that awaits an `AgentResult`."""
        return self._pending if isinstance(self._pending, Assignment) else None

    def answer(self, reply: Reply | AgentResult) -> None:
        try:
            self._pending = self._steps.send(reply)
        except StopIteration:
            self._pending = None

    def _play(self, editor: Editor) -> Generator[Request | Assignment, Any, None]:
        for number, step in enumerate(self.task.steps, 1):
            worded = replace(step, instruction=step.wordings[self._wording]) if self._wording else step
            resolved = self._working.resolve(worded)
            if isinstance(resolved, Blocked):
                self.outcomes.append(Outcome(number, "blocked", self._working.tree, detail=resolved.reason))
                self._working.skip(step)
            else:
                self.outcomes.append((yield from editor.edit(number, resolved)))
