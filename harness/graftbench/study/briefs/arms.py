"""Arms by label: a brief's own, then those shared in its lab's briefs/arms.yaml, then the bundled ones."""

from collections.abc import Iterator

from graftbench.core.errors import suggest
from graftbench.core.schema import merge
from graftbench.episode.arm import Arm
from graftbench.study.files.document import Document
from graftbench.study.files.yaml import read_yaml
from graftbench.study.lab.places import Lab, LabFile

SHARED_ARMS = "briefs/arms.yaml"
MAX_CHAIN = 20


class ArmResolver:
    """Reads a file of shared arms only when a label needs it, and validates only the arms asked for."""

    def __init__(self, lab: Lab, own: Document) -> None:
        self._own = own
        self._shelves = [LabFile(each, SHARED_ARMS) for each in lab.with_bundled]
        self._read: dict[LabFile, Document] = {}
        self.files: set[LabFile] = set()
        """The files from which an arm was taken."""

    def resolve(self, label: str) -> Arm:
        return self._arm(label, 0, self._own.at(label), ())

    def _arm(self, label: str, start: int, asker: Document, chain: tuple[tuple[int, str], ...]) -> Arm:
        level, definition = self._definition(label, start, asker)
        if (level, label) in chain or len(chain) >= MAX_CHAIN:
            labels = " > ".join((*(name for _, name in chain), label))
            raise asker.error(f"extends goes in a circle or past {MAX_CHAIN} arms ({labels}); shorten it.")
        if not isinstance(definition.data, dict):
            raise definition.error(f'{definition.name} is not an arm; give its parts, or write "shared".')
        parts = {key: value for key, value in definition.data.items() if key != "extends"}
        if "extends" in definition.data:
            base = definition.at("extends").validated(str)
            # An arm that extends its own label means the shared arm that it hides.
            arm = self._arm(base, level + (base == label), definition.at("extends"), (*chain, (level, label)))
            parts = merge(arm.declared(), parts)
        return definition.holding(parts).validated(Arm, also=("extends",))

    def _definition(self, label: str, start: int, asker: Document) -> tuple[int, Document]:
        known: list[str] = []
        for level, (file, document) in enumerate(self._documents()):
            defined = [name for name, parts in document.data.items() if parts not in (None, "shared")]
            if level >= start and label in defined:
                self.files |= {file} if file else set()
                return level, document.at(label)
            known += defined if level >= start else ()
        raise asker.error(f'no arm "{label}" is defined here or in {SHARED_ARMS}; {suggest(label, known)}')

    def _documents(self) -> Iterator[tuple[LabFile | None, Document]]:
        yield None, self._own
        for file in self._shelves:
            if file not in self._read and file.lab.inside(file.name).is_file():
                document = read_yaml(file.path)
                self._read[file] = document.holding(document.data or {})
                if not isinstance(self._read[file].data, dict):
                    raise document.error(
                        "the file is not a mapping; give each label its arm, as label: {...}."
                    )
            if file in self._read:
                yield file, self._read[file]
