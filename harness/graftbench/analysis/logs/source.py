"""A file or folder of results, read once and offered to each harness's reader in the form that it needs."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from graftbench.core.canonical import Json
from graftbench.study.files.archive import Archive
from graftbench.study.files.table import MAX_BYTES, Table, is_json, json_values, table_in
from graftbench.study.files.text import decode, display_path, read_bytes


class Source:
    def __init__(self, path: Path, expected: Sequence[str]) -> None:
        """`expected` are the columns by which the header of a plain table is found."""
        self.path, self.expected = path, expected
        self.archive: Archive | None = None
        self.text = ""
        if not path.is_dir():
            raw = read_bytes(path, MAX_BYTES)
            if raw.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                self.archive = Archive(path, raw)
            else:
                self.text = decode(raw, display_path(path))
        self._head = list(islice(json_values(path, self.text), 2)) if is_json(self.text) else []

    @property
    def first(self) -> dict[str, Json]:
        """The JSON object that the file is, or begins with. Empty for other kinds of file."""
        return self._head[0][1] if self._head else {}

    @property
    def is_one_object(self) -> bool:
        return len(self._head) == 1

    def values(self) -> Iterator[tuple[str, Json]]:
        """Each JSON value, with its place."""
        return json_values(self.path, self.text) if len(self._head) > 1 else iter(self._head)

    @cached_property
    def table(self) -> Table:
        return table_in(self.path, self.text, self.expected)
