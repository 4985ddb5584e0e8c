"""The overview as one HTML file, whose only links are to the reports beside it."""

from importlib.resources import files
from urllib.parse import quote

from graftbench.core.phrasing import money
from graftbench.report.overview import wording
from graftbench.report.overview.model import Entry, Overview, Total
from graftbench.report.page.shell import standalone, templates


def render_page(overview: Overview) -> str:
    def link(entry: Entry) -> str:
        return quote(entry.report.relative_to(overview.page.parent).as_posix(), errors="surrogateescape")

    template = templates().from_string(files(__package__).joinpath("overview.html").read_text("utf-8"))
    body = template.render(
        overview=overview,
        wording=wording,
        names=wording.short_names(overview),
        link=link,
        money=money,
        total=lambda entries: Total.of(entry.cost for entry in entries),
    )
    return standalone(f"Overview of {wording.title(overview)}", body)
