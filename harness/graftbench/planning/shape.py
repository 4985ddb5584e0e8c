"""The rows that cells will have, without results: enough to count the observations of a test."""

from collections.abc import Collection, Iterable, Iterator

from graftbench.grading.steps import Row, step_rows
from graftbench.planning.rehearsal import rehearse
from graftbench.study.briefs.load import LoadedBrief
from graftbench.study.cells import Cell, Index


def planned_rows(
    loaded: LoadedBrief, cells: Iterable[Cell], rehearsed: Collection[str] = ()
) -> Iterator[Row]:
    """Every step is unfinished, except in the arms that are `rehearsed`."""
    index = Index.of(loaded.study)
    for cell in cells:
        played = rehearse(loaded.study, index.task(cell), index.arm(cell)) if cell.arm in rehearsed else None
        outcomes = played.outcomes if played else ()
        yield from step_rows(cell, index.trimmed(cell), outcomes, (), loaded.graders[cell.section])
