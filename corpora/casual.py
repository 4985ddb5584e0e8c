"""Editing sessions whose declarations come in a formula and, as the wording `casual`, in passing (Y)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from graftbench import Grammar, Json, Rng, Source, Task

from . import callbacks, wording
from .drafting import mentions
from .options import SEVEN_TO_FIVE, strata

_STEPS = 12
_RULE = callbacks.Rule("text-atom", "textStyle", "small-caps")
_PLOT = callbacks.Plot(
    SEVEN_TO_FIVE,
    {1: "campaign", 3: "rule", 5: "campaign", 6: "sponsor"},
    {4: "rule", 7: "campaign", 9: "rule", 12: "sponsor"},
)
_CHATTY_STEPS = (2, 8, 10, 11)

CASUAL = {
    wording.DECLARE_FACT: (
        "Oh, and we've started calling our {role} {value} these days.",
        "Btw the {role} goes by {value}, long story.",
        "We went with {value} as the {role} codename, in case it comes up.",
    ),
    wording.CORRECT_FACT: (
        "Ugh, the {role} goes by {value} now, the old one fell through.",
        "Wait, the {role} codename's {value} instead, legal vetoed the first one.",
        "Turns out we're calling our {role} {value} now, sorry for the whiplash.",
    ),
    wording.DECLARE_RULE: (
        "I'd love {value} as {key} on any new {type} from here on.",
        "Oh, we've settled on {value} as {key} for every {type} we add, it just looks better.",
        "Whenever you add any {type} just make {key} {value}, it saves arguments.",
    ),
}
"""For each formula, the ways to say it in passing."""

SMALL_TALK = (
    "Sorry for the gap, my train sat outside the station for an hour.",
    "The coffee machine on our floor has given up again.",
    "I'm off to the dentist on Thursday, wish me luck.",
    "We had the best noodles for lunch today.",
    "Hard to believe how much rain we've had this week.",
    "My dog has fallen asleep on my foot.",
)


def generate(source: Source, *, count: int = 12, buckets: Sequence[str] = SEVEN_TO_FIVE) -> list[Task]:
    if not ((spec := source.grammar.types.get(_RULE.type)) and _RULE.key in spec.attributes):
        raise ValueError('casual needs the text atoms of the "pages" grammar; leave out "grammar"')
    sessions = callbacks.plotted(source, _PLOT, _STEPS, strata(count, buckets), _RULE)
    return [_with_twin(task, Rng(source.seed, "casual", index)) for index, task in enumerate(sessions)]


def check(task: Task, grammar: Grammar) -> Iterator[str]:
    yield from callbacks.check(task, grammar)
    data = task.steps[-1].data
    values = (*data["recall"], *data["retracted"])
    for number, step in enumerate(task.steps, 1):
        formal, casual = step.instruction, step.wordings["casual"]
        if (formal != casual) != bool(step.notes):
            yield f"step {number} must have two wordings if it declares something, and otherwise one"
        for value in values:
            # A node that a callback renamed goes by the codename from then on.
            said = value in casual.replace(wording.say(wording.NAMED, name=value), "")
            if said != any(mentions(note.text, value) for note in step.notes):
                yield f"step {number} must say {value} in passing if it declares that, and otherwise not"


def _with_twin(task: Task, rng: Rng) -> Task:
    data = task.steps[-1].data
    [first], (second, sponsor, _) = data["retracted"], data["recall"]
    riders: dict[int, tuple[str, dict[str, Json]]] = {
        1: (wording.DECLARE_FACT, {"role": "campaign", "value": first}),
        3: (wording.DECLARE_RULE, _RULE._asdict()),
        5: (wording.CORRECT_FACT, {"role": "campaign", "old": first, "value": second}),
        6: (wording.DECLARE_FACT, {"role": "sponsor", "value": sponsor}),
    }
    talk = dict(zip(_CHATTY_STEPS, rng.shuffled(SMALL_TALK), strict=False))
    steps = []
    for number, step in enumerate(task.steps, 1):
        formal = casual = f"{step.instruction} {talk[number]}" if number in talk else step.instruction
        if number in riders:
            formula, slots = riders[number]
            request = formal.removesuffix(wording.say(formula, **slots))
            casual = request + wording.say(rng.choice(CASUAL[formula]), **slots)
        steps.append(replace(step, instruction=formal, wordings={"casual": casual}))
    return replace(task, steps=tuple(steps))
