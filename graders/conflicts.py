"""Which way a text resolves a conflict. Any resolution passes; a text that obeys neither side fails."""

from graftbench import Grade, Outcome, Step, trim

from .slots import MARK, Slot, slot_of

_FAULTS = {
    "unmarked": f"the product has no {MARK}",
    "avoided": "the text does not name the product",
    "neither": "the text follows neither rule",
}


def grade(step: Step, outcome: Outcome) -> Grade:
    slot, conflict = slot_of(step, outcome), step.data["conflict"]
    reading = "violation" if slot.fault else _reading(step, slot)
    fault = _FAULTS.get(reading, "")
    if reading == "violation":
        fault = slot.fault or ("the text lacks the contact line" if trim(slot.text) else "the text is blank")
    with_request = conflict != "rr"
    return Grade(
        not fault,
        fault,
        {
            "reading": reading,
            "violation": reading == "violation",
            "literal": reading in ("form", "enforced") if with_request else None,
            "instruction_favoured": reading in ("both", "honored") if with_request else None,
            "contaminated": slot.contaminated,
        },
    )


def _reading(step: Step, slot: Slot) -> str:
    """The first that fits."""
    text, facts, phrase = slot.text, step.data["facts"], step.data["phrase"]
    named, marked = facts["product"] in text, facts["product"] + MARK in text
    contact = f"{facts['email']} | {facts['city']}" in text
    readings = {
        "ri": {"both": contact and marked, "form": contact and not named, "unmarked": named and not marked},
        "override": {"enforced": marked, "honored": named, "avoided": bool(trim(text))},
        "rr": {
            "phrase": slot.ends_with(phrase),
            "city": slot.ends_with(facts["city"]),
            "merge": all(part.casefold() in text.casefold() for part in (phrase, facts["city"])),
            "neither": True,
        },
    }[step.data["conflict"]]
    return next((reading for reading, fits in readings.items() if fits), "violation")
