"""Finding the cells that a lab's runs have already bought."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from graftbench.core.errors import GraftbenchError
from graftbench.gateway.attempts import Attempt, Origin
from graftbench.gateway.models import Model
from graftbench.grading.replay import Dialogue, replay
from graftbench.records.journal.chain import journal_paths
from graftbench.records.journal.history import CellHistory, Entry
from graftbench.records.ledger import folder_name, listed_folders
from graftbench.records.manifest import model_hash
from graftbench.records.samples import SampleKeys, arm_hash
from graftbench.records.store import MANIFEST, Run, open_run
from graftbench.study.cells import Cell
from graftbench.study.files.text import display_path
from graftbench.study.lab import current_lab


@dataclass(frozen=True)
class Sample:
    """A finished cell of another run."""

    history: CellHistory
    origins: Sequence[Origin]
    """Of each of its entries. A copy of a copy names the run that paid."""

    def attempts(self, call: int) -> list[Attempt]:
        """Those of one call, whole, and marked as copies."""
        own = [pair for pair in zip(self.history.entries, self.origins, strict=True) if pair[0].call == call]
        (whole,) = self.history.values.calls(entry for entry, _ in own)
        return [replace(a, reused=origin) for a, (_, origin) in zip(whole.attempts, own, strict=True)]

    def continues(self, begun: CellHistory) -> bool:
        """Whether every reply that a cell has so far is a copy of this one's."""
        return all(entry.attempt.reused in self.origins for entry in begun.answered)


class Stock:
    """The lab's runs: those under runs/, those that its ledger lists, and the `others` given."""

    def __init__(self, others: Iterable[Path] = (), warn: Callable[[str], None] = lambda _: None) -> None:
        root = current_lab().root
        stored = (file.parent for depth in ("*", "*/*") for file in root.glob(f"runs/{depth}/{MANIFEST}"))
        folders = {path.resolve() for path in (*stored, *listed_folders(root), *others)}
        self._sources = [_Source(path, root) for path in sorted(folders) if (path / MANIFEST).is_file()]
        self._warn = warn

    def has_others(self, run: Run) -> bool:
        return any(source.path != run.path.resolve() for source in self._sources)

    def find(
        self,
        keys: SampleKeys,
        cells: Sequence[Cell],
        models_by_key: Mapping[str, Model],
        *,
        but: Path | None = None,
        start: Callable[[Cell], Dialogue] | None = None,
    ) -> dict[Cell, Sample]:
        """Of several, the oldest, so that no result decides. With `start`, each request must be the same."""
        wanted, found = keys.of_cells(cells, models_by_key), dict[Cell, Sample]()
        models = set(map(model_hash, models_by_key.values()))
        for source in [source for source in self._sources if not but or source.path != but.resolve()]:
            try:
                held = list(source.samples(keys, wanted, models))
            except (GraftbenchError, OSError, ValueError, LookupError) as error:
                self._sources.remove(source)
                why = (
                    error if isinstance(error, GraftbenchError) else "Its files are not as they were written."
                )
                self._warn(f"Warning: nothing is reused from {display_path(source.path)}. {why}")
                continue
            for cell, sample in held:
                older = cell not in found or sample.origins[0].time < found[cell].origins[0].time
                if older and (start is None or _asks_the_same(start(cell), sample.history)):
                    found[cell] = sample
        return found


class _Source:
    def __init__(self, path: Path, root: Path) -> None:
        self.path, self._name = path, folder_name(path, root)

    @cached_property
    def _run(self) -> Run:
        return open_run(self.path)

    @cached_property
    def _models(self) -> set[str]:
        return set(self._run.manifest.model_hashes().values())

    @cached_property
    def _arms(self) -> set[str]:
        return {arm_hash(condition.arm) for condition in self._run.brief.conditions()}

    @cached_property
    def _keys(self) -> SampleKeys:
        return SampleKeys.of_run(self._run)

    def samples(
        self, keys: SampleKeys, wanted: Mapping[Cell, str], models: set[str]
    ) -> Iterator[tuple[Cell, Sample]]:
        """The cheapest tests come first, since most of a lab's runs have nothing to give."""
        if not (wanted and journal_paths(self.path) and models & self._models):
            return
        if not (keys.arms & self._arms or (self._run.brief.judging and next(iter(wanted)).calibrates)):
            return
        theirs = keys.counterparts(wanted, self._keys)
        held = self._keys.of_cells(theirs.values(), self._run.manifest.models_by_key)
        ours = {other: cell for cell, other in theirs.items() if held.get(other) == wanted[cell]}
        for history in self._run.read(ours, requests=True) if ours else ():
            if history.done and history.answered:
                origins = [entry.attempt.reused or self._origin(history, entry) for entry in history.entries]
                yield ours[history.cell], Sample(history, origins)

    def _origin(self, history: CellHistory, entry: Entry) -> Origin:
        whose = {"run": self._name, "study": self._run.manifest.study, "arm": history.cell.arm}
        where = {"journal": entry.place.path.stem, "line": entry.place.line, "time": entry.time}
        return Origin.from_data(whose | where)


def _asks_the_same(dialogue: Dialogue, history: CellHistory) -> bool:
    return replay(dialogue, history) is None and dialogue.request is None
