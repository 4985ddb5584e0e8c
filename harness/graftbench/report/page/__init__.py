"""The report as one HTML file that needs nothing else: the same bytes each time, and no network."""

from collections.abc import Sequence
from itertools import count

from graftbench.analysis import descriptions
from graftbench.analysis.grid import Grid
from graftbench.analysis.model import Analysis
from graftbench.core.phrasing import counted
from graftbench.records.store import Run
from graftbench.report.answers import answers_of, glossary, spending
from graftbench.report.answers.points import WORDS
from graftbench.report.calls import setups
from graftbench.report.methods import methods_of
from graftbench.report.outline import Outline, about_judge
from graftbench.report.page.checks import CheckLinks
from graftbench.report.page.evidence import BUDGET, Budget, gather
from graftbench.report.page.failures import failures_of
from graftbench.report.page.index import StepIndex
from graftbench.report.page.judging import Judging
from graftbench.report.page.listings import Listings
from graftbench.report.page.names import Names
from graftbench.report.page.shell import standalone, templates
from graftbench.report.page.tables import Tables
from graftbench.report.page.terms import Terms
from graftbench.report.page.tradeoff import tradeoffs_of
from graftbench.report.page.trends import trend_of

_ASSETS = (
    *("charts.css", "steps.css"),
    *("dom.js", "data.js", "search.js", "conversation.js", "judged.js", "sides.js", "list.js"),
)


def render_page(analysis: Analysis, runs: Sequence[Run], budget: Budget = BUDGET) -> str:
    grid = Grid(analysis.brief, analysis.rows, analysis.judgements)
    names, listings = Names(analysis, runs[0]), Listings(analysis)
    index, judging = StepIndex(analysis, runs[0], names), Judging(analysis, runs, names)
    tables = Tables(analysis, grid, names, listings)
    evidence = gather(analysis, runs, index, judging, budget)
    environment = templates()
    environment.globals.update(
        analysis=analysis,
        descriptions=descriptions,
        counted=counted,
        verdict_words=WORDS,
        names=names,
        answers=answers_of(analysis),
        terms=Terms(glossary(analysis.alpha)),
        links_of=CheckLinks(analysis, grid, names, listings),
        table_numbers=count(1),
    )
    body = environment.get_template("body.html").render(
        setups=list(setups(analysis.arms)),
        caveats=list(Outline(analysis, short=False).caveats()),
        tradeoffs=list(tradeoffs_of(analysis)),
        rates=tables.rates(),
        differences=tables.differences(analysis.comparisons),
        judged=tables.differences(analysis.judged),
        judges=[(j, about_judge(j), list(judging.calibration(j, listings))) for j in analysis.judges],
        failures=failures_of(analysis, names),
        outcomes=tables.outcomes(),
        trends=[trend_of(table, names, tables) for table in analysis.curves if table.lines],
        spending=tables.spending(),
        calls=tables.calls(),
        paid=spending(analysis),
        methods=methods_of(analysis),
        evidence=evidence,
    )
    data = index.to_data() | {"listings": listings.to_data(), "probes": judging.probe_names()}
    title = f"Study {analysis.study} ({analysis.standing})"
    return standalone(title, body, _ASSETS, {"data": data, "evidence": evidence.to_data()})
