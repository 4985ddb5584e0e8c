"""Zip archives, read in memory one member at a time, and never further than the limits."""

import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graftbench.core.errors import InputError
from graftbench.study.files.text import MEGABYTE

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

MAX_UNPACKED = 1024 * MEGABYTE
MAX_MEMBER = 200 * MEGABYTE


class Archive:
    def __init__(self, path: Path, raw: bytes) -> None:
        self.path = path
        with self._refusing("the archive is cut short or damaged"):
            self._zip = zipfile.ZipFile(io.BytesIO(raw))
        self.sizes = {member.filename: member.file_size for member in self._zip.infolist()}
        """Unpacked, by name. Of two members with one name, the later counts."""
        limits = [(name, size, MAX_MEMBER) for name, size in self.sizes.items()]
        for what, size, limit in [("the archive", sum(self.sizes.values()), MAX_UNPACKED), *limits]:
            if size > limit:
                raise InputError(
                    f"{path}: {what} would unpack to {size / MEGABYTE:,.0f} MB, past the limit of "
                    f"{limit / MEGABYTE:,.0f} MB; export its scores as a table."
                )

    def read(self, name: str) -> bytes:
        with self._refusing(f"{name} in the archive is damaged"), self._zip.open(name) as member:
            # Without a size, all that the member really holds is unpacked before it is cut to what it claims.
            return member.read(self.sizes[name] + 1)

    @contextmanager
    def _refusing(self, fault: str) -> Iterator[None]:
        try:
            yield
        except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, OSError, ValueError) as error:
            raise InputError(f"{self.path}: {fault} ({error}); copy it again.") from None
        except RuntimeError:
            raise InputError(
                f"{self.path}: the archive is encrypted, or packed in an unknown way; give the original file."
            ) from None
