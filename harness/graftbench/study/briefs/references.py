"""Whether everything that the analysis plan names exists, so that a typo is caught before any call."""

import difflib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from graftbench.core.errors import suggest
from graftbench.core.slices import describe, matches
from graftbench.episode.tasks import Task
from graftbench.study.briefs.claims import (
    BOUND_CLAIMS,
    JUDGED,
    ONE_ARM_CLAIMS,
    Claim,
    Measure,
    Table,
    share_of,
)
from graftbench.study.briefs.metrics import (
    BUILT_IN,
    CATEGORIES,
    NUMBERS,
    RUNNING_TAGS,
    alternatives,
    is_number,
    meant,
)
from graftbench.study.briefs.schema import Brief, variant_tags
from graftbench.study.briefs.sides import first_sides, labels_of, other_side, partners
from graftbench.study.files.document import Place


class Problem(NamedTuple):
    sentence: str
    words: tuple[str, ...] = ()
    """The keys or values at fault, for `Document.find`."""
    place: Place = ()
    """The table or claim that holds them."""


def plan_problems(
    brief: Brief, tasks: Mapping[str, Sequence[Task]] | None = None, graders: str = ""
) -> Iterator[Problem]:
    """Without `tasks` (by section), tags are taken on trust.

    `graders` is their source, which the names and values of their metrics are checked against.
    """
    checker = _Checker(brief, tasks, graders)
    for name in brief.gates.keys() & brief.hypotheses.keys():
        yield Problem(f'"{name}" names both a gate and a hypothesis; rename one.', place=("gates", name))
    for noun, key, tables in (
        ("table", "tables", brief.tables),
        ("comparison", "comparisons", brief.comparisons),
    ):
        for index, table in enumerate(tables):
            for problem in checker.table(table, noun == "comparison"):
                yield Problem(f"{noun} {index + 1} {problem.sentence}", problem.words, (key, index))
    for noun, key, named in (("gate", "gates", brief.gates), ("hypothesis", "hypotheses", brief.hypotheses)):
        for name, gate in named.items():
            for problem in chain.from_iterable(map(checker.claim, gate.leaves())):
                yield Problem(f'{noun} "{name}" {problem.sentence}', problem.words, (key, name))


