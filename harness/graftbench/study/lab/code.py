"""A lab's generators and graders, run from the very text that is hashed.

A file and the siblings it imports are read once, and mounted in memory as a package named after their hash.
So no stale .pyc is run, an edited file is a new package, and two labs never share a module.
"""

import ast
import importlib
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.machinery import ModuleSpec
from pathlib import PurePosixPath
from types import ModuleType
from typing import Any

from graftbench.core.canonical import digest
from graftbench.core.errors import GraftbenchError, InputError
from graftbench.study.files.text import MEGABYTE, display_path, read_text
from graftbench.study.lab.places import BUNDLED, LabFile
from graftbench.study.lab.released import hashed_code

MAX_BYTES = 4 * MEGABYTE

_BUNDLED_PACKAGE = ("graftbench", "bundled")


@dataclass(frozen=True)
class Code:
    file: LabFile
    sources: Mapping[LabFile, str]
    """The file, and every file of its lab or the bundled one that it imports."""

    @classmethod
    def read(cls, file: LabFile) -> "Code":
        return cls(file, _with_imports(file, {}))

    def digest(self, edition: int) -> str:
        """As a lock of this edition has it, which no comment or refactoring of bundled code changes."""
        sources = _with_imports(self.file, hashed_code(edition), self.sources)
        return digest(sorted((found.name, text) for found, text in sources.items()))

    @cached_property
    def module(self) -> ModuleType:
        package = f"_graftbench_lab_{digest([str(self.file.path), *self.sources.values()])[:16]}"
        _MOUNTS.code[package] = self
        if _MOUNTS not in sys.meta_path:
            sys.meta_path.insert(0, _MOUNTS)
        with self.reporting_errors():
            return importlib.import_module(
                f"{package}.{self.file.name.removesuffix('.py').replace('/', '.')}"
            )

    def function(self, name: str, signature: str) -> Any:
        found = getattr(self.module, name, None)
        if not callable(found):
            raise InputError(
                f"{display_path(self.file.path)} has no function {name}; define {name}({signature})."
            )
        return found

    @contextmanager
    def reporting_errors(self) -> Iterator[None]:
        """Report a failure of a user's code as their mistake, at their line. Ours stays a traceback."""
        try:
            # What a lab's code prints is no result, and would spoil --json.
            with redirect_stdout(sys.stderr):
                yield
        except GraftbenchError:
            raise
        except (Exception, SystemExit) as error:
            if self.file.lab == BUNDLED:
                raise
            own = {str(found.path) for found in self.sources if found.lab == self.file.lab}
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in own]
            where = (
                f"{display_path(frames[-1].filename)}, line {frames[-1].lineno}"
                if frames
                else display_path(self.file.path)
            )
            missing = isinstance(error, ModuleNotFoundError)
            hint = '; import a file of the lab as in "from . import words"' if missing else ""
            raise InputError(f"{where}: {type(error).__name__}: {error}{hint}.") from None


def _with_imports(
    file: LabFile, bundled: Mapping[str, str], known: Mapping[LabFile, str] | None = None
) -> dict[LabFile, str]:
    """The text of a file and of all that it imports. `bundled` gives texts in place of the bundled lab's."""
    sources: dict[LabFile, str] = {}
    pending = list(_files_of(file, PurePosixPath(file.name).with_suffix("").parts))
    seen: set[LabFile] = set()
    while pending:
        if (found := pending.pop()) in seen:
            continue
        seen.add(found)
        if found.lab == BUNDLED and found.name in bundled:
            sources[found] = bundled[found.name]
        elif known and found in known:
            sources[found] = known[found]
        elif found.lab.inside(found.name).is_file():
            sources[found] = read_text(found.path, MAX_BYTES)
        pending += _imported_by(found, sources.get(found, ""))
    return sources


def _files_of(importer: LabFile, module: tuple[str, ...]) -> Iterator[LabFile]:
    """The files that importing this module of the importer's lab would run, if they exist."""
    for length in range(1, len(module) + 1):
        stem = "/".join(module[:length])
        yield from (LabFile(importer.lab, name) for name in (f"{stem}/__init__.py", f"{stem}.py"))


def _imported_by(file: LabFile, source: str) -> Iterator[LabFile]:
    folder = PurePosixPath(file.name).parts[:-1]
    for level, module in _imports(source, str(file.path)):
        if level:
            yield from _files_of(file, (*folder[: max(len(folder) - level + 1, 0)], *module))
        elif module[:2] == _BUNDLED_PACKAGE:
            yield from _files_of(LabFile(BUNDLED, ""), module[2:])


@lru_cache(maxsize=256)
def _imports(source: str, path: str) -> frozenset[tuple[int, tuple[str, ...]]]:
    """Each name that may be an imported module, after its count of leading dots."""
    try:
        pending: list[ast.AST] = [ast.parse(source, path)]
    except (SyntaxError, RecursionError, MemoryError) as error:
        line, problem = getattr(error, "lineno", 1), getattr(error, "msg", "it is nested too deeply")
        raise InputError(f"{display_path(path)}, line {line}: this is not valid Python: {problem}.") from None
    found: set[tuple[int, tuple[str, ...]]] = set()
    while pending:
        node = pending.pop()
        if isinstance(node, ast.ImportFrom):
            package = node.module.split(".") if node.module else []
            found |= {(node.level, (*package, alias.name)) for alias in node.names}
        elif isinstance(node, ast.Import):
            found |= {(0, tuple(alias.name.split("."))) for alias in node.names}
        elif not isinstance(node, ast.expr):
            pending += ast.iter_child_nodes(node)
    return frozenset(found)


class _Mounts:
    """The finder and loader of mounted packages."""

    def __init__(self) -> None:
        self.code: dict[str, Code] = {}

    def find_spec(self, fullname: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, *parts = fullname.split(".")
        if (code := self.code.get(package)) is None:
            return None
        lab, stem = code.file.lab, "/".join(parts)
        files = (LabFile(lab, f"{stem}/__init__.py"), LabFile(lab, f"{stem}.py"))
        file = next((file for file in files if file in code.sources), None)
        is_package = not parts or any(found.name.startswith(f"{stem}/") for found in code.sources)
        if file is None and not is_package:
            return None
        spec = ModuleSpec(
            fullname,
            self,  # type: ignore[arg-type]  # importlib.abc, whose Loader this is, is slow to import.
            origin=str(file.path) if file else None,
            loader_state=code.sources[file] if file else "",
            is_package=is_package,
        )
        spec.has_location = file is not None
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if (spec := module.__spec__) and spec.origin:
            exec(compile(spec.loader_state, spec.origin, "exec", dont_inherit=True), module.__dict__)


_MOUNTS = _Mounts()
