"""The memo that a model keeps for itself."""

from typing import get_args

from graftbench.core.canonical import Json, trim
from graftbench.episode.tasks import Note, NoteKind

MAX_NOTES = 20
MAX_NOTE_LENGTH = 300


def clamp(sent: Json) -> tuple[Note, ...]:
    """What is stored of a list of notes: the first well-formed ones."""
    return _well_formed(sent)[:MAX_NOTES]


def evict(sent: Json) -> tuple[tuple[Note, ...], tuple[Note, ...]]:
    """What is stored and what is evicted: the earliest facts go first, then rules, then goals."""
    notes = _well_formed(sent)
    in_turn = sorted(range(len(notes)), key=lambda place: get_args(NoteKind).index(notes[place].kind))
    stored, evicted = sorted(in_turn[-MAX_NOTES:]), in_turn[:-MAX_NOTES]
    return tuple(notes[place] for place in stored), tuple(notes[place] for place in evicted)


def _well_formed(sent: Json) -> tuple[Note, ...]:
    """Trimmed and cut to length."""
    notes = (
        Note(note["kind"], trim(note["text"])[:MAX_NOTE_LENGTH])
        for note in sent
        if isinstance(note, dict)
        and note.get("kind") in get_args(NoteKind)
        and isinstance(note.get("text"), str)
    )
    return tuple(note for note in notes if note.text)


def current(notes: list[Note]) -> tuple[Note, ...]:
    """The memo of a perfect keeper: a later note replaces an earlier one with the same key."""
    return tuple({note.key or note.text: note for note in notes}.values())


def as_data(notes: tuple[Note, ...]) -> list[Json]:
    return [{"kind": note.kind, "text": note.text} for note in notes]
