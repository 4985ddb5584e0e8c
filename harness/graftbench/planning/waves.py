"""How long a run with --batch takes: a call that depends on another goes in a later batch."""

from collections.abc import Mapping, Sequence

from graftbench.core.phrasing import counted
from graftbench.gateway.discounts import discount_of
from graftbench.gateway.models import Model
from graftbench.planning.rehearsal import rehearse
from graftbench.records.journal.files import model_key
from graftbench.study.briefs.study import Study
from graftbench.study.cells import Cell, Index, plan_pairs

_CALLS_A_PAIR = 2


def least_waves(study: Study, cells: Sequence[Cell], models_by_key: Mapping[str, Model]) -> int:
    """For these edits and their judging, going by one cell of each arm: the first with the most steps."""
    waiting = {
        key
        for key, model in models_by_key.items()
        if discount_of(model, embedding=key == "embedder").way == "api"
    }
    if not waiting:
        return 0
    index, longest = Index.of(study), dict[tuple[str, ...], Cell]()
    for cell in sorted(cells, key=lambda cell: -len(index.trimmed(cell).steps)):
        longest.setdefault((cell.section, cell.arm, cell.variant, cell.model), cell)

    def chain(cell: Cell) -> int:
        exchanges = rehearse(study, index.task(cell), index.arm(cell)).exchanges
        return sum(model_key(call.request.role, cell, models_by_key) in waiting for call in exchanges)

    judging = study.brief.judging
    judges = waiting.intersection(judging.judges if judging and plan_pairs(study, cells) else ())
    # Each judge is calibrated in turn, and then all judge at once.
    return max(map(chain, longest.values()), default=0) + _CALLS_A_PAIR * (len(judges) + bool(judges))


def waves_sentence(waves: int) -> str:
    """Empty for none."""
    if not waves:
        return ""
    return (
        f"The calls go in at least {counted(waves, 'wave')} of batches, one after another; corrections add "
        f"more. A provider may take 24 hours over each wave, so allow up to {counted(waves, 'day')}."
    )
