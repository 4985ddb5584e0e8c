"""Tables and paired comparisons: those that the brief registers, and exploratory ones where it is silent."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from graftbench.analysis import descriptions
from graftbench.analysis.estimates import (
    difference_of,
    how_many,
    is_unknown,
    rate_of,
    scored,
    summary_of,
    unblocked,
)
from graftbench.analysis.grid import Grid, Selection
from graftbench.analysis.inference import no_pairs
from graftbench.analysis.judges import Panel
from graftbench.analysis.model import Contrast, Line, Pair, Table, Unit
from graftbench.analysis.published import published_for
from graftbench.analysis.units import Sampler
from graftbench.core.slices import Slice, describe
from graftbench.study.briefs import claims
from graftbench.study.briefs.claims import JUDGED, MARGIN_CLAIMS, PAIRED_CLAIMS, Measure


def tables_of(grid: Grid, *, registered: bool) -> tuple[Table, ...]:
    declared = [table for table in grid.brief.tables if table.metric != JUDGED]
    return tuple(_table(grid, table, registered and bool(declared)) for table in declared or [claims.Table()])


def curves_of(grid: Grid) -> tuple[Table, ...]:
    curves = []
    if len({row["tags"].get("bucket") for row in grid.rows} - {None}) > 1:
        curves.append(claims.Table(title="Success by tree size", by=("bucket",)))
    if any(row["step"] > 1 for row in grid.rows):
        curves.append(claims.Table(title="Success by step", by=("step",)))
        curves.append(
            claims.Table(
                title="Median input tokens by step", metric="input_tokens", stat="median", by=("step",)
            )
        )
    return tuple(_table(grid, curve, registered=False) for curve in curves)


def contrasts_of(grid: Grid, panel: Panel, *, registered: bool) -> list[Contrast]:
    """Each difference once, however many entries ask for it, with the margin and figures that they give."""
    found: dict[tuple[object, ...], Contrast] = {}
    for table, declared, margin in _wanted(grid):
        sampler = Sampler(grid, table)
        roles = [judge.role for judge in panel.judges if table.judge in (None, judge.role)]
        if sampler.problem or sampler.kind == "number":
            continue
        for selection in grid.selections(table):
            for judge in roles if table.metric == JUDGED else [None]:
                group, against = selection.group, _other_label(sampler, selection)
                key = (_title(table), table.icc_floor, group.name, group.model, against, judge)
                contrast = found.get(key) or _contrast(
                    sampler, panel, selection, judge, registered and declared
                )
                published = contrast.published or published_for(table, group, grid.brief.models, judge)
                found[key] = replace(contrast, margin=contrast.margin or margin, published=published)
    return [contrast for contrast in found.values() if contrast.pairs]


def unreadable(grid: Grid) -> Iterator[str]:
    """A warning for each table or comparison that shows nothing although its arms ran."""
    for table in (*grid.brief.tables, *grid.brief.comparisons):
        sampler, selections = Sampler(grid, table.each_value()[0][1]), grid.selections(table)
        if not any(grid.rows_of(strand.column) for s in selections for strand in s.strands):
            continue
        problem = sampler.problem
        if not any(selection.rows for selection in selections):
            problem = "no step is in its slice"
        elif table.against and sampler.kind == "number":
            problem = "a paired comparison needs a yes-or-no metric"
        elif not problem and table.metric != JUDGED:
            problem = _nothing_to_count(sampler, selections)
        if problem:
            yield f'"{table.title or descriptions.measured(table)}" is empty: {problem}.'


def _nothing_to_count(sampler: Sampler, selections: Sequence[Selection]) -> str:
    if not any(sampler.units(selection.rows) for selection in selections):
        return "no step in its slice has the metric"
    # An arm that was left out of the run is no surprise.
    ran = [
        s for s in selections if s.rows and all(t.other and sampler.grid.rows_of(t.other) for t in s.strands)
    ]
    return no_pairs((), sampler.measure) if ran and not any(sampler.pairs(s).pairs for s in ran) else ""


def _value(grid: Grid, units: Sequence[Unit], table: claims.Table) -> float | None:
    # Without a price, the only steps whose cost is known are those that were not billed.
    unpriced = table.metric == "cost" and any(is_unknown(grid, unit) for unit in units)
    return None if unpriced else summary_of(grid, units, table)


def _table(grid: Grid, table: claims.Table, registered: bool) -> Table:
    samplers = [(term, Sampler(grid, each)) for term, each in table.each_value()]
    numeric, lines = samplers[0][1].kind == "number", []
    for selection, (term, sampler) in product(grid.selections(table), samplers):
        if units := [] if sampler.problem else sampler.units(selection.rows):
            group = replace(selection.group, by={**selection.group.by, **term})
            lines.append(
                Line(
                    group=group,
                    rate=None if numeric else rate_of(grid, units, table),
                    value=_value(grid, units, table) if numeric else None,
                    n=how_many(units, "done"),
                    blocked=how_many(units, "blocked"),
                    missing=how_many(units, "missing"),
                    units=units,
                    published=published_for(table, group, grid.brief.models),
                )
            )
    measured = descriptions.measured(table, numeric=numeric)
    title = f"{table.title} ({measured})" if table.title and table in grid.brief.tables else table.title
    return Table(title or measured[0].upper() + measured[1:], registered, table, tuple(lines))


def _wanted(grid: Grid) -> Iterator[tuple[claims.Table, bool, float | None]]:
    """Each comparison, whether the brief asks for it, and its margin."""
    brief = grid.brief
    declared = [*brief.comparisons, *(table for table in brief.tables if table.metric == JUDGED)]
    yield from ((table, True, None) for table in declared)
    for gate in (*brief.gates.values(), *brief.hypotheses.values()):
        for claim in gate.leaves():
            if claim.claim in PAIRED_CLAIMS:
                table = claims.Table(**{key: getattr(claim, key) for key in Measure.model_fields})
                declared.append(table)
                yield (
                    table,
                    True,
                    claim.margin / 100 if claim.margin and claim.claim in MARGIN_CLAIMS else None,
                )
    if brief.judging:
        yield claims.Table(metric=JUDGED), False, None
    elif not declared:
        for name in brief.sections:
            ran = {s.group.arm: None for s in grid.selections(Measure(where={"section": (name,)})) if s.rows}
            if len(ran) > 1:
                control, *arms = ran
                where: Slice = {"section": (name,)} if len(brief.sections) > 1 else {}
                yield claims.Table(arm=tuple(arms), against={"arm": (control,)}, where=where), False, None


def _contrast(
    sampler: Sampler, panel: Panel, selection: Selection, judge: str | None, registered: bool
) -> Contrast:
    grid, measure = sampler.grid, sampler.measure
    pairs, unpaired, flips = panel.pairs(sampler, selection, judge) if judge else sampler.pairs(selection)
    blocked = len(pairs) - len(scored(pairs, "for"))
    zeroed = [Pair(*map(unblocked, pair)) for pair in pairs] if blocked and not judge else None
    return Contrast(
        title=_title(measure),
        registered=registered,
        group=selection.group,
        against=_other_label(sampler, selection),
        found=difference_of(grid, pairs, measure),
        with_blocked=difference_of(grid, zeroed, measure) if zeroed else None,
        blocked=blocked,
        missing=(
            how_many([p.first for p in pairs], "missing"),
            how_many([p.second for p in pairs], "missing"),
        ),
        unpaired=unpaired,
        pairs=pairs,
        judge=judge,
        flips=flips,
    )


def _title(measure: Measure) -> str:
    """A contrast names its judge apart."""
    return descriptions.measured(measure.model_copy(update={"judge": None}))


def _other_label(sampler: Sampler, selection: Selection) -> str:
    others = [strand.other for strand in selection.strands if strand.other]
    named = others[0].labels.keys() - {"model"}
    rest = {key: values for key, values in sampler.against.items() if key not in named}
    return " ".join(
        [sampler.grid.group_of(others, sampler.measure).label, *([describe(rest)] if rest else [])]
    )
