"""The overview as text: under each study's question, its figures for each model."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from graftbench.core.phrasing import money, wrapped
from graftbench.report.overview import wording
from graftbench.report.overview.model import Line, Overview, Study

_INDENT = "  "
_GAP = 2
_WIDEST_CELL = 24


def render_terminal(overview: Overview, width: int) -> str:
    def prose(text: str, first: str = "", rest: str = "") -> list[str]:
        return wrapped(text, first, rest, width)

    lines = prose(f"{wording.title(overview)}. {wording.tally(overview)}")
    for entry in overview.entries:
        for alert in entry.summary.alerts:
            lines += prose(f"! {entry.run}: {alert}", rest=_INDENT)
    for run, reason in overview.unreadable:
        lines += prose(f"! {run} is left out: {reason}", rest=_INDENT)
    if overview.entries:
        lines += [*_table(overview, width), ""]
        for word, meaning in wording.meanings(overview).items():
            lines += prose(f"{word}: {meaning}", rest=_INDENT)
        lines += prose(wording.spending(overview))
    return "\n".join(lines)


def _table(overview: Overview, width: int) -> Iterator[str]:
    """One model's results are a line for each run, under one heading. Several models stand side by side."""
    names, studies = wording.short_names(overview), overview.studies
    cells = [_cells(line) for study in studies for line in study.lines]
    if len(names) == 1:
        widths = [
            min(_WIDEST_CELL, max(cell_len(c) for c in (h, *(own[h] for own in cells)))) for h in cells[0]
        ]
        while sum(widths) + _GAP * len(widths) > width:
            widths[widths.index(max(widths))] -= 1
        yield ""
        yield from _laid_out([list(cells[0])], widths, width)
    else:
        texts = (*names.values(), *(cell for own in cells for cell in own.values()))
        widths = [max(map(len, cells[0])), min(_WIDEST_CELL, max(map(cell_len, texts)))]
    for study in studies:
        yield ""
        yield from wrapped(f"{study.name}: {study.question}", rest=_INDENT, width=width)
        shared = _shared_about(study)
        if len(names) == 1:
            for line in study.lines:
                yield from _laid_out([list(_cells(line).values())], widths, width)
                yield from wrapped(_remarks(line, shared), _INDENT * 2, _INDENT * 2, width)
        else:
            yield from _side_by_side(study, names, shared, widths, width)
        figure = f"Figure: {'; '.join(shared)}" if shared else ""
        for text in (*wording.wholes(study), wording.claims(study), figure):
            yield from wrapped(text, _INDENT * 2, _INDENT * 3, width)


def _side_by_side(
    study: Study, names: dict[str | None, str], shared: Sequence[str], widths: Sequence[int], width: int
) -> Iterator[str]:
    label, column = widths
    lines = sorted(study.lines, key=lambda line: list(names).index(line.own.model))
    # A model's runs are numbered, and the remarks below say which is which.
    heads = [
        names[line.own.model]
        + f" ({sum(o.own.model == line.own.model for o in lines[: i + 1])})" * line.named
        for i, line in enumerate(lines)
    ]
    column = max(column, min(_WIDEST_CELL, max(map(cell_len, heads))))
    across = max(1, (width - _GAP - label) // (column + _GAP))
    for start in range(0, len(lines), across):
        band = list(map(_cells, lines[start : start + across]))
        rows = [["", *heads[start : start + across]], *([h, *(own[h] for own in band)] for h in band[0])]
        yield from _laid_out(rows, [label, *[column] * len(band)], width)
    for head, line in zip(heads, lines, strict=True):
        if remarks := _remarks(line, shared):
            yield from wrapped(f"{head}: {remarks}", _INDENT * 2, _INDENT * 3, width)


def _laid_out(rows: Sequence[Sequence[str]], widths: Sequence[int], width: int) -> Iterator[str]:
    columns = (Column(width=own, overflow="fold") for own in widths)
    table = Table(*columns, box=None, show_header=False, padding=(0, 0, 0, _GAP))
    for row in rows:
        table.add_row(*map(Text, row))
    for segments in Console(width=width, height=1, legacy_windows=False).render_lines(table):
        yield "".join(segment.text for segment in segments).rstrip()


def _cells(line: Line) -> dict[str, str]:
    summary, figure = line.entry.summary, line.own.figure
    return {
        # Capitals keep what is no finding from being read as one.
        "Verdict": line.own.word if summary.is_finding else line.own.word.upper(),
        "Here": figure.ours.replace(" against ", " v ") if figure else "-",
        "Published": figure.published.replace(" against ", " v ") if figure and figure.published else "-",
        "Standing": summary.standing,
        "Cost": money(line.cost) if line.own.model else "-",
    }


def _remarks(line: Line, shared: Sequence[str]) -> str:
    own = (part for part in _about(line) if part not in shared)
    return "; ".join([*[line.entry.run] * line.named, *wording.notes(line), *own])


def _about(line: Line) -> list[str]:
    whose = wording.published_for(line)
    return [line.own.figure.label, *[f"published for {whose}"] * bool(whose)] if line.own.figure else []


def _shared_about(study: Study) -> list[str]:
    """What can be said of the figures of all the models at once."""
    each = list(filter(None, map(_about, study.lines)))
    return [part for part in next(iter(each), []) if all(part in other for other in each)]
