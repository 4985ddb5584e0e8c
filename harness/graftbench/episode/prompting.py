"""Which prompts an arm uses, and the messages made of them."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache

from graftbench.core.chat import Message, Messages, assistant, system, user
from graftbench.core.editions import NEWEST
from graftbench.core.errors import InputError
from graftbench.episode.arm import ASK_TOOL, Arm, Show
from graftbench.episode.asking import MARKER
from graftbench.episode.changes import changes
from graftbench.episode.examples import read_examples
from graftbench.episode.prompts import Prompts
from graftbench.episode.task_fit import check_wordings
from graftbench.episode.tasks import NO_TREE, Note, Task
from graftbench.episode.toolbox import editing_tools, eviction_notice, read_tool
from graftbench.trees.documents.description import describe
from graftbench.trees.edits import Inapplicable, SetName
from graftbench.trees.formats import serialise
from graftbench.trees.grammar import Grammar
from graftbench.trees.issues import Issue
from graftbench.trees.node import Node
from graftbench.trees.replies import REPLY_FORMATS, KnownEdit, Target
from graftbench.trees.views import render_view

_PLAIN = ("plain", False)

_BY_PART: dict[str, Callable[[Arm], object]] = {
    "ask/answer.md": lambda arm: arm.on_ask == "answer",
    "echo.md": lambda arm: arm.carry.echo,
    "examples.md": lambda arm: arm.carry.examples and arm.carry.examples_as == "system",
    "memo/notes.md": lambda arm: arm.carry.memo == "notes",
    "memo/block.md": lambda arm: arm.carry.memo in ("harness", "model"),
    "memo/evicted.md": lambda arm: arm.carry.overflow == "evict",
    "subtask.md": lambda arm: arm.protocol == "decompose",
}


def system_paths(arm: Arm, reply: str, session: bool) -> list[str]:
    """The blocks of the system prompt, in order, for a kind of reply: the arm's own, or one of these.

    `ids` is a grounder's; `answer` is to a question about a tree, and `plain` to one with no tree.
    """
    basics = [f"format/{arm.show.format}.md", "grammar.md"]
    if reply == "ids":
        return ["role/grounder.md", *basics]
    if arm.system:
        return [f"{arm.system.removesuffix('.md')}.md"]
    if reply == "plain":
        return ["plain/system.md", *(f"{name}.md" for name in arm.prompts)]
    paths = (
        ["role/question.md", *basics]
        if reply == "answer"
        else ["role/editor.md", *basics, f"reply/{reply}.md"]
    )
    if session and reply != "answer" and not (arm.reply_format.rewrites or arm.reply_format.calls_tools):
        paths.append("session/stateless.md" if arm.carry.history == "none" else "session/history.md")
    if any(show.what in ("view", "skeleton") for show in arm.shows):
        paths.append("view.md")
    if any(show.positions for show in arm.shows):
        paths.append("positions.md")
    if _BY_PART["examples.md"](arm) and reply != "answer":
        paths.append("examples.md")
    return [
        *paths,
        # The tool for asking has only its description, or it could not be told apart from the rule.
        *(f"tools/{name}.md" for name in arm.helper_tools if name != ASK_TOOL),
        *(f"{name}.md" for name in arm.prompts),
        *(["ask/reply.md"] if arm.ask == "reply" else []),
    ]


def prompt_paths(arm: Arm, tasks: Iterable[Task]) -> list[str]:
    """Every file that the arm can use on these tasks. The lock hashes them, and no other can be rendered."""
    reworded = arm.replaced_paths.keys() & _editing_tool_paths(arm)
    return sorted({arm.prompt_path(path) for path in _usual_paths(arm, tasks) | reworded})


def replaceable_paths(arm: Arm, tasks: Iterable[Task]) -> set[str]:
    """What the arm's `templates` can replace. The tools of a reply format have no file until then."""
    return _usual_paths(arm, tasks) | _editing_tool_paths(arm)


def _editing_tool_paths(arm: Arm) -> set[str]:
    return {f"tools/{tool['function']['name']}.json" for tool in arm.reply_format.tools(NEWEST)}


def _usual_paths(arm: Arm, tasks: Iterable[Task]) -> set[str]:
    if arm.agent:
        return set()
    uses = _uses(arm, tasks)
    paths = {path for path, used in _BY_PART.items() if used(arm)}
    if _PLAIN in uses:
        paths.add("plain/request.md")
    if uses != {_PLAIN}:
        paths |= {"request.md", "feedback.md"}
    paths.update(f"tools/{name}.json" for name in arm.helper_tools)
    paths.update(f"{name}.md" for name in arm.all_reminders)
    if arm.carry.examples:
        paths.add(f"examples/{arm.carry.examples}.json")
    for reply, session in uses:
        paths.update(system_paths(arm, reply, session))
    return paths


def built_in_prompts() -> dict[str, str]:
    """Those that a reply format brings with it. A file of the same path takes their place."""
    formats = REPLY_FORMATS.values()
    return {f"reply/{format.name}.md": format.instructions for format in formats if format.instructions}


