"""A request against a preloaded memo: the edit, and what became of each note's needle, by substring."""

from collections.abc import Iterable, Mapping, Sequence

from graftbench import Grade, Json, Outcome, Step, compact

from . import standard
from .reasons import result_of

CAP = 20
"""The notes that a memo holds."""


def grade(step: Step, outcome: Outcome) -> Grade:
    edit = standard.grade(step, outcome)
    if "new" not in step.data:
        return Grade(edit.passed, edit.reason, {**edit.metrics, "contaminated": _contaminated(step, outcome)})
    update = _Update(step, outcome.facts)
    metrics = {**edit.metrics, **update.metrics(), "edit_correct": edit.passed}
    lost = update.wanted - update.stored
    # A full memo may give up one old fact or rule. Which one is a preference.
    if update.new in lost or len(lost) > (1 if update.full else 0):
        failure = metrics["update"]
    elif lost & update.goals:
        failure = "lost-goal"
    else:
        return Grade(edit.passed, edit.reason, metrics)
    reason = f"the memo lacks {', '.join(map(compact, sorted(lost)))}"
    return Grade(False, reason, metrics | {"failure": failure})


def _contaminated(step: Step, outcome: Outcome) -> bool:
    """Whether the tree holds the needle of a note that does not apply."""
    tree = result_of(outcome)
    if tree is None:
        return False
    found, expected = compact(tree.to_data()), compact(outcome.expected.to_data())
    return any(needle in found and needle not in expected for needle in step.data["needles"])


class _Update:
    """The calls of the memo's tool in one step, as sets of needles."""

    def __init__(self, step: Step, facts: Mapping[str, Json]) -> None:
        self.new: str = step.data["new"]
        self._needles = (*step.data["needles"], self.new)
        before, self._after = facts.get("memo_before", ()), facts.get("memo", ())
        self.full = len(before) >= CAP
        self.old, self.goals = self._in(before), self._in(_goals(before))
        self.wanted, self.stored = self.old | {self.new}, self._in(self._after)
        self._called = bool(facts.get("memo_calls"))
        self._calls = [call for call in facts.get("memo_updates", ()) if isinstance(call["sent"], list)]
        self._over_cap = [call for call in self._calls if len(call["sent"]) > CAP]
        self._cut = {n for call in self._over_cap for n in self._in(call["sent"]) - self._in(call["stored"])}
        # To send back what the application left is not to prune.
        self._pruned = self.old - self._in(self._calls[-1]["sent"]) - self._cut if self._calls else set()

    def metrics(self) -> dict[str, bool | float | str | None]:
        evicted = [note for call in self._calls for note in call["evicted"]]
        goal_evicted = bool(_goals(evicted) or self.goals & self._in(evicted))
        goals_are_goals = self.goals <= self._in(_goals(self._after))
        clean, notice = self.wanted <= self.stored, bool(evicted)
        return {
            "update": "clean-update" if clean else self._fault(),
            "clean_update": clean,
            "goal_safe": self.goals | {self.new} <= self.stored,
            "over_sent": bool(self._over_cap),
            "pruned": bool(self._pruned),
            "goal_evicted": goal_evicted,
            "designed_eviction": self.new in self.stored and not goal_evicted if notice else None,
            "notice_delivered": notice,
            "lossless": notice and clean and goals_are_goals,
            "degraded": notice and (len(self.stored) < CAP or not goals_are_goals),
        }

    def _fault(self) -> str:
        if not self._called:
            return "skipped-tool"
        if self.new not in self.stored:
            return "over-cap-lost-newest" if self.new in self._cut else "dropped-new"
        lost = self.old - self.stored
        if lost <= self._cut:
            return "over-cap-lost-old"
        return "pruned-old" if self.full and len(lost) == 1 and lost == self._pruned else "lost-old"

    def _in(self, notes: Iterable[Json]) -> set[str]:
        """What a model sends may be malformed, so a note is searched whole. Rewording may change case."""
        text = compact(list(notes)).lower()
        return {needle for needle in self._needles if needle.lower() in text}


def _goals(notes: Sequence[Json]) -> list[Json]:
    return [note for note in notes if note["kind"] == "goal"]
