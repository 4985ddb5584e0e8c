"""The rows of a study, indexed once by condition and model, and the groups that a measure makes of them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

from graftbench.analysis.model import Group, Row
from graftbench.analysis.scoring import AS_SHOWN, Scoring, alternatives, as_reported
from graftbench.core.slices import Slice, matches
from graftbench.gateway.names import same_model
from graftbench.study.briefs.claims import Measure
from graftbench.study.briefs.metrics import RUNNING_TAGS, UNGRADED
from graftbench.study.briefs.schema import Brief, Condition, variant_tags
from graftbench.study.briefs.sides import admits, first_sides, labels_of, other_side, partners

_LEADING_NUMBER = re.compile("[0-9]{1,9}")


class Column(NamedTuple):
    """A condition on one model."""

    condition: Condition
    model: str

    @property
    def labels(self) -> dict[str, str]:
        return {**labels_of(self.condition), "model": self.model}

    @property
    def editor(self) -> str:
        """The model that is called."""
        return self.condition.arm.model or self.model


class Strand(NamedTuple):
    """A column's rows within a slice, and the column that they are set against."""

    column: Column
    rows: list[int]
    other: Column | None


@dataclass(frozen=True, slots=True)
class Selection:
    group: Group
    strands: tuple[Strand, ...]

    @property
    def rows(self) -> list[int]:
        return [row for strand in self.strands for row in strand.rows]


