"""The overview as text: under each study's question, a line for each model."""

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
_RIGHT = ("Cost",)
_WRAPS = ("Model", "Here", "Published")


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
        lines += ["", *_table(overview, width), ""]
        for word, meaning in wording.meanings(overview).items():
            lines += prose(f"{word}: {meaning}", rest=_INDENT)
        lines += prose(wording.spending(overview))
    return "\n".join(lines)


def _table(overview: Overview, width: int) -> Iterator[str]:
    names = wording.short_names(overview)
    rows = [_cells(line, names) for study in overview.studies for line in study.lines]
    headings = [heading for heading in rows[0] if heading != "Model" or len(names) > 1]
    widths = _widths({h: [h, *(row[h] for row in rows)] for h in headings}, width)
    console = Console(width=width, height=1, legacy_windows=False)

    def laid_out(row: dict[str, str]) -> Iterator[str]:
        specs = (
            Column(width=own, justify="right" if heading in _RIGHT else "left", overflow="fold")
            for heading, own in widths.items()
        )
        table = Table(*specs, box=None, show_header=False, padding=(0, 0, 0, _GAP))
        table.add_row(*(Text(row[heading]) for heading in widths))
        for segments in console.render_lines(table):
            yield "".join(segment.text for segment in segments).rstrip()

    yield from laid_out({heading: heading for heading in headings})
    for study in overview.studies:
        yield ""
        yield from wrapped(f"{study.name}: {study.question}", rest=_INDENT, width=width)
        shared = _shared_about(study)
        yield from wrapped(shared, _INDENT, _INDENT, width)
        for line in study.lines:
            yield from laid_out(_cells(line, names))
            remarks = [*[line.entry.run] * line.named, *wording.notes(line.entry)]
            remarks += [_about(line)] if not shared and line.own.figure else []
            yield from wrapped("; ".join(remarks), _INDENT * 2, _INDENT * 2, width)


def _cells(line: Line, names: dict[str | None, str]) -> dict[str, str]:
    summary, figure = line.entry.summary, line.own.figure
    return {
        "Model": names[line.own.model],
        # Capitals keep what is no finding from being read as one.
        "Verdict": line.own.word if summary.is_finding else line.own.word.upper(),
        "Here": figure.ours.replace(" against ", " v ") if figure else "-",
        "Published": figure.published.replace(" against ", " v ") if figure and figure.published else "-",
        "Standing": summary.standing,
        "Cost": money(line.cost) if line.own.model else "",
    }


def _about(line: Line) -> str:
    whose = wording.published_for(line)
    return line.own.figure.label + (whose and f"; published for {whose}") if line.own.figure else ""


def _shared_about(study: Study) -> str:
    """What the figures are of, if that is the same on every line."""
    each = {_about(line) for line in study.lines if line.own.figure}
    return each.pop() if len(each) == 1 else ""


def _widths(columns: dict[str, Sequence[str]], width: int) -> dict[str, int]:
    """Figures wrap between their words first, and then names wherever they must."""
    widths = {heading: max(map(cell_len, cells)) for heading, cells in columns.items()}
    words = {h: max(cell_len(word) for cell in cells for word in cell.split()) for h, cells in columns.items()}
    for least in (words, dict.fromkeys(widths, 1)):
        while sum(widths.values()) + _GAP * len(widths) > width:
            slack = [h for h in widths if h in _WRAPS and widths[h] > least[h]]
            if not slack:
                break
            widths[max(slack, key=widths.__getitem__)] -= 1
    return widths
