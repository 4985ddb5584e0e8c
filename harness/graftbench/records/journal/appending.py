"""Getting lines onto the disk, and keeping them when the disk is full."""

import asyncio
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from graftbench.records.journal.chain import link

RESERVE_BYTES = 4 << 20


class Appender:
    """A new journal file. A line reaches the kernel at once, so a killed process loses none."""

    def __init__(self, path: Path, reserve: Path | None) -> None:
        """`reserve` is a file that holds disk space back for the replies in flight when the disk fills."""
        self.path = path
        self.records = 0
        self.hash = ""
        self.failure: OSError | None = None
        """Set when a write fails. Later lines wait in memory, and `close` finds them a place."""
        self._file = path.open("xb", buffering=0)
        self._written = 0
        self._unwritten = bytearray()
        self._synced = 0
        self._syncing = asyncio.Lock()
        self._reserve = reserve
        sync_folder(path.parent)
        if reserve:
            try:
                # Zeros would compress to nothing. File systems compress in blocks shorter than this repeat.
                reserve.write_bytes(os.urandom(RESERVE_BYTES // 8) * 8)
            except OSError:
                reserve.unlink(missing_ok=True)

    def append(self, record: bytes) -> str:
        self.hash, line = link(self.hash, record)
        self.records += 1
        self._unwritten += line
        if self.failure is None:
            self._write()
        return self.hash

    async def sync(self) -> None:
        """Return once all lines so far would survive a power cut. Callers that wait share one fsync."""
        needed = self.records
        async with self._syncing:
            if self._synced < needed:
                self._synced = self.records
                await asyncio.to_thread(self.fsync)

    def close(self) -> Path | None:
        """Gives the temporary file that holds the last lines, if the disk would not take them."""
        if self._reserve:
            self._reserve.unlink(missing_ok=True)
        self._write()
        self.fsync()
        self._file.close()
        if not self._unwritten:
            return None
        descriptor, name = tempfile.mkstemp(prefix=_rescue_prefix(self.path, self._written))
        try:
            with os.fdopen(descriptor, "wb") as rescue:
                rescue.write(self._unwritten)
        except OSError:
            Path(name).unlink()
            raise
        return Path(name)

    def _write(self) -> None:
        try:
            while self._unwritten:
                count = self._file.write(self._unwritten)
                self._written += count
                del self._unwritten[:count]
        except OSError as error:
            self.failure = error

    def fsync(self) -> None:
        try:
            os.fsync(self._file.fileno())
        except OSError as error:
            self.failure = error


def take_back_rescued(journal: Path) -> None:
    """Finish a journal whose last lines went to the temporary folder when the disk was full."""
    size = journal.stat().st_size
    for rescue in Path(tempfile.gettempdir()).glob(_rescue_prefix(journal, size) + "*"):
        if rescue.stat().st_uid != journal.stat().st_uid:  # Anybody can write to that folder.
            continue
        try:
            with journal.open("ab") as file:
                file.write(rescue.read_bytes())
                file.flush()
                os.fsync(file.fileno())
        except OSError:
            os.truncate(journal, size)
            raise
        rescue.unlink()
        return


def _rescue_prefix(journal: Path, offset: int) -> str:
    return f"graftbench-{journal.stem}-from-{offset}-"


def sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows cannot open a folder, and does not need to.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
