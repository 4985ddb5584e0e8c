"""An arm as a brief declares it. Parts that do not combine are refused here, before any call."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, field_validator, model_validator

from graftbench.core.canonical import Json
from graftbench.core.schema import Strict
from graftbench.core.slices import Slice, matches
from graftbench.episode.agent import Agent
from graftbench.episode.clashes import refuse_clashes
from graftbench.episode.settings import checked_settings
from graftbench.episode.tasks import Task
from graftbench.episode.templates import template_paths
from graftbench.trees.replies import DEFAULT_FORMAT, REPLY_FORMATS, ReplyFormat
from graftbench.trees.replies.own import OwnFormat

Format = Literal["json", "html"]
Expectation = Literal["solvable", "blind", "partial", "preference"]

ReplyName = Annotated[str, WithJsonSchema({"anyOf": [{"enum": list(REPLY_FORMATS)}, {"type": "string"}]})]
_REPLY_NAME = re.compile(r"(?!(?:answer|ids|plain)$)\w[\w-]{0,63}")
"""The three that are left out name the replies that are not edits."""

ASK_TOOL = "ask_user"
MEMO_TOOL = "update_session_notes"

_GO_WITH_AN_AGENT = ("description", "model", "settings", "agent", "wording", "only", "skip", "expect")


class Show(Strict):
    """What a request shows of the current tree."""

    what: Literal["tree", "view", "skeleton", "nothing"] = "tree"
    format: Format = "json"
    mode: Literal["minimal", "focused"] = "minimal"
    """Whether a view leaves out the siblings along its spine, or shows them collapsed."""
    focus: Literal["edit", "edit-and-reads", "keywords", "embeddings"] = "edit"
    """Where a view's focus comes from: the step itself, or retrieval on its instruction."""
    positions: bool = False
    """Number each node of a JSON view among its real siblings."""


class Carry(Strict):
    """What a request holds of earlier steps."""

    history: Literal["none", "all", "exchanges", "messages"] = "none"
    last: int | None = Field(default=None, ge=1)
    """How many exchanges or messages a window keeps."""
    examples: str | None = None
    """A set of worked examples: briefs/prompts/examples/NAME.json."""
    examples_as: Literal["system", "turns"] = "system"
    memo: Literal["none", "notes", "harness", "model"] = "none"
    """Declarations listed under the request, or a system-prompt memo kept by harness or model."""
    preload: str | None = Field(default=None, min_length=1)
    """Which of a task's memos is there at the start."""
    overflow: Literal["clamp", "evict"] = "clamp"
    """When the model sends too many notes: keep the first ones, or evict the oldest facts and say so."""
    echo: bool = False
    """Say what the previous step really changed."""
    drop_tool_calls: bool = False
    """ABLATION: leave tool calls and their results out of later turns, as a faulty SDK once did."""


class When(Strict):
    """Changes to an arm for the steps in a slice."""

    where: Slice
    show: dict[str, Json] = Field(default_factory=dict)
    """The keys of `show` that change."""
    fresh: bool = False
    """Start a new conversation at this step."""
    reminders: tuple[str, ...] = ()

    @field_validator("show")
    @classmethod
    def _is_part_of_a_show(cls, show: dict[str, Json]) -> dict[str, Json]:
        return Show.model_validate(show).model_dump(mode="json", exclude_unset=True)


class StepSettings(NamedTuple):
    """How an arm puts one step, once `when` is applied."""

    show: Show
    fresh: bool
    reminders: tuple[str, ...]


class Expect(Strict):
    where: Slice = Field(default_factory=dict)
    find: Expectation


def _everywhere(expect: Json) -> Json:
    return [{"find": expect}] if isinstance(expect, str) else expect


