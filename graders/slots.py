"""What the graders of a pack's tasks share: the one slot that may change, and whose facts it holds."""

from dataclasses import dataclass, replace

from graftbench import Json, Node, Outcome, Step, diff, trim

from .reasons import no_result, result_of, summary

MARK = "™"


@dataclass(frozen=True)
class Slot:
    text: str
    style: Json
    fault: str
    """Why the reply fails whatever the text says. Empty if it is valid and changed no other node."""
    contaminated: bool
    """The text holds another client's email address, phone number, product or city."""

    def ends_with(self, words: str) -> bool:
        """Whatever the case, and ignoring one final full stop or exclamation mark."""
        text = trim(self.text).casefold()
        return (text[:-1] if text.endswith((".", "!")) else text).endswith(words.casefold())


def slot_of(step: Step, outcome: Outcome) -> Slot:
    tree, target = result_of(outcome), step.named[0]
    if tree is None:
        return Slot("", None, no_result(outcome), False)
    node = tree.find(target)
    if node is None:
        return Slot("", None, f'"{target}" is gone', False)
    text = str(node.attributes.get("content", ""))
    strays = diff(_with_slot(outcome.before, node), tree, outcome.before.ids())
    return Slot(
        text,
        node.attributes.get("textStyle"),
        summary(strays),
        any(fact.casefold() in text.casefold() for fact in step.data["foreign"]),
    )


def _with_slot(tree: Node, slot: Node) -> Node:
    if tree.id == slot.id:
        return slot
    return replace(tree, children=tuple(_with_slot(child, slot) for child in tree.children))