class _Checker:
    def __init__(self, brief: Brief, tasks: Mapping[str, Sequence[Task]] | None, graders: str) -> None:
        self.graders = graders
        self.brief, self.conditions, self.knows_tags = brief, brief.conditions(), tasks is not None
        self.values: dict[str, dict[str, None]] = defaultdict(dict)
        """Each key that a slice can have, and its values in order."""
        everything = [task for section in (tasks or {}).values() for task in section]
        steps = (task.tags_at(number) for task in everything for number in range(1, len(task.steps) + 1))
        for tags in (*map(labels_of, self.conditions), *steps):
            for key, value in tags.items():
                self.values[key][value] = None
        for key, values in {**RUNNING_TAGS, "model": brief.models}.items():
            self.values[key].update(dict.fromkeys(values))

    def table(self, table: Table, paired: bool) -> Iterator[Problem]:
        if table.metric != JUDGED and paired != bool(table.against):
            yield Problem(
                'needs "against", the other side.' if paired else 'has "against"; move it to comparisons.',
                ("against",),
            )
        if paired and table.metric in NUMBERS:
            yield Problem(
                f'compares "{table.metric}", a number; use a table, or a claim on its ratio.', (table.metric,)
            )
        if table.values and (paired or "=" in table.metric):
            yield Problem(
                'has "values", which goes in a table, beside the bare name of a metric.', ("values",)
            )
        for _, each in table.each_value():
            yield from self._measure(each)
        for key, figures in table.published.items():
            yield from self._published(table, key)
            if isinstance(figures, tuple) and len(figures) != len(self.brief.models):
                yield Problem(
                    f'lists {len(figures)} published figures for "{key}", and the brief has '
                    f"{len(self.brief.models)} models; give one for each (null for a gap), or name them.",
                    (key,),
                )

    def claim(self, claim: Claim) -> Iterator[Problem]:
        if not claim.arm:
            yield Problem('needs "arm", the arm that it is about.')
        for kind in filter(None, (claim.claim, claim.original and claim.original.claim)):
            if claim.metric == JUDGED:
                if kind in BOUND_CLAIMS:
                    yield Problem(f'makes a "{kind}" claim on judged verdicts; use a paired claim.', (kind,))
            elif kind not in ONE_ARM_CLAIMS and not claim.against:
                yield Problem(f'needs "against", the other side of its "{kind}" claim.')
            elif claim.metric in NUMBERS and kind not in ("value", "difference", "ratio"):
                yield Problem(
                    f'makes a "{kind}" claim on "{claim.metric}", a number; use value, difference or ratio.',
                    (str(kind), claim.metric),
                )
        if claim.claim in ONE_ARM_CLAIMS and claim.against:
            yield Problem(
                f'has "against", but a "{claim.claim}" claim is about one arm; use difference or ratio.',
                ("against",),
            )
        if claim.on_models and "model" in claim.pool:
            yield Problem('has "on_models", but pools the models; leave one out.', ("on_models",))
        bounds = (b for rule in (claim, claim.original) if rule for b in (rule.at_least, rule.at_most))
        if claim.among and claim.claim != "rate" and any(map(share_of, bounds)):
            yield Problem(
                'has "among", so its total is not known beforehand; bound the share instead of a count, as '
                'in "claim: value, at_least: 0.6".',
                ("among",),
            )
        yield from self._measure(claim)

    def _measure(self, measure: Measure) -> Iterator[Problem]:
        faults = [*self._metric(measure), *self._judge(measure), *self._among(measure), *self._names(measure)]
        yield from faults or self._sides(measure)

    def _metric(self, measure: Measure) -> Iterator[Problem]:
        name, equals, _ = measure.metric.partition("=")
        if measure.at == "any-step" and (measure.per != "task" or (name in NUMBERS and not equals)):
            yield Problem('has "at", which goes with "per: task" and a yes-or-no metric.', ("at",))
        yield from self._spelling(measure.metric)

    def _among(self, measure: Measure) -> Iterator[Problem]:
        if measure.among in NUMBERS or (measure.among and JUDGED in (measure.among, measure.metric)):
            yield Problem('has "among", which needs a yes-or-no metric and no judged verdicts.', ("among",))
        elif measure.among:
            yield from self._spelling(measure.among)

    def _spelling(self, metric: str) -> Iterator[Problem]:
        name, equals, wanted = metric.partition("=")
        values = alternatives(wanted)
        if name not in BUILT_IN:
            # Any other name may be a grader's, which only its grades can show for certain.
            built_in = difflib.get_close_matches(name.lower(), BUILT_IN, n=1, cutoff=0.85)
            if near := next(iter(built_in), None) or meant(name, self.graders):
                yield Problem(f'has an unknown metric "{name}"; did you mean "{near}"?', (metric,))
            elif equals and (near := next(filter(None, (meant(v, self.graders) for v in values)), None)):
                yield Problem(
                    f'counts "{metric}", which the grader never gives; did you mean "{near}"?', (metric,)
                )
        elif name in NUMBERS and equals and not all(map(is_number, values)):
            yield Problem(
                f'counts "{metric}", but {name} is a number; write one plainly, as in "{name}=2".', (metric,)
            )
        elif name in CATEGORIES and (odd := [value for value in values if value not in CATEGORIES[name]]):
            yield Problem(
                f'needs a value of {name} to count, as "{name}=VALUE"; {suggest(odd[0], CATEGORIES[name])}',
                (metric,),
            )
        elif equals and name not in (*CATEGORIES, *NUMBERS):
            yield Problem(f'gives "{name}" a value; write it alone.', (metric,))

    def _judge(self, measure: Measure) -> Iterator[Problem]:
        judging, judge = self.brief.judging, measure.judge
        if measure.metric != JUDGED:
            if judge:
                yield Problem('has "judge", which goes with "metric: judged".', ("judge",))
        elif not judging:
            yield Problem('has the metric "judged", but the brief has no "judging".', (JUDGED,))
        elif judge and judge not in judging.judges:
            yield Problem(f'names an unknown judge "{judge}"; {suggest(judge, judging.judges)}', (judge,))
        elif measure.against not in (None, other_side(self.brief, measure)):
            yield Problem(
                'has "against", but judged verdicts are always against the control; leave it out.',
                ("against",),
            )

    def _names(self, measure: Measure) -> Iterator[Problem]:
        if "arm" in measure.where:
            yield Problem('has "arm" inside "where"; put it beside it.', ("where", "arm"))
        for key, wanted in (("arm", measure.arm), *measure.where.items(), *(measure.against or {}).items()):
            yield from self._key(key)
            known = self.values.get(key)
            for value in wanted if known else ():
                if known and not any(matches({key: (value,)}, {key: tag}) for tag in known):
                    yield Problem(f'names an unknown {key} "{value}"; {suggest(value, known)}', (value,))
        for model in measure.for_models:
            if model not in self.brief.models:
                hint = suggest(model, self.brief.models) if self.brief.models else 'list it under "models".'
                yield Problem(f'is for "{model}", which is not one of the brief\'s models; {hint}', (model,))
        for key in measure.by:
            yield from self._key(key)
        poolable = ["model", "section", *(f for c in self.conditions for f in variant_tags(c.variant))]
        for key in measure.pool:
            if key not in poolable:
                yield Problem(f'cannot pool "{key}"; {suggest(key, poolable)}', (key,))

    def _key(self, key: str) -> Iterator[Problem]:
        if self.knows_tags and key not in self.values:
            yield Problem(f'names "{key}", which is no tag of any task; {suggest(key, self.values)}', (key,))

    def _sides(self, measure: Measure) -> Iterator[Problem]:
        firsts, against = first_sides(self.conditions, measure), other_side(self.brief, measure)
        others = [(first, partners(self.conditions, first, against or {})) for first in firsts]
        for arm in measure.arm:
            own = [found for first, found in others if first.label == arm]
            if not own:
                yield Problem(f'is about "{arm}", which does not run with {describe(measure.where)}.', (arm,))
            elif against and not any(own) and "model" not in against:
                yield Problem(
                    f'sets "{arm}" against {describe(against)}, which does not run beside it; in "against", '
                    "name another arm, or the variant that it runs under.",
                    (arm,),
                )
        for first, found in others:
            if against and len(found) > 1:
                keys = [k for k, v in labels_of(found[0]).items() if labels_of(found[1]).get(k) != v]
                yield Problem(
                    f'sets "{first.label}" against several conditions; in "against", give one {keys[0]}.',
                    (first.label,),
                )
                break

    def _published(self, table: Table, key: str) -> Iterator[Problem]:
        arm, *values = key.split() or [""]
        if arm not in self.brief.arms:
            yield Problem(
                f'has published figures for an unknown arm "{arm}"; {suggest(arm, self.brief.arms)}', (key,)
            )
            return
        own = [
            {k: v for k, v in labels_of(c).items() if k not in table.pool}
            for c in first_sides(self.conditions, table)
            if c.label == arm
        ]
        terms = [term for labels in own for term in labels.items()]
        terms += [(k, v) for k in table.by for v in self.values.get(k, ())]
        terms += [(table.metric, value) for value in table.values]
        terms += [("judge", role) for role in (self.brief.judging.judges if self.brief.judging else ())]
        names = {name: term for term in terms for name in (term[1], "=".join(term))}
        if unknown := [value for value in values if value not in names]:
            if self.knows_tags:
                yield Problem(
                    f'has "{unknown[0]}" in the published key "{key}"; {suggest(unknown[0], names)}', (key,)
                )
            return
        named = dict(names[value] for value in values)
        lines = {
            tuple(labels.items()) for labels in own if all(labels.get(k, v) == v for k, v in named.items())
        }
        judges = self.brief.judging.judges if self.brief.judging and table.metric == JUDGED else ()
        needed = {*table.by, *[table.metric] * bool(table.values)}
        needed |= {"judge"} if len(judges) > 1 and not table.judge else set()
        if len(lines) != 1 or not named.keys() >= needed:
            yield Problem(
                f'has the published key "{key}", which does not pick one line; after the arm, give its '
                'section, variant, judge and values of "by" or "values", where it has several.',
                (key,),
            )
