import gc
import sys

import pytest

from graftbench.analysis.shortfalls import shortfall_of
from graftbench.study.briefs import generation
from graftbench.study.briefs.lock import registration
from graftbench.study.briefs.lockfile import read_lock
from graftbench.study.briefs.shortfall import DEFAULT_SIZE
from tests.bundled.studies.bundled import NAMES, bundled

ON_LARGE_TREES = ["AC", "I", "J", "L", "N", "Q", "R", "U"]
"""These begin from the same trees, which take much of the time to grow."""


@pytest.fixture
def trees_grown_once(monkeypatch):
    """A tree taken wrongly from here would break the lock that is being checked."""
    trees, made = {}, generation._made

    def sharing(kind, code, *rest):
        if hasattr(code.module, "Draft"):
            drafting = sys.modules[code.module.Draft.__module__]
            grow = getattr(drafting.start_tree, "unshared", drafting.start_tree)

            def start_tree(source, values, bucket, index):
                if (key := (source.seed, bucket, index)) not in trees:
                    trees[key] = grow(source, values, bucket, index)
                return trees[key]

            start_tree.unshared = grow
            monkeypatch.setattr(drafting, "start_tree", start_tree)
        return made(kind, code, *rest)

    monkeypatch.setattr(generation, "_made", sharing)
    gc.disable()  # Trees have no cycles, and the collector would walk them again and again.
    yield
    gc.enable()


@pytest.mark.usefixtures("trees_grown_once")
@pytest.mark.parametrize(
    "names", [ON_LARGE_TREES, *([name] for name in NAMES if name not in ON_LARGE_TREES)], ids="-".join
)
def test_each_bundled_lock_is_true_at_every_size(names):
    for name in names:
        original = bundled(name)
        assert registration(original).differences == [], name
        assert list(original.broken_invariants()) == [], name
        stored = read_lock(original.path).shortfalls
        assert stored.get(DEFAULT_SIZE) == shortfall_of(original), name
        for size in original.study.brief.sizes:
            larger = bundled.__wrapped__(name, size)
            assert registration(larger).differences == [], name
            assert stored.get(size) is None, name
            for section, tasks in original.study.tasks.items():
                assert larger.study.tasks[section][: len(tasks)] == tasks, name
