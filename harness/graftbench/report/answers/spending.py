"""What the replies cost, with what was paid for here kept apart from what was reused."""

from graftbench.analysis.model import Analysis
from graftbench.core.phrasing import counted, money
from graftbench.report.answers.subjects import listed


def spending(analysis: Analysis) -> str:
    spent = analysis.spending
    paid = "is unknown" if spent.paid is None else f"was {money(spent.paid)}"
    if not spent.reused:
        return f"The cost of the replies {paid}."
    had = "What their replies had cost is unknown" if spent.saved is None else ""
    return (
        f"{reuse(analysis)}. {had or f'Their replies had cost {money(spent.saved)}'}; that was not paid "
        f"again, but the figures for each arm include it. The cost of what was bought here {paid}."
    )


def reuse(analysis: Analysis) -> str:
    """A clause, for a run that reused some cells."""
    sources, cells = analysis.spending.reused, analysis.spending.cells
    total = sum(sources.values())
    where = listed([name + (f" ({n:,})" if len(sources) > 1 else "") for name, n in sources.items()])
    was = "was" if total == 1 else "were"
    return f"{total:,} of {counted(cells, 'cell')} (a cell is one conversation) {was} reused from {where}"