def check_prompts(arm: Arm, tasks: Sequence[Task], grammar: Grammar, prompts: Prompts) -> None:
    """Render each prompt once, so that a broken one is refused before any call and not at the first slip."""
    check_wordings(arm, tasks)
    if arm.agent:
        return
    writer, tree, notes = (
        PromptWriter(arm, grammar, prompts),
        Node(grammar.root, id="root"),
        (Note("fact", "A fact."),),
    )
    for reply, session in sorted(_uses(arm, tasks)):
        writer.preamble(reply, session, notes if _BY_PART["memo/block.md"](arm) else ())
        writer.request(reply, "A request.", arm.show, tree, ())
        if reply != "plain":
            writer.feedback(reply, (Issue("code", "A message.", "(root)"),))
        if _BY_PART["ask/answer.md"](arm):
            writer.answer(reply, "An answer.")
    if _BY_PART["memo/evicted.md"](arm):
        eviction_notice(notes, arm, prompts)
    for name in arm.all_reminders:
        writer.render(f"{name}.md")
    for name in arm.helper_tools:
        read_tool(name, arm, prompts)
    editing_tools(arm, grammar, prompts, NEWEST)
    [change] = changes([SetName("root", "name")], tree, tree)
    samples: dict[str, dict[str, object]] = {
        "echo.md": {"changes": [change], "changed": True},
        "memo/notes.md": {"notes": notes},
        "subtask.md": {"change": change},
    }
    for path, values in samples.items():
        if _BY_PART[path](arm):
            writer.render(path, **values)


def _uses(arm: Arm, tasks: Iterable[Task]) -> set[tuple[str, bool]]:
    uses = {("ids", False)} if arm.protocol == "ground-then-edit" else set()
    for task in map(arm.trim, tasks):
        if task.tree == NO_TREE:
            uses.add(_PLAIN)
            continue
        uses |= {(arm.reply if step.answer is None else "answer", len(task.steps) > 1) for step in task.steps}
    return uses


class PromptWriter:
    """Writes the messages of one arm."""

    def __init__(self, arm: Arm, grammar: Grammar, prompts: Prompts) -> None:
        self._arm, self._grammar, self._prompts = arm, grammar, prompts
        # Bounded, because each memo makes another.
        self.preamble = lru_cache(maxsize=256)(self._preamble)

    def render(self, path: str, /, **values: object) -> str:
        arm = self._arm
        common = {"grammar": self._grammar, "format": arm.show.format, "reply": arm.reply, "marker": MARKER}
        wording = {key: getattr(arm.reply_format, key) for key in ("closing", "rejection", "retry")}
        if stored := self._grammar.format:
            values = {"description": describe(stored, anchors=arm.addresses_nodes), **values}
        return self._prompts.render(arm.prompt_path(path), **(common | wording | values))

    def _preamble(
        self, reply: str, session: bool, memo: tuple[Note, ...] = (), context: str = ""
    ) -> Messages:
        """The system message, and any examples that stand as turns."""
        examples = () if reply in ("answer", "plain", "ids") else self._examples
        paths = system_paths(self._arm, reply, session)
        static = paragraphs([*(self.render(path, reply=reply, examples=examples) for path in paths), context])
        tail = self.render("memo/block.md", notes=memo) if memo else ""
        messages = [system(text)] if (text := paragraphs([static, tail])) or not self._arm.system else []
        if context and tail:
            messages = [_in_two_parts(static, tail)]
        for example in examples if self._arm.carry.examples_as == "turns" else ():
            messages += [user(example["request"]), assistant(example["reply"])]
        return tuple(messages)

    def request(
        self,
        reply: str,
        instruction: str,
        show: Show,
        tree: Node,
        focus: Sequence[str],
        example: bool = False,
    ) -> str:
        if reply == "plain":
            return self.render("plain/request.md", reply=reply, instruction=instruction)
        shown = self._shown(show, tree, focus)
        return self.render(
            "request.md", reply=reply, instruction=instruction, what=show.what, shown=shown, example=example
        )

    def feedback(self, reply: str, issues: Sequence[Issue]) -> str:
        return self.render("feedback.md", reply=reply, issues=issues)

    def answer(self, reply: str, clarification: str) -> str:
        return self.render("ask/answer.md", reply=reply, clarification=clarification)

    def _shown(self, show: Show, tree: Node, focus: Sequence[str]) -> str:
        if show.what == "nothing":
            return ""
        if show.what == "tree":
            return serialise(tree, self._grammar, show.format, anchors=self._arm.addresses_nodes)
        # An edit may name a node that an earlier edit of the same step has yet to insert.
        focus = [id for id in focus if tree.find(id)]
        if show.what == "skeleton" or not focus:
            focus = [] if tree.id is None else [tree.id]
        return render_view(
            tree, focus, self._grammar, format=show.format, mode=show.mode, positions=show.positions
        )

    @cached_property
    def _examples(self) -> tuple[dict[str, str], ...]:
        arm = self._arm
        if not arm.carry.examples:
            return ()
        path = arm.prompt_path(f"examples/{arm.carry.examples}.json")
        tree, steps = read_examples(path, self._prompts.sources[path], self._grammar)
        show = arm.show.model_copy(
            update={"what": "view" if arm.show.what in ("view", "skeleton") else "tree"}
        )
        try:
            target = Target(tree, self._grammar, arm.show.format)
            replies = [arm.reply_format.write(KnownEdit(step.edits), target) for step in steps]
        except Inapplicable as error:
            raise InputError(
                f'briefs/prompts/{path}: an example cannot be written as a "{arm.reply}" reply ({error}); '
                "change it, or leave it out."
            ) from None
        requests = (self.request(arm.reply, s.instruction, show, tree, s.named, example=True) for s in steps)
        return tuple(
            {"request": asked, "reply": reply} for asked, reply in zip(requests, replies, strict=True)
        )


def _in_two_parts(static: str, tail: str) -> Message:
    """So that a gateway can mark the first for the provider's cache, which a changing memo would miss."""
    return {"role": "system", "content": [{"type": "text", "text": text} for text in (static, f"\n\n{tail}")]}


def paragraphs(blocks: Iterable[str]) -> str:
    return "\n\n".join(block for block in blocks if block)