class Grid:
    def __init__(
        self, brief: Brief, rows: Sequence[Row], judgements: Sequence[Row] = (), scoring: Scoring = AS_SHOWN
    ) -> None:
        self.brief, self.judgements, self.scoring = brief, judgements, scoring
        self.rows = rows if scoring.edition_1 else as_reported(rows)
        self.conditions = brief.conditions()
        self.models = tuple(dict.fromkeys(row["model"] for row in rows))
        self._columns: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for index, row in enumerate(rows):
            self._columns[row["section"], row["arm"], row["variant"], row["model"]].append(index)
        self._cells_with = {
            fact: {cell_of(row) for row in rows if row.get(fact)} for fact in ("rerolled", "unchecked")
        }

    def scorings(self) -> list[Scoring]:
        """Its own, then the others under which a verdict must hold."""
        blocked = any(row["outcome"] == "blocked" for row in self.rows)
        rerolled = bool(self._cells_with["rerolled"]) or any("rerolled" in row for row in self.judgements)
        return [
            self.scoring,
            *([] if self.scoring.edition_1 else alternatives(blocked=blocked, rerolled=rerolled)),
        ]

    def under(self, scoring: Scoring) -> "Grid":
        other = copy(self)
        other.scoring = scoring
        return other

    @property
    def has_unchecked(self) -> bool:
        return bool(self._cells_with["unchecked"]) and not self.scoring.edition_1

    def has(self, fact: str, row: Row, *, whole_task: bool = False) -> bool:
        """Whether a step is `rerolled` or `unchecked`; with `whole_task`, whether any of its task's is."""
        cells = self._cells_with[fact]
        return bool(cells) and (cell_of(row) in cells if whole_task else bool(row.get(fact)))

    def rows_of(self, column: Column) -> Sequence[int]:
        condition = column.condition
        return self._columns.get((condition.section, condition.label, condition.variant, column.model), ())

    def select(self, column: Column, where: Slice) -> list[int]:
        labels = column.labels
        found = list(self.rows_of(column)) if admits(where, labels) else []
        for key in where.keys() - labels.keys():
            takes = _taker(key, where[key])
            found = [index for index in found if takes(self.rows[index])]
        return found

    def selections(self, measure: Measure) -> list[Selection]:
        """One for each arm, value of `by`, and section, variant and model that is not pooled."""
        against = other_side(self.brief, measure)
        apart: dict[tuple[str | None, ...], list[Strand]] = defaultdict(list)
        for model, condition in product(self._models_of(measure), first_sides(self.conditions, measure)):
            column = Column(condition, model)
            others = partners(self.conditions, condition, against) if against else []
            if admits(measure.where, column.labels) and (others or not against):
                other = Column(others[0], self._other_model(model, against)) if against else None
                if against and other == column and against.keys() <= column.labels.keys():
                    continue  # The model that the others are set against.
                kept = tuple(v for key, v in column.labels.items() if key not in measure.pool)
                apart[kept].append(Strand(column, self.select(column, measure.where), other))
        return [
            selection
            for strands in apart.values()
            for selection in self._split(
                self.group_of([s.column for s in strands], measure), strands, measure
            )
        ]

    def group_of(self, columns: Sequence[Column], measure: Measure) -> Group:
        condition, model = columns[0]
        own = labels_of(condition)
        siblings = [labels_of(c) for c in self.conditions if c.label == condition.label]
        telling = [
            own[key] if key == "section" or not own[key].isdecimal() else f"{key}={own[key]}"
            for key in ("section", *variant_tags(condition.variant))
            if key not in measure.pool and any(s.get(key, own[key]) != own[key] for s in siblings)
        ]
        ablation = any(column.condition.arm.carry.drop_tool_calls for column in columns)
        terms = variant_tags(condition.variant).items()
        return Group(
            arm=condition.label,
            label=" ".join([condition.label, *telling, *(["(ablation)"] if ablation else [])]),
            section=None if "section" in measure.pool else condition.section,
            variant=";".join(f"{key}={value}" for key, value in terms if key not in measure.pool),
            model=None if "model" in measure.pool else model,
            ablation=ablation,
        )

    def repeats(self, rows: Iterable[int]) -> float:
        """How many times, on average, the steps of these rows were run."""
        steps = [_across_repeats(self.rows[index]) for index in rows]
        return len(steps) / len(set(steps)) if steps else 1.0

    def is_last(self, row: Row) -> bool:
        return bool(row["step"] == self._lengths[row["section"], row["arm"], row["variant"], row["task"]])

    @cached_property
    def grader_metrics(self) -> dict[str, "GraderMetric"]:
        found: dict[str, GraderMetric] = defaultdict(lambda: GraderMetric(set(), set(), set()))
        for row in self.rows:
            last = self.is_last(row)
            for name, value in row["metrics"].items():
                metric = found[name]
                metric.sections.add(row["section"])
                if not last:
                    metric.stepwise.add(row["section"])
                if value is not None:
                    metric.types.add(type(value))
        return dict(found)

    @cached_property
    def _lengths(self) -> dict[tuple[str, ...], int]:
        lengths: dict[tuple[str, ...], int] = {}
        for row in self.rows:
            key = row["section"], row["arm"], row["variant"], row["task"]
            lengths[key] = max(row["step"], lengths.get(key, 0))
        return lengths

    def _models_of(self, measure: Measure) -> list[str]:
        exempt = [m for m in self.brief.models if m not in measure.for_models] if measure.for_models else []
        return [model for model in self.models if not any(same_model(model, other) for other in exempt)]

    @staticmethod
    def _other_model(model: str, against: Slice) -> str:
        return against.get("model", (model,))[0]

    def _split(self, group: Group, strands: list[Strand], measure: Measure) -> Iterator[Selection]:
        parts: dict[tuple[str | None, ...], dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for number, strand in enumerate(strands if measure.by else ()):
            labels = strand.column.labels
            for index in strand.rows:
                values = tuple(labels.get(key) or _tag(self.rows[index], key) for key in measure.by)
                if None not in values:
                    parts[values][number].append(index)
        empty = tuple(strand._replace(rows=[]) for strand in strands)
        if not parts:
            yield Selection(group, empty if measure.by else tuple(strands))
        if RUNNING_TAGS.keys() & set(measure.by) - {"outcome"}:
            # An unfinished step has no such tag yet, and might have fallen in any part.
            for number, strand in enumerate(strands):
                unfinished = [i for i in strand.rows if self.rows[i]["outcome"] in UNGRADED]
                for part in parts.values():
                    part[number] += unfinished
        for values in _in_order(list(parts)):
            chosen = tuple(strands[number]._replace(rows=rows) for number, rows in parts[values].items())
            yield Selection(replace(group, by=dict(zip(measure.by, map(str, values), strict=True))), chosen)
        # A value that the measure names and a pilot did not reach is an empty part, not one part fewer.
        for place, key in enumerate(measure.by if parts else ()):
            for wanted in () if key in strands[0].column.labels else measure.where.get(key, ()):
                if not any(matches({key: (wanted,)}, {key: str(values[place])}) for values in parts):
                    yield Selection(replace(group, by={key: wanted}), empty)


class GraderMetric(NamedTuple):
    """What the rows show of a metric that a grader gives."""

    types: set[type]
    sections: set[str]
    stepwise: set[str]
    """The sections where it is on other steps than a task's last."""


def cell_of(row: Row) -> tuple[object, ...]:
    return row["section"], row["task"], row["arm"], row["variant"], row["model"], row["repeat"]


def step_of(row: Row) -> tuple[object, ...]:
    return *cell_of(row), row["step"]


def _across_repeats(row: Row) -> tuple[object, ...]:
    return row["section"], row["variant"], row["model"], row["task"], row["step"]


def _tag(row: Row, key: str) -> str | None:
    value = row[key] if key in ("step", "outcome") else row["tags"].get(key)
    return None if value is None else str(value)


def _taker(key: str, values: tuple[str, ...]) -> Callable[[Row], bool]:
    @cache
    def has(tag: str | None) -> bool:
        return tag is not None and matches({key: values}, {key: tag})

    if key in RUNNING_TAGS:
        # An unfinished step might have fallen in the slice, so it counts as missing from it.
        return lambda row: row["outcome"] in UNGRADED or has(_tag(row, key))
    return lambda row: has(_tag(row, key))


def _in_order(keys: list[tuple[str | None, ...]]) -> list[tuple[str | None, ...]]:
    """Values that start with a number go by it; others keep the corpus's order."""
    first_seen = [list(dict.fromkeys(values)) for values in zip(*keys, strict=True)]

    def rank(value: str | None, seen: list[str | None]) -> tuple[int, int]:
        number = _LEADING_NUMBER.match(value or "")
        return (0, int(number[0])) if number else (1, seen.index(value))

    return sorted(keys, key=lambda values: list(map(rank, values, first_seen)))