class Arm(Strict):
    description: str = ""
    show: Show = Show()
    reply: ReplyName = DEFAULT_FORMAT.name
    """How edits come back: a bundled format, or the lab's replies/NAME.py. A question is answered in text."""
    carry: Carry = Carry()
    tools: tuple[Literal["find_nodes", "expand_node"], ...] = ()
    """Tools for looking around. `carry.memo: model` brings update_session_notes."""
    ask: Literal["none", "reply", "tool"] = "none"
    """How the model may ask for a missing fact: a reply that opens with a marker, or the tool ask_user."""
    on_ask: Literal["end", "answer"] = "end"
    """Whether an ask ends its step, or is answered once with the step's clarification."""
    plant: str | None = Field(default=None, min_length=1)
    """Which of a step's planted replies stands as the model's first try, and gets the feedback."""
    protocol: Literal["steps", "ground-then-edit", "decompose"] = "steps"
    grounder: str = "editor"
    """The role that names the nodes in ground-then-edit."""
    corrections: int = Field(default=3, ge=0, le=10)
    """Further rounds that an invalid reply earns."""
    calls_per_round: int | None = Field(default=None, ge=1, le=200)
    """By default 48 with mutation tools, 16 with tools for looking around, and 4 with the memo tool."""
    system: str | None = Field(default=None, min_length=1)
    """The editor's whole system prompt: briefs/prompts/NAME.md."""
    templates: dict[str, str] = Field(default_factory=dict)
    """For each bundled prompt or tool that this arm replaces, the lab's own under briefs/prompts/."""
    prompts: tuple[str, ...] = ()
    """Added to the system prompt: briefs/prompts/NAME.md."""
    context: str | None = Field(default=None, min_length=1)
    """Which of a task's contexts ends the system prompt, before any memo."""
    reminders: tuple[str, ...] = ()
    """Prompts added to each request."""
    wording: str | None = None
    """Which of a step's other wordings to use."""
    when: tuple[When, ...] = ()
    """The first entry whose slice holds a step applies to it."""
    only: Slice = Field(default_factory=dict)
    """The tasks that this arm runs; `number` is a task's place in its section."""
    skip: Slice | None = None
    """Steps to leave out of every task."""
    expect: Annotated[tuple[Expect, ...], BeforeValidator(_everywhere, Expectation | list[Expect])] = ()
    """What a rehearsal must find. The first entry that holds a step applies; otherwise it is solvable."""
    keep_replies: bool = False
    """Give graders the text of each reply."""
    model: str | None = Field(default=None, min_length=1)
    """This arm's editor, in place of the run's."""
    settings: Annotated[dict[str, Json], AfterValidator(checked_settings)] = Field(default_factory=dict)
    """temperature, max_tokens, and further fields of the editor's requests. Null means not sent."""
    agent: Agent | None = None
    """The lab's own program, which does each step."""

    @field_validator("reply")
    @classmethod
    def _can_name_a_format(cls, name: str) -> str:
        if not _REPLY_NAME.fullmatch(name):
            raise ValueError(f"use one of {', '.join(REPLY_FORMATS)}, or the bare NAME of replies/NAME.py")
        return name

    @model_validator(mode="after")
    def _agent_stands_alone(self) -> Self:
        for part in self.declared() if self.agent else ():
            if part not in _GO_WITH_AN_AGENT:
                raise ValueError(
                    f'an agent holds its own conversation, so "{part}" does nothing; leave it out'
                )
        return self

    @model_validator(mode="after")
    def _parts_combine(self) -> Self:
        refuse_clashes(self)
        return self

    @property
    def reply_format(self) -> ReplyFormat:
        """A lab's own comes without its code, which `Prompts.reply_format` adds."""
        return REPLY_FORMATS.get(self.reply) or OwnFormat(self.reply)

    @cached_property
    def replaced_paths(self) -> dict[str, str]:
        """`templates`, with both sides as paths under briefs/prompts/."""
        return dict(map(template_paths, self.templates, self.templates.values()))

    def prompt_path(self, bundled: str) -> str:
        return self.replaced_paths.get(bundled, bundled)

    @cached_property
    def shows(self) -> tuple[Show, ...]:
        """The arm's own `show`, then the one that each `when` gives."""
        return (self.show, *(self.show.merged(when.show) for when in self.when))

    def at(self, tags: Mapping[str, str]) -> StepSettings:
        for when, show in zip(self.when, self.shows[1:], strict=True):
            if matches(when.where, tags):
                return StepSettings(show, when.fresh, self.reminders + when.reminders)
        return StepSettings(self.show, False, self.reminders)

    @property
    def all_reminders(self) -> tuple[str, ...]:
        return (*self.reminders, *(name for when in self.when for name in when.reminders))

    @property
    def helper_tools(self) -> tuple[str, ...]:
        """The tools on offer that do not edit the tree."""
        memo = [MEMO_TOOL] if self.carry.memo == "model" else []
        return (*self.tools, *memo, *([ASK_TOOL] if self.ask == "tool" else []))

    @property
    def addresses_nodes(self) -> bool:
        """Whether replies name nodes by id, so that a stored document has to be shown with ids added."""
        return not self.reply_format.needs_whole_tree

    @property
    def calls_tools(self) -> bool:
        return self.reply_format.calls_tools or bool(self.helper_tools)

    @property
    def call_limit(self) -> int:
        return self.calls_per_round or (48 if self.reply_format.calls_tools else 16 if self.tools else 4)

    @property
    def roles(self) -> tuple[str, ...]:
        grounds = [self.grounder] if self.protocol == "ground-then-edit" else []
        embeds = ["embedder"] if any(show.focus == "embeddings" for show in self.shows) else []
        return tuple(dict.fromkeys(["editor", *grounds, *embeds]))

    def expectation(self, tags: Mapping[str, str]) -> Expectation:
        return next((expect.find for expect in self.expect if matches(expect.where, tags)), "solvable")

    def takes(self, task: Task, number: int) -> bool:
        """Whether `only` admits the task with this place in its section, counted from 1."""
        return matches(self.only, {**task.tags, "number": str(number)})

    def trim(self, task: Task) -> Task:
        """The task as this arm runs it."""
        if self.carry.preload:
            task = replace(task, notes=task.memos.get(self.carry.preload, ()))
        if self.skip is None:
            return task
        kept = (s for n, s in enumerate(task.steps, 1) if not matches(self.skip, task.tags_at(n)))
        return replace(task, steps=tuple(kept))
