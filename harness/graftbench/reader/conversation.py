"""Everything that the messages establish by the time of the last request."""

from collections.abc import Container, Sequence
from functools import partial

from graftbench.core.editions import NEWEST
from graftbench.core.recent import remembering
from graftbench.reader.changes import Change, echoed, edit_of_call, edit_of_op, follow, split_echo
from graftbench.reader.known_tree import KnownTree
from graftbench.reader.messages import Form, Turn
from graftbench.reader.notes import Notes
from graftbench.reader.shown import read_shown
from graftbench.reader.system import System, bullets
from graftbench.reader.unsolved import Missing, Unparsed
from graftbench.trees.diff import edits_between
from graftbench.trees.extraction import extract
from graftbench.trees.formats import Format
from graftbench.trees.grammar import Grammar
from graftbench.trees.issues import Rejected
from graftbench.trees.node import Node
from graftbench.trees.replies import DEFAULT_FORMAT, REPLY_FORMATS, ReplyFormat, Target

LOOKING_TOOLS = ("expand_node", "find_nodes")


class Conversation:
    def __init__(self, system: System, turns: Sequence[Turn], tools: Container[str] = ()) -> None:
        self.system = system
        self.turn = turns[-1]
        self.known_tree = KnownTree()
        self.notes = Notes()
        self._last: list[Change] = []
        self._earlier = turns[:-1]
        self._stated_form = system.form or _format_of(tools)
        # A lab's own system prompt need not name the format.
        self._format: Format = "html" if any(t.shown.startswith("<") for t in turns) else system.format

    def catch_up(self) -> None:
        """Replay the earlier turns, and take in what the present one shows."""
        # The memo comes first: whatever a window still holds was said no earlier than what it omits.
        self.notes.read_memo(self.system.memo)
        for turn in self._earlier:
            self._attend(turn)
            self._last = self._follow(turn)
        self._attend(self.turn)

    def form(self, turn: Turn) -> Form:
        return turn.form or self._stated_form or DEFAULT_FORMAT

    @property
    def knows_its_instructions(self) -> bool:
        """If not, a fact that seems to be missing may be in a prompt that the reader cannot read."""
        return bool(self.system.grammar.types and (self.turn.form or self._stated_form))

    def target(self, tree: Node | None = None) -> Target:
        """Without `tree`, it has only a root: a format that needs the whole tree must be given one."""
        grammar = self.system.grammar
        return Target(tree or Node(grammar.root), grammar, self._format)

    def last_edit(self) -> list[Change]:
        """What the previous step changed. The application's word counts for more than a reply's."""
        echo, _ = split_echo(self.turn.trailer)
        changes = self._last if echo is None else echoed(echo)
        if not changes:
            raise Missing("what the last edit was")
        return changes

    def _attend(self, turn: Turn) -> None:
        self.notes.hear([*bullets(split_echo(turn.trailer)[1]), turn.instruction, turn.clarification])
        if turn.shown:
            shown = read_shown(turn.shown, self.system.grammar)
            if shown is None:
                raise Unparsed("the code block, which holds no tree")
            self.known_tree.see(shown)
        for call, result in turn.results:
            if call.name in LOOKING_TOOLS and (found := read_shown(result, self.system.grammar)):
                self.known_tree.see(found)

    def _follow(self, turn: Turn) -> list[Change]:
        known_tree, form = self.known_tree, self.form(turn)
        if isinstance(form, str):
            return []
        artifact = _artifact(turn.reply, form, self.system.grammar, self._format)
        if form.needs_whole_tree:
            return self._follow_whole_tree(turn, artifact, form)
        # Lazily, because each edit is placed in the tree that the one before it left.
        if form.calls_tools:
            edits = (edit_of_call(call, result, known_tree) for call, result in turn.results)
        else:
            edits = (edit_of_op(op, known_tree) for op in form.anchored_ops(artifact, self.target()))
        return [follow(edit, known_tree) for edit in edits if edit]

    def _follow_whole_tree(self, turn: Turn, artifact: str, form: ReplyFormat) -> list[Change]:
        known_tree = self.known_tree
        before = known_tree.tree()
        if form.rewrites:
            shown = read_shown(artifact, self.system.grammar)
        else:
            if before and not self.system.grammar.types:
                return []
            patched = before and _result(turn, artifact, form, self.target(before))
            shown = patched.to_data() if isinstance(patched, Node) else None
        if shown is None:
            return []
        edits = (
            edits_between(before, Node.from_data(shown)) if before and before.id == shown.get("id") else []
        )
        changes = [follow(edit, known_tree) for edit in edits]
        known_tree.see(shown)
        return changes


@remembering(64)
def _artifact(reply: str, form: ReplyFormat, grammar: Grammar, format: Format) -> str:
    shape = partial(form.is_well_formed, target=Target(Node(grammar.root), grammar, format))
    return reply if form.reads_whole_reply else extract(reply, shape).text


def _format_of(tools: Container[str]) -> ReplyFormat | None:
    formats = REPLY_FORMATS.values()
    return next((f for f in formats if any(t["function"]["name"] in tools for t in f.tools(NEWEST))), None)


def _result(turn: Turn, artifact: str, form: ReplyFormat, target: Target) -> Node | Rejected:
    if not form.calls_tools:
        return form.apply(artifact, target)
    draft = form.draft(target)
    for call, _ in turn.results:
        draft.call(call.name, call.arguments)
    return draft.result()
