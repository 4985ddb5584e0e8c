"""From rows to observations: a metric's value on a step or a task, alone or paired with the other side's."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

from graftbench.analysis.grid import Grid, Selection, Strand, cell_of
from graftbench.analysis.model import Group, Pair, Row, State, Unit
from graftbench.core.errors import suggest
from graftbench.core.slices import label
from graftbench.study.briefs.claims import JUDGED, Measure
from graftbench.study.briefs.metrics import BUILT_IN, NUMBERS, UNGRADED, alternatives, is_number
from graftbench.study.briefs.sides import other_side

Reading: TypeAlias = tuple[State, bool | float | None] | None
"""None where the metric does not apply to the step."""

Chunk: TypeAlias = tuple[int, ...]
"""The rows of one unit."""

_VALUES_SHOWN = 10
_MISSING: Reading = ("missing", None)
_SENT = ("input_tokens", "cached_tokens", "editor_input_tokens")
"""A call that is re-rolled sends the same request again, so these are not in doubt."""
_UNSCORED: dict[str, Reading] = {"blocked": ("blocked", None), **dict.fromkeys(UNGRADED, _MISSING)}


class Pairing(NamedTuple):
    pairs: list[Pair]
    unpaired: int
    """Units of the first side with no partner."""
    flips: int = 0
    """Of a judge's ties, those between two different texts: it picked the same position in both orders."""


