"""Judged pairs and calibration, in a browser."""

from urllib.parse import urlencode

from graftbench.episode.judging import pair_of
from graftbench.study.cells import Cell


def open_pair(visitor, row):
    """From the table of the judge's verdicts."""
    card = f"#judged .card:has(h3:has-text('Verdicts of {row['judge']}'))"
    visitor.use(f"{card} tr:has(th :text-is('{row['arm']}')) [data-label=pairs] a")
    visitor.page.evaluate("(more) => location.hash += more", f"&{urlencode({'task': row['task']})}")
    visitor.page.locator("#matches button").wait_for()
    visitor.settle()


def judgements(judged, **wanted):
    return [row for row in judged.analysis.judgements if all(row.get(k) == v for k, v in wanted.items())]


def test_a_judged_pair_shows_both_texts_and_each_vote_in_each_order(visit, judged, way):
    row = judgements(judged, judge="second-judge", arm="V-conv-memo", flipped=True)[0]
    cells = [Cell.of(row)._replace(judge="", arm=arm) for arm in (row["arm"], "V-instr")]
    outcomes = judged.run.outcomes(cells)
    pair = pair_of(judged.run.index.task(cells[0]).steps[0], *(outcomes[cell][0] for cell in cells))
    visitor = visit(judged, way)
    open_pair(visitor, row)
    assert visitor.texts(".contest .text pre") == [pair.first, pair.second]
    assert visitor.texts(".contest dd") == [pair.goal, pair.original]
    # The sloppy judge picked the second text both times.
    assert visitor.texts(".votes tbody td") == [
        *("V-instr", "V-instr", "V-instr wins"),
        *("V-instr", row["arm"], "No winner: the vote flipped with the order"),
    ]
    assert '"winner"' not in visitor.page.inner_text("#detail")
    visitor.use(".contest summary")
    visitor.page.locator(".contest .reply").nth(3).wait_for()


def test_a_forfeit_says_which_side_and_why(visit, judged, way):
    row = judgements(judged, judge="judge", verdict="loss", forfeit=True)[0]
    step = next(r for r in judged.analysis.rows if (r["task"], r["arm"]) == (row["task"], row["arm"]))
    visitor = visit(judged, way)
    open_pair(visitor, row)
    (forfeit,) = visitor.texts(".forfeit")
    assert forfeit.startswith(f"{row['arm']} forfeits")
    assert forfeit.endswith(step["reason"])
    assert "V-instr wins. No judge was asked." in visitor.text(".contest")


def test_a_calibration_count_opens_its_pairs(visit, judged, way):
    missed = judgements(judged, judge="second-judge", kind="known", correct=False)
    visitor = visit(judged, way)
    visitor.use(visitor.page.locator(".judge").last.locator("li:has-text('known') a").last)
    assert visitor.texts(".entry > :first-child") == [row["task"] for row in missed]
    probe = next(probe for probe in judged.run.study.probes if probe.id == missed[0]["task"])
    assert visitor.texts(".contest .text pre") == [probe.pair.first, probe.pair.second]
    assert visitor.text(".expected").endswith({"win": "Text A wins", "loss": "Text B wins"}[probe.expected])
    assert visitor.texts(".votes tbody td")[-1].startswith("No winner")
