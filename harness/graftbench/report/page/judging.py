"""Judged pairs as people read them: the two texts, each judge's vote in each order, and any forfeit."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from graftbench.analysis.grid import step_of
from graftbench.analysis.model import Analysis, Judge, Row
from graftbench.core.canonical import Json
from graftbench.core.editions import EDITIONS, NEWEST
from graftbench.episode.judging import Pair, pair_of, verdict, winner
from graftbench.episode.tasks import Outcome
from graftbench.episode.votes import vote_in
from graftbench.records.store import Call, Run
from graftbench.report.page.listings import Listing, Listings
from graftbench.report.page.names import Names
from graftbench.study.cells import Cell

Stored = Callable[[Call], Json]
"""Keeps a call among the page's conversations."""


class CalibrationCount(NamedTuple):
    kind: str
    listing: Listing
    bar: int
    met: bool


class Judging:
    def __init__(self, analysis: Analysis, runs: Sequence[Run], names: Names) -> None:
        self._runs, self._names = runs, names
        self.roles = [judge.role for judge in analysis.judges]
        self._rows = {step_of(row): row for row in analysis.rows} if self.roles else {}
        self._verdicts: dict[tuple[object, ...], list[Row]] = defaultdict(list)
        self._tries: dict[Cell, list[Row]] = defaultdict(list)
        for row in analysis.judgements:
            if row["stage"] == "pair":
                self._verdicts[step_of(row)].append(row)
            else:
                self._tries[Cell.of(row)].append(row)

    def control_of(self, cell: Cell) -> Cell:
        judging = self._runs[0].brief.judging
        return cell._replace(arm=judging.control) if judging else cell

    def calibration(self, judge: Judge, listings: Listings) -> Iterator[CalibrationCount]:
        for part in judge.calibration:
            tabs: dict[str, list[int]] = {"wrong": [], "right": [], "unfinished": []}
            for number, (cell, tries) in enumerate(self._tries.items()):
                if cell.judge == judge.role and tries[0]["kind"] == part.kind:
                    right = {row["correct"] for row in tries} - {None}
                    tabs["wrong" if False in right else "right" if right else "unfinished"].append(number)
            title = f"Calibration of {judge.role}: {part.kind} pairs"
            listing = listings.add(title, "calibration pair", tabs, ("right", "wrong", "unfinished"))
            yield CalibrationCount(part.kind, listing, part.bar, part.correct >= part.bar)

    def probe_names(self) -> list[str]:
        return [cell.task for cell in self._tries]

    def probes(self, stored: Stored) -> Iterator[dict[str, Json]]:
        """In the order of `probe_names`. Each of several joined runs calibrates for itself."""
        probes = {probe.id: probe for probe in self._runs[0].study.probes}
        calls = [(run, run.calls(self._tries)) for run in self._runs if self._tries]
        for cell, tries in self._tries.items():
            asked = [(run, own[cell]) for run, own in calls if len(_replies(own[cell])) > 1]
            finished = [row for row in tries if row["verdict"] != "unfinished"]
            ballots = [_ballot(row, *one, stored) for row, one in zip(finished, asked, strict=False)]
            probe = probes[cell.task]
            sides = [
                {"name": "Text A", "text": probe.pair.first},
                {"name": "Text B", "text": probe.pair.second},
            ]
            yield _contest(probe.pair, sides, ballots) | {"expected": probe.expected}

    def contests(
        self,
        run: Run,
        cell: Cell,
        outcomes: Mapping[Cell, Sequence[Outcome]],
        calls: Mapping[Cell, Sequence[Call]],
        stored: Stored,
    ) -> Iterator[tuple[int, dict[str, Json]]]:
        """Each step of the cell that was set against the control's, with its number."""
        cells = cell, self.control_of(cell)
        for step, *both in zip(
            run.index.trimmed(cell).steps, *(outcomes.get(c, ()) for c in cells), strict=False
        ):
            number = both[0].step
            if rows := self._verdicts.get(step_of({**cell._asdict(), "step": number})):
                pair = pair_of(step, *both)
                sides = list(map(self._side, cells, both, (pair.first, pair.second)))
                ballots = []
                for row in rows:
                    own = [c for c in calls.get(Cell.of(row), ()) if c.request.step == number]
                    ballots.append(_ballot(row, run, own, stored))
                yield number, _contest(pair, sides, ballots)

    def _side(self, cell: Cell, outcome: Outcome, text: str) -> dict[str, Json]:
        row = self._rows[step_of({**cell._asdict(), "step": outcome.step})]
        forfeit = None if row["success"] else row["reason"] or row["outcome"]
        return {"name": self._names.label(row), "text": text if outcome.tree else None, "forfeit": forfeit}


def _contest(pair: Pair, sides: Sequence[Json], ballots: Sequence[Json]) -> dict[str, Json]:
    return {"goal": pair.goal, "original": pair.original, "sides": sides, "ballots": ballots}


def _replies(calls: Sequence[Call]) -> list[str]:
    return [call.reply.text for call in calls if call.reply]


def _ballot(row: Row, run: Run, calls: Sequence[Call], stored: Stored) -> dict[str, Json]:
    """`picks` holds, for each order, the position that the judge chose: 1, 2, or None if it is unreadable."""
    votes = [vote_in(reply, EDITIONS[run.manifest.reading]) for reply in _replies(calls)]
    if verdict(votes) != row["verdict"]:  # The run was replayed by the newest rule.
        votes = [vote_in(reply, NEWEST) for reply in _replies(calls)]
    facts = {key: row[key] for key in ("judge", "judge_model", "verdict")}
    return facts | {"picks": list(map(winner, votes)), "calls": list(map(stored, calls))}
