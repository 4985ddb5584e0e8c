"""Study AF's gate for a goal in a note, on the verdicts that were published."""

import pytest

from graftbench.analysis.gates import evaluate
from tests.analysis.grades import edits
from tests.analysis.test_judged import judged
from tests.bundled.studies.bundled import bundled

ARM = "AF-memo-restate"


@pytest.mark.parametrize(("model", "ours"), [(0, "inconclusive"), (1, "fail")])
def test_what_passed_by_the_primary_judge_alone_does_not_pass_by_both(model, ours):
    brief = bundled("AF").study.brief
    judgements = []
    for role in brief.judging.judges:
        counts = map(int, brief.tables[0].published[f"{ARM} {role}"][model].split("/"))
        marks = "".join(mark * count for mark, count in zip("wlt", counts, strict=True))
        judgements += (row | {"arm": ARM} for row in judged(role, marks))
    judging = brief.judging.model_copy(update={"bars": {"known": 3}})  # The probes that `judged` makes.
    brief = brief.model_copy(update={"judging": judging, "gates": {"H2": brief.gates["H2"]}})
    [gate] = evaluate(brief, edits(ARM, "1" * 30) + edits("AF-control", "1" * 30), judgements)
    assert (gate.verdict, gate.original) == (ours, "pass")
