"""The one figure that stands for a study in a list of many, beside the published one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from graftbench.analysis import descriptions
from graftbench.analysis.model import Basis, Check, Line, ModelResult, Published, Side
from graftbench.core.stats.paired import Comparison
from graftbench.report.answers.headline import leading
from graftbench.report.answers.model import KeyFigure
from graftbench.report.answers.subjects import Subjects
from graftbench.study.briefs.claims import JUDGED, Claim


def key_figure(subjects: Subjects, own: ModelResult) -> KeyFigure | None:
    """The first that has a published figure: of the leading claims, or else of the headline table."""
    figures = [
        _of_check(subjects, leaf.claim, check, check.basis)
        for result in leading(subjects.analysis, own.gates)
        for leaf in result.leaves()
        for check in leaf.checks
        if check.basis
    ]
    figures += _of_headline(subjects, own)
    return next((figure for figure in figures if figure.published), next(iter(figures), None))


def _of_check(subjects: Subjects, claim: Claim, check: Check, basis: Basis) -> KeyFigure:
    group, other = check.group, check.against
    numeric = basis.sides[0].of is None
    label = group.name + (f" against {other.name}" if other else "")
    label += f" ({descriptions.measured(subjects.bare(claim), numeric=numeric)})"
    if claim.metric == JUDGED and isinstance(found := basis.estimate, Comparison):
        ours = f"{found.first_only}/{found.second_only}/{found.n - found.first_only - found.second_only}"
        judge = claim.judge or subjects.analysis.judges[0].role
        judged = (c.published for c in subjects.analysis.judged if (c.group, c.judge) == (group, judge))
        return _beside(f"{label}: won/lost/neither", ours, [next(filter(None, judged), ())])
    groups = [group, *([replace(other, by={**group.by, **other.by})] if other else [])]
    tabled = [subjects.tabled(claim, each) for each in groups]
    ours = " against ".join(map(_side, basis.sides))
    published = [each.line.published if each else () for each in tabled]
    first_named = [sorted(side, key=lambda figure: figure[0] not in claim.for_models) for side in published]
    return _beside(label, ours, first_named)


def _of_headline(subjects: Subjects, own: ModelResult) -> Iterator[KeyFigure]:
    table = subjects.analysis.tables[0]
    lines = [line for line in table.lines if line.group.model == own.model and line.n]
    if not subjects.analysis.gates:
        lines.sort(key=lambda line: -(line.rate.rate or 0) if line.rate else 0)
    for line in lines:
        yield _beside(f"{line.group.name}: {table.title}", _of_line(line), [line.published])


def _of_line(line: Line) -> str:
    return _side(Side(line.rate.successes, line.n)) if line.rate else descriptions.number(line.value)


def _side(side: Side) -> str:
    if side.of is None:
        return descriptions.number(side.amount)
    return f"{round(side.amount, 2):g}/{round(side.of, 2):g}"


def _beside(label: str, ours: str, published: Sequence[Sequence[Published]]) -> KeyFigure:
    """With the figures of the first model for which every side has one."""
    sides = [dict(each) for each in published]
    for model in sides[0]:
        if all(model in side for side in sides):
            return KeyFigure(label, ours, " against ".join(side[model] for side in sides), model)
    return KeyFigure(label, ours)
