"""What each check of a gate counted, as links: the same pairs, tasks or steps that gave its verdict."""

from collections.abc import Iterator

from graftbench.analysis.gates import claimed
from graftbench.analysis.grid import Grid, Selection
from graftbench.analysis.judges import Panel
from graftbench.analysis.model import Analysis, Check
from graftbench.analysis.units import Sampler
from graftbench.report.page.listings import Link, Listing, Listings
from graftbench.report.page.names import Names
from graftbench.study.briefs.claims import JUDGED, PAIRED_CLAIMS, Claim


class CheckLinks:
    def __init__(self, analysis: Analysis, grid: Grid, names: Names, listings: Listings) -> None:
        self._grid, self._names, self._listings, self._panel = grid, names, listings, Panel(grid)
        self._links = {
            id(check): list(self._counted(result.name, result.claim, selection))
            for gate in analysis.gates
            for result in gate.leaves()
            for selection, check in zip(claimed(grid, result.claim), result.checks, strict=True)
        }

    def __call__(self, check: Check) -> list[Link]:
        return [link for link in self._links[id(check)] if link.address]

    def _counted(self, gate: str, claim: Claim, selection: Selection) -> Iterator[Link]:
        sampler, title = Sampler(self._grid, claim), f"{self._names.full(selection.group)}: {gate}"
        if sampler.problem:
            return
        if claim.metric == JUDGED:
            pairs = self._panel.pairs(sampler, selection, claim.judge or self._panel.judges[0].role).pairs
            yield from _of_pairs(self._listings.of_pairs(title, pairs, judged=True))
        elif claim.claim in PAIRED_CLAIMS:
            yield from _of_pairs(self._listings.of_pairs(title, sampler.pairs(selection).pairs, judged=False))
        elif sampler.against:
            own, other = sampler.sides(selection)
            yield _with(self._listings.of_units(title, own, claim).whole, f"{claim.per}s")
            theirs = self._listings.of_units(f"{title}, the other side", other, claim)
            yield _with(theirs.whole, "on the other side")
        else:
            listing = self._listings.of_units(title, sampler.units(selection.rows), claim)
            yield from (_with(listing.good, listing.names[0]), _with(listing.bad, listing.names[1]))
            yield _with(listing.whole, f"{claim.per}s")


def _of_pairs(listing: Listing) -> list[Link]:
    return [_with(listing.good, "won"), _with(listing.bad, "lost"), _with(listing.whole, "pairs")]


def _with(count: Link, words: str) -> Link:
    return count._replace(text=f"{count.text} {words.removesuffix('s') if count.text == '1' else words}")