class Sampler:
    """Reads one measure off the grid."""

    def __init__(self, grid: Grid, measure: Measure) -> None:
        self.grid, self.measure = grid, measure
        self.against = other_side(grid.brief, measure) or {}
        self._name, self._equals, wanted = measure.metric.partition("=")
        self._wanted = {wanted, *alternatives(wanted)}
        self._among = Sampler(grid, Measure(metric=measure.among)) if measure.among else None
        self._built_in = self._name in BUILT_IN
        self._graded = None if self._built_in else grid.grader_metrics.get(self._name)

    @property
    def kind(self) -> Literal["yes-or-no", "number"]:
        numeric = self._name in NUMBERS or bool(self._graded and self._graded.types & {int, float})
        return "number" if numeric and not self._equals else "yes-or-no"

    @property
    def problem(self) -> str:
        """Why the metric cannot be read at all, if it cannot."""
        name, among = self._name, self._among
        if among and (among.problem or among.kind == "number"):
            return (
                among.problem or f'"{among.measure.metric}" is a number, and among needs a yes-or-no metric'
            )
        if self._built_in:
            return ""
        if self._graded is None:
            known = self.grid.grader_metrics
            hint = f" ({suggest(name, known).rstrip('.')})" if known else ""
            return f'no step has the metric "{name}"{hint}'
        if str in self._graded.types and not self._equals:
            return f'the metric "{name}" is text, so it needs a value to count, as in "{name}=VALUE"'
        types = self._graded.types
        if self._equals and types and str not in types:
            for wanted in alternatives(self.measure.metric.partition("=")[2]):
                if not (wanted in ("true", "false") if types == {bool} else is_number(wanted)):
                    return f'the metric "{name}" is never "{wanted}"'
        return ""

    @property
    def doubt(self) -> str:
        """A grader's text that no step had may be misspelt, and would then meet any upper bound."""
        if not (self._equals and self._graded and str in self._graded.types):
            return ""
        found = {label(value) for row in self.grid.rows if (value := row["metrics"].get(self._name))}
        if self._wanted & found:
            return ""
        return (
            f'No step has "{self.measure.metric}"; check its spelling against the grader. '
            f"The values found are {', '.join(sorted(found)[:_VALUES_SHOWN])}."
        )

    def units(self, rows: Iterable[int]) -> list[Unit]:
        return [unit for chunk in self._chunks(rows) if (unit := self._unit(chunk))]

    def pairs(self, selection: Selection) -> Pairing:
        pairs, unpaired = [], 0
        for first, second in self.matched(selection):
            if not second:
                unpaired += 1
            elif (one := self._unit(first)) and (other := self._unit(second)):
                pairs.append(Pair(one, other))
        return Pairing(pairs, unpaired)

    def sides(self, selection: Selection) -> tuple[list[Unit], list[Unit]]:
        """Both sides' units: of the same steps if the sides differ only in their condition."""
        if all(map(self._same_steps, selection.strands)):
            pairs = self.pairs(selection).pairs
            return [pair.first for pair in pairs], [pair.second for pair in pairs]
        others = (row for strand in selection.strands for row in self._other_rows(strand, selection))
        return self.units(selection.rows), self.units(others)

    def matched(self, selection: Selection) -> Iterator[tuple[Chunk, Chunk]]:
        """The rows of each unit of the first side, and its partner's, if it has one."""
        for strand in selection.strands:
            if self._same_steps(strand):
                yield from self._by_step(strand)
            else:
                yield from self._in_order(strand, selection)

    def other_group(self, selection: Selection) -> Group | None:
        """The other side. Its `by` holds the part of the tasks that it is, if it is one."""
        others = [strand.other for strand in selection.strands if strand.other]
        if not others:
            return None
        part = {key: "|".join(values) for key, values in self.against.items() if key not in others[0].labels}
        return replace(self.grid.group_of(others, self.measure), by=part)

    def in_doubt(self, row: Row) -> bool:
        """Whether this scoring takes the step for missing, although it was finished."""
        if self.grid.scoring.rerolled_as_missing and self._name not in _SENT and self._has("rerolled", row):
            return True
        return self.grid.has_unchecked and self._has("unchecked", row)

    def unchecked(self, selection: Selection) -> int:
        """How many steps of either side have no value because the reader could not parse some wording."""
        if not self.grid.has_unchecked:
            return 0
        others = (row for strand in selection.strands for row in self._other_rows(strand, selection))
        partners = (row for _, second in self.matched(selection) for row in second)
        return sum(self._has("unchecked", self.grid.rows[i]) for i in {*selection.rows, *others, *partners})

    def _same_steps(self, strand: Strand) -> bool:
        """Whether a step's number means the same on both sides. Skipping steps renumbers the rest."""
        own, other = strand.column, strand.other or strand.column
        return self.against.keys() <= own.labels.keys() and own.condition.arm.skip == other.condition.arm.skip

    def _by_step(self, strand: Strand) -> Iterator[tuple[Chunk, Chunk]]:
        rows = self.grid.rows
        others = {_place(rows[i]): i for i in (self.grid.rows_of(strand.other) if strand.other else ())}
        for chunk in self._chunks(strand.rows):
            places = [_place(rows[index]) for index in chunk]
            yield chunk, tuple(others[p] for p in places) if all(p in others for p in places) else ()

    def _in_order(self, strand: Strand, selection: Selection) -> Iterator[tuple[Chunk, Chunk]]:
        """Parts of a task, and arms that skip, number their steps differently, so the kth meets the kth."""
        others = self._by_task(self._other_rows(strand, selection))
        for task, own in self._by_task(strand.rows).items():
            firsts, seconds = list(self._chunks(own)), list(self._chunks(others.get(task, ())))
            yield from zip(
                firsts, seconds if len(firsts) == len(seconds) else [()] * len(firsts), strict=True
            )

    def _other_rows(self, strand: Strand, selection: Selection) -> list[int]:
        if strand.other is None:
            return []
        by = {key: (value,) for key, value in selection.group.by.items()}
        settled = strand.column.labels.keys() | strand.other.labels.keys()
        where = self.measure.where | by | self.against
        return self.grid.select(strand.other, {k: v for k, v in where.items() if k not in settled})

    def _by_task(self, rows: Iterable[int]) -> dict[tuple[object, ...], list[int]]:
        tasks: dict[tuple[object, ...], list[int]] = defaultdict(list)
        for index in rows:
            tasks[self.grid.rows[index]["task"], self.grid.rows[index]["repeat"]].append(index)
        return tasks

    def _chunks(self, rows: Iterable[int]) -> Iterable[Chunk]:
        if self.measure.per == "step" or self._name == JUDGED:
            return ((index,) for index in rows)
        cells: dict[tuple[object, ...], list[int]] = defaultdict(list)
        for index in rows:
            cells[cell_of(self.grid.rows[index])].append(index)
        return map(tuple, cells.values())

    def _unit(self, chunk: Chunk) -> Unit | None:
        rows = self.grid.rows
        first = rows[chunk[0]]
        document = self.measure.cluster_by == "document" and first["tags"].get("document")
        task = f"document {document}" if document else first["task"]
        readings = [reading for index in chunk if (reading := self._read(rows[index]))]
        if not readings:
            return None
        if self.measure.per == "step":
            return Unit(task, *readings[0], chunk)
        if _MISSING in readings:
            return Unit(task, "missing", None, chunk)
        values: Sequence[float] = [value or 0 for _, value in readings]
        holds = any if self.measure.at == "any-step" else all
        return Unit(task, "done", sum(values) if self.kind == "number" else holds(values), chunk)

    def _has(self, fact: str, row: Row) -> bool:
        whole_task = self._graded is not None and row["section"] not in self._graded.stepwise
        return self.grid.has(fact, row, whole_task=whole_task)

    def _read(self, row: Row) -> Reading:
        reading = self._read_built_in(row) if self._built_in else self._read_graded(row)
        if self._among:
            # A step that has no grade yet might have been among them.
            state, holds = self._among._read(row) or ("done", False)
            reading = (reading if holds else None) if state == "done" else (state, None)
        if reading is None:
            return None
        if self.in_doubt(row):
            return _MISSING
        # To score a blocked step as costing nothing would only flatter its arm.
        if self.grid.scoring.blocked_as_failed and reading[0] == "blocked" and self._name not in NUMBERS:
            return "done", False
        return reading

    def _read_built_in(self, row: Row) -> Reading:
        name, outcome = self._name, row["outcome"]
        if name == "outcome" and outcome in self._wanted:
            return "done", True
        if outcome in _UNSCORED:
            return _UNSCORED[outcome]
        if name == "pass_at_1":
            return "done", bool(row["success"]) and row["first_reply"] in ("valid", None)
        if name == "dropped_tool_calls" and name not in row:  # Only an agent's history is audited by count.
            return None
        value = row["first_reply" if name == "first_pass_valid" else name]
        if value is None:
            return _MISSING if name in NUMBERS else None
        if name == "first_pass_valid":
            return "done", value == "valid"
        return "done", label(value) in self._wanted if self._equals else value

    def _read_graded(self, row: Row) -> Reading:
        metric, section = self._graded, row["section"]
        if metric is None:
            return None
        if section not in metric.sections:  # It may only be that nothing there has been graded yet.
            return _MISSING if row["outcome"] in UNGRADED else None
        if section not in metric.stepwise and not self.grid.is_last(row):
            return None
        value = row["metrics"].get(self._name)
        if value is not None:
            return "done", label(value) in self._wanted if self._equals else value
        return _UNSCORED.get(row["outcome"], ("done", False) if self._equals else None)


def _place(row: Row) -> tuple[object, ...]:
    return row["task"], row["repeat"], row["step"]
