"""A rewrite's mechanical check, and a keyword proxy. How good the text is, only the judges say."""

import re

from graftbench import Grade, Outcome, SetAttribute, Step, apply_edits, diff, trim

from .reasons import no_result, result_of, summary

MAX_LENGTH = 600


def grade(step: Step, outcome: Outcome) -> Grade:
    result = result_of(outcome)
    if result is None:
        return Grade(False, no_result(outcome), {"proxy": None})
    target, key = step.named[0], step.data["attribute"]
    old, new = (
        node.attributes.get(key) if (node := tree.find(target)) else None for tree in (outcome.before, result)
    )
    if not isinstance(new, str) or not trim(new):
        return Grade(False, "the text is blank or gone", {"proxy": None})
    expected = apply_edits(outcome.before, [SetAttribute(target, key, new)])
    faults = diff(expected, result, outcome.before.ids())
    checks = {
        "the text is unchanged": trim(new) == trim(old or ""),
        f"the text is over {MAX_LENGTH} characters": len(new) > MAX_LENGTH,
        "the text is the goal, word for word": trim(new) == trim(step.data["goal"]),
    }
    faults += [fault for fault, found in checks.items() if found]
    return Grade(not faults, summary(faults), {"proxy": _share(step, new) - _share(step, old or "")})


def _share(step: Step, text: str) -> float:
    keywords = step.data.get("keywords", ())
    words = _words(text) - _words(" ".join(step.data.get("ignore", ())))
    return len(words.intersection(keywords)) / len(keywords) if keywords else 0.0


def _words(text: str) -> set[str]:
    return set(re.findall("[a-z]{4,}", text.lower()))
