"""The judges: whether each passed calibration, how far they agree, and their verdicts as pairs."""

import math
from collections.abc import Iterable

from graftbench.analysis.estimates import scored
from graftbench.analysis.grid import Grid, Selection, step_of
from graftbench.analysis.model import Calibration, Judge, Pair, Row, State, Unit
from graftbench.analysis.units import Pairing, Sampler
from graftbench.core.stats.agreement import agreement

LEAST_AGREEMENT = 0.7
"""Below this, a judged claim stands only if every calibrated judge gives it the same verdict."""

_STATES: dict[str, State] = {"unfinished": "missing", "excluded": "blocked"}


class Panel:
    def __init__(self, grid: Grid) -> None:
        self._grid, judging = grid, grid.brief.judging
        self._roles = judging.judges if judging else ()
        self._verdicts: dict[str, dict[tuple[object, ...], Row]] = {role: {} for role in self._roles}
        for row in grid.judgements:
            if row["stage"] == "pair":
                self._verdicts[row["judge"]][step_of(row)] = row
        self.judges = tuple(self._judge(role, judging.bars) for role in self._roles) if judging else ()

    @property
    def dissenters(self) -> list[Judge]:
        """Calibrated judges who agree too seldom with the primary one."""
        shares = ((judge, judge.agreement.raw.rate) for judge in self.judges if judge.agreement)
        return [j for j, share in shares if j.calibrated and share is not None and share < LEAST_AGREEMENT]

    def pairs(
        self, sampler: Sampler, selection: Selection, role: str, *, unreadable: State = "done"
    ) -> Pairing:
        """An unreadable verdict that counts as done is a tie."""
        states = _STATES | {"unreadable": unreadable}
        pairs, unpaired, flips = [], 0, 0
        for first, second in sampler.matched(selection):
            row = self._grid.rows[first[0]]
            judgement = self._verdicts[role].get(step_of(row), {})
            verdict = judgement.get("verdict")
            if not second or verdict is None:
                unpaired += 1
                continue
            rerolled = sampler.grid.scoring.rerolled_as_missing and judgement.get("rerolled")
            in_doubt = rerolled or any(sampler.in_doubt(self._grid.rows[i]) for i in (*first, *second))
            state: State = "missing" if in_doubt else states.get(verdict, "done")
            flips += state == "done" and judgement.get("flipped", False)
            won, lost = (verdict == "win", verdict == "loss") if state == "done" else (None, None)
            pairs.append(Pair(Unit(row["task"], state, won, first), Unit(row["task"], state, lost, second)))
        return Pairing(pairs, unpaired, flips)

    def too_many_flips(self, pairing: Pairing) -> str:
        """Why these pairs cannot show a tie, if the judge did not tell their texts apart."""
        judging, n = self._grid.brief.judging, len(scored(pairing.pairs))
        if not (judging and n) or pairing.flips / n <= judging.max_flips or self._grid.scoring.edition_1:
            return ""
        return (
            f"the judge's verdict flipped with the order of the texts on {pairing.flips:,} of {n:,} pairs, "
            f"and with more than {100 * judging.max_flips:g}% no tie is shown"
        )

    def _judge(self, role: str, bars: dict[str, int]) -> Judge:
        rows = [row for row in self._grid.judgements if row["judge"] == role]
        calibration = tuple(_calibration(rows, kind, bar) for kind, bar in bars.items())
        primary, own = self._asked(self._roles[0]), self._asked(role)
        labels = [(primary[cell], verdict) for cell, verdict in own.items() if cell in primary]
        is_primary = role == self._roles[0]
        return Judge(
            role=role,
            model=rows[0]["judge_model"] if rows else None,
            primary=is_primary,
            calibration=calibration,
            calibrated=all(part.correct >= part.bar for part in calibration),
            unreadable=sum(row["verdict"] == "unreadable" for row in self._verdicts[role].values()),
            flips=sum(row.get("flipped", False) for row in self._verdicts[role].values()),
            forfeits=sum(bool(row["forfeit"]) for row in self._verdicts[role].values()),
            given_up=sum(sum(row.get("given_up", {}).values()) for row in rows),
            rerolled=sum(row.get("rerolled", False) for row in self._verdicts[role].values()),
            agreement=None if is_primary else agreement(labels, alpha=self._grid.brief.alpha),
            tokens=_total(row["tokens"] for row in rows if row["calls"]),
            cost=_total(row["cost"] for row in rows if row["calls"]),
        )

    def _asked(self, role: str) -> dict[tuple[object, ...], str]:
        """Forfeits are left out: no judge was asked, so they would agree by construction."""
        return {
            cell: "tie" if row["verdict"] == "unreadable" else row["verdict"]
            for cell, row in self._verdicts[role].items()
            if not row["forfeit"] and row["verdict"] not in _STATES
        }


def _calibration(rows: list[Row], kind: str, bar: int) -> Calibration:
    # Joined runs each calibrate the judge. A pair counts once, and only if every finished try was right.
    tries: dict[str, list[bool]] = {}
    for row in rows:
        if row["stage"] == "calibration" and row["kind"] == kind:
            finished = tries.setdefault(row["task"], [])
            if row["verdict"] != "unfinished":
                finished.append(bool(row["correct"]))
    return Calibration(kind, sum(bool(right) and all(right) for right in tries.values()), len(tries), bar)


def _total(values: Iterable[float | None]) -> float | None:
    listed = list(values)
    return None if None in listed else math.fsum(value or 0 for value in listed)
