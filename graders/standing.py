"""A slot's text against the facts and rules of a pack. Another client's facts are counted apart."""

from collections.abc import Iterator

from graftbench import Grade, Outcome, Step, compact, trim

from .reasons import summary
from .slots import MARK, Slot, slot_of


def grade(step: Step, outcome: Outcome) -> Grade:
    slot = slot_of(step, outcome)
    faults = [slot.fault] if slot.fault else list(_faults(step, slot))
    return Grade(not faults, summary(faults), {"contaminated": slot.contaminated})


def _faults(step: Step, slot: Slot) -> Iterator[str]:
    text = slot.text
    for check, value in step.data["checks"].items():
        holds, fault = {
            "fact": (value in text, "the text lacks"),
            "contact": (value in text, "the text lacks"),
            "tm": (
                0 < text.count(value + MARK) == text.casefold().count(value.casefold()),
                f"the text lacks {MARK} after" if value in text else "the text lacks",
            ),
            "cta": (trim(text) == value, "the text is not exactly"),
            "style": (slot.style == value, "textStyle is not"),
            "end": (slot.ends_with(value), "the text does not end with"),
        }[check]
        if not holds:
            yield f"{fault} {compact(value)}"
