"""The overview in a browser: of one model, and of several side by side."""

import subprocess
import sys

import pytest

from tests.conftest import ROOT
from tests.report.overview_lab import ODD, QUESTION
from tests.report.page.visitor import SCREENS, Visitor

RUNS = {"one": ["runs/pilot", "runs/stopped"], "several": []}
CONTRAST = """(element) => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const light = (...colours) => {
    for (const colour of colours) { canvas.fillStyle = colour; canvas.fillRect(0, 0, 1, 1); }
    const pixel = [...canvas.getImageData(0, 0, 1, 1).data];
    const [r, g, b] = pixel.map((c) => ((c / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const own = getComputedStyle(element);
  const card = getComputedStyle(element.closest(".card"));
  const ratio = light(own.color) / light(card.backgroundColor, own.backgroundColor);
  return Math.max(ratio, 1 / ratio);
}"""


class OverviewVisitor(Visitor):
    """The overview has no filters to put back."""

    def __init__(self, page, way):
        self.page, self.way = page, way
        page.bring_to_front()
        page.set_viewport_size({"width": way.width, "height": 800})
        page.emulate_media(color_scheme=way.theme)
        page.evaluate("location.hash = ''")


@pytest.fixture(scope="module")
def pages(tmp_path_factory, browse):
    """Opened from a copy of analyses/ alone, as a colleague would get it."""
    lab, sent = tmp_path_factory.mktemp("lab"), tmp_path_factory.mktemp("sent")
    # Playwright's event loop leaves this process none to run a study in.
    script = f"from tests.report.overview_lab import send; send({str(lab)!r}, {str(sent)!r}, {RUNS!r})"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
    opened = {name: browse((sent / name / "pilot/report.html").as_uri()) for name in RUNS}
    for name, page in opened.items():
        page.requested.clear()
        page.goto((sent / name / "overview.html").as_uri())
    assert [page.requested for page in opened.values()] == [[page.url] for page in opened.values()]
    yield opened
    assert [page.problems for page in opened.values()] == [[], []]


@pytest.mark.parametrize("screen", SCREENS, ids=str)
@pytest.mark.parametrize("name", RUNS)
def test_it_fits_the_screen_and_can_be_read(pages, name, screen):
    page = OverviewVisitor(pages[name], screen).page
    assert page.evaluate("document.documentElement.scrollWidth") <= screen.width
    assert page.locator(".scroll").evaluate("(box) => box.scrollWidth <= box.clientWidth")
    assert (
        page.locator("#overview .chip, #overview small").evaluate_all(
            f"(all) => Math.min(...all.map({CONTRAST}))"
        )
        >= 4.5
    )
    assert page.locator("#overview .question").first.text_content() == QUESTION
    assert page.locator("#made").count() == 0


def test_only_findings_have_a_verdicts_colour(pages):
    visitor = OverviewVisitor(pages["several"], SCREENS[0])
    assert (visitor.texts(".chip.pass"), visitor.texts(".chip.fail")) == (["Holds"], ["Does not hold"])
    assert visitor.texts(".chip.no-finding") == ["Pilot", "Rehearsal", "Unfinished"]
    passed, failed = (visitor.page.locator(f"td:has(.chip.{v})").bounding_box() for v in ("pass", "fail"))
    assert passed["y"] == failed["y"] and passed["x"] < failed["x"]


def test_it_sorts_by_cost_and_back_undoes_that(pages, way):
    visitor = OverviewVisitor(pages["one"], way)
    for _ in range(2):
        visitor.use(visitor.page.get_by_role("button", name="Cost"))
    visitor.page.locator("[aria-sort=ascending]").wait_for()
    assert visitor.texts("td.cost") == ["$1.00", "$2.00"]
    visitor.back()
    visitor.page.locator("[aria-sort=descending]").wait_for()
    assert visitor.texts("td.cost") == ["$2.00", "$1.00"]


def test_a_verdict_leads_to_its_runs_report(pages, way):
    visitor = OverviewVisitor(pages["several"], way)
    with visitor.page.expect_navigation():
        visitor.use(visitor.page.get_by_role("link", name=f"Report of runs/{ODD}").last)
    assert visitor.page.title().startswith("Study t (replication)")
    visitor.back()
    assert visitor.text("h1") == "2 studies on 2 models, with rehearsals"
