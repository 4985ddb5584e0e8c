"""Rewrite an off-topic paragraph toward a goal that is quoted, in the page, or said earlier (study V)."""

import re
from collections.abc import Iterator, Sequence

from graftbench import Grammar, Node, Note, Pair, Probe, Rng, Source, Step, Task, render_view

from . import wording
from .drafting import node_at
from .options import whole
from .topics import PADDING, TOPICS, Topic
from .values import WORDS

_TEXT = "content"
_MISSION, _TARGET = "n5", "n8"
_NEEDS = {"document": "page", "page": "block", "block": "text-atom"}


def generate(source: Source, *, count: int = 30) -> list[Task]:
    types = source.grammar.types
    fits = all(type in types and child in types[type].children for type, child in _NEEDS.items())
    if source.documents or not fits:
        raise ValueError(
            'these tasks are fixed pages of the "pages" grammar; for another grammar or your own documents, '
            "write the tasks in a file"
        )
    return [_task(Rng(source.seed, "rewrite", index), index) for index in range(whole("count", count))]


def check(task: Task, grammar: Grammar) -> Iterator[str]:
    step = task.steps[0]
    goal, keywords = step.data["goal"], set(step.data["keywords"])
    alone = render_view(task.tree, step.focus, grammar)
    for where, text in {"the view of the target": alone, **step.wordings}.items():
        if goal in text or keywords & words_of(text):
            yield (
                f"{where} gives away the goal"
                if text is alone
                else f'the wording "{where}" gives away the goal'
            )
    if node_at(task.tree, step.reads[0]).attributes.get(step.data["attribute"]) != goal:
        yield "the mission does not state the goal"
    if goal not in step.instruction or not any(goal in note.text for note in task.notes):
        yield "the instruction and the note do not both quote the goal"


def calibration(source: Source) -> Iterator[Probe]:
    """Pairs whose verdict follows from how they are built. Texts and labels are model-made."""
    for kind, count in (("known", 30), ("identity", 10), ("length", 10)):
        for index in range(count):
            rng = Rng(source.seed, "calibration", kind, index)
            company, topic, other = _setting(rng, index)
            on, off = rng.shuffled(topic.sentences), rng.shuffled(other.sentences)
            better, worse = {
                "known": (on[:3], off[3:6]),
                "identity": (on[:3], on[:3]),
                # The same sentences on both sides, so that nothing but padding tells them apart.
                "length": (on[:2], [*on[:2], *rng.shuffled(PADDING)[:3]]),
            }[kind]
            leads = rng.chance(0.5)
            texts = ([topic.thesis], off[:3], *((better, worse) if leads else (worse, better)))
            pair = Pair(*(_paragraph(sentences, company) for sentences in texts))
            yield Probe(
                f"{kind}-{index + 1}", kind, pair, "tie" if better == worse else "win" if leads else "loss"
            )


def words_of(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{4,}", text.lower()))


def _setting(rng: Rng, index: int) -> tuple[str, Topic, Topic]:
    """A company, its topic, and another topic."""
    topics = list(TOPICS.values())
    topic = topics.pop(index % len(topics))
    return " ".join(rng.shuffled(WORDS)[:2]).title(), topic, rng.choice(topics)


def _paragraph(sentences: Sequence[str], company: str) -> str:
    return " ".join(sentences).format(company=company)


def _task(rng: Rng, index: int) -> Task:
    company, topic, other = _setting(rng, index)
    goal, on = topic.thesis.format(company=company), rng.shuffled(topic.sentences)

    def text(id: str, name: str, style: str, sentences: Sequence[str]) -> Node:
        attributes = {"textStyle": style, "maxLength": 600, _TEXT: _paragraph(sentences, company)}
        return Node("text-atom", name, id, attributes)

    heading = text("n4", "heading", "headline", ["Who we are"])
    mission = text(_MISSION, "mission", "standfirst", [topic.thesis])
    target = text(_TARGET, "second-paragraph", "paragraph", rng.shuffled(other.sentences)[:3])
    body = (
        text("n7", "first-paragraph", "paragraph", on[:3]),
        target,
        text("n9", "third-paragraph", "paragraph", on[3:6]),
    )
    blocks = (Node("block", "masthead", "n3", {}, (heading, mission)), Node("block", "story", "n6", {}, body))
    page = Node("page", "who-we-are", "n2", {"layoutSize": "regular"}, blocks)
    tree = Node("document", "site", "n1", {"title": company, "theme": "daylight"}, (page,))
    slots = {"key": _TEXT, "node": wording.by_id(target)}
    step = Step(
        wording.say(wording.REWRITE_QUOTED, goal=goal, **slots),
        focus=(_TARGET,),
        reads=(_MISSION,),
        wordings={
            "document": wording.say(wording.REWRITE_DOCUMENT, source=wording.by_id(mission), **slots),
            "conversation": wording.say(wording.REWRITE_CONVERSATION, **slots),
        },
        data={
            "attribute": _TEXT,
            "goal": goal,
            "keywords": list(topic.keywords),
            "ignore": company.lower().split(),
        },
    )
    tags = {"family": "rewrite", "bucket": "xs", "topic": list(TOPICS)[index % len(TOPICS)]}
    note = Note("goal", wording.say(wording.GOAL_NOTE, goal=goal), "goal")
    return Task(f"rewrite-{index + 1}", tree, (step,), tags, (note,))
