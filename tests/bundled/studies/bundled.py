from functools import cache

from graftbench.study.briefs.load import load_study
from tests.conftest import ROOT

NAMES = sorted(path.stem.removeprefix("BRIEF-") for path in (ROOT / "briefs").glob("BRIEF-*.md"))
NOT_OF_THE_SERIES = {"granite", "edit-formats"}


@cache
def bundled(name, size=None):
    return load_study(str(ROOT / f"briefs/BRIEF-{name}.md"), size=size)
