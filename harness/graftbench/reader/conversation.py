"""Everything that the messages establish by the time of the last request."""

from collections.abc import Sequence
from functools import partial

from graftbench.reader.changes import Change, echoed, edit_of_call, edit_of_op, follow, split_echo
from graftbench.reader.known_tree import KnownTree
from graftbench.reader.messages import Form, Turn
from graftbench.reader.notes import Notes
from graftbench.reader.shown import read_shown
from graftbench.reader.system import System, bullets
from graftbench.reader.unsolved import Missing, Unparsed
from graftbench.trees.diff import edits_between
from graftbench.trees.extraction import extract
from graftbench.trees.node import Node
from graftbench.trees.replies import DEFAULT_FORMAT, ReplyFormat, Target

LOOKING_TOOLS = ("expand_node", "find_nodes")


class Conversation:
    def __init__(self, system: System, turns: Sequence[Turn]) -> None:
        self.system = system
        self.turn = turns[-1]
        self.known_tree = KnownTree()
        self.notes = Notes()
        self._last: list[Change] = []
        self._earlier = turns[:-1]

    def catch_up(self) -> None:
        """Replay the earlier turns, and take in what the present one shows."""
        # The memo comes first: whatever a window still holds was said no earlier than what it omits.
        self.notes.hear(self.system.memo)
        for turn in self._earlier:
            self._attend(turn)
            self._last = self._follow(turn)
        self._attend(self.turn)

    def form(self, turn: Turn) -> Form:
        return turn.form or self.system.form or DEFAULT_FORMAT

    def target(self, tree: Node | None = None) -> Target:
        """Without `tree`, it has only a root: a format that needs the whole tree must be given one."""
        grammar = self.system.grammar
        return Target(tree or Node(grammar.root), grammar, self.system.format)

    def last_edit(self) -> list[Change]:
        """What the previous step changed. The application's word counts for more than a reply's."""
        echo, _ = split_echo(self.turn.trailer)
        changes = self._last if echo is None else echoed(echo)
        if not changes:
            raise Missing("what the last edit was")
        return changes

    def _attend(self, turn: Turn) -> None:
        self.notes.hear([*bullets(split_echo(turn.trailer)[1]), turn.instruction])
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
        artifact = extract(turn.reply, partial(form.is_well_formed, target=self.target())).text
        if form.needs_whole_tree:
            return self._follow_whole_tree(artifact, form)
        # Lazily, because each edit is placed in the tree that the one before it left.
        if form.calls_tools:
            edits = (edit_of_call(call, result, known_tree) for call, result in turn.results)
        else:
            edits = (edit_of_op(op, known_tree) for op in form.anchored_ops(artifact, self.target()))
        return [follow(edit, known_tree) for edit in edits if edit]

    def _follow_whole_tree(self, artifact: str, form: ReplyFormat) -> list[Change]:
        known_tree = self.known_tree
        before = known_tree.tree()
        if form.rewrites:
            shown = read_shown(artifact, self.system.grammar)
        else:
            patched = before and form.apply(artifact, self.target(before))
            shown = patched.to_data() if isinstance(patched, Node) else None
        if shown is None:
            return []
        edits = (
            edits_between(before, Node.from_data(shown)) if before and before.id == shown.get("id") else []
        )
        changes = [follow(edit, known_tree) for edit in edits]
        known_tree.see(shown)
        return changes
