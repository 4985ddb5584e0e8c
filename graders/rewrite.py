"""The mechanical check of a judged rewrite, and a keyword proxy for its quality. Judges decide the rest.

The step's focus is the node; its `data` gives the `attribute`, the `goal`, the `keywords` and words to `ignore`.
"""

import re

from graftbench import Grade, Node, Outcome, SetAttribute, Step, apply_edits, diff, trim

from .standard import no_result, result_of, summary

MAX_CHARACTERS = 600

_WORD = re.compile("[a-z]{4,}")


def grade(step: Step, outcome: Outcome) -> Grade:
    tree = result_of(outcome)
    if tree is None:
        return Grade(False, no_result(outcome), {"proxy": None})
    original, text = _text(step, outcome.before), _text(step, tree)
    expected = apply_edits(outcome.before, [SetAttribute(step.named[0], step.data["attribute"], text)])
    faults = {
        "the text is blank or gone": not trim(text),
        "the text was not rewritten": trim(text) == trim(original),
        f"the text is longer than {MAX_CHARACTERS} characters": len(text) > MAX_CHARACTERS,
        "the text is a copy of the goal": trim(text) == trim(step.data["goal"]),
    }
    reason = next((fault for fault, found in faults.items() if found), "")
    if reason := reason or summary(diff(expected, tree, outcome.before.ids())):
        return Grade(False, reason, {"proxy": None})
    return Grade(True, metrics={"proxy": _proxy(step, original, text)})


def _text(step: Step, tree: Node) -> str:
    node = tree.find(step.named[0])
    text = node and node.attributes.get(step.data["attribute"])
    return text if isinstance(text, str) else ""


def _proxy(step: Step, original: str, text: str) -> float | None:
    """The share of the keywords in the text, less the share in the original."""
    keywords, ignore = {word.lower() for word in step.data.get("keywords", ())}, step.data.get("ignore", "")
    counted = keywords - _words(ignore if isinstance(ignore, str) else " ".join(ignore))
    gained = len(counted & _words(text)) - len(counted & _words(original))
    return gained / len(keywords) if keywords else None


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))
