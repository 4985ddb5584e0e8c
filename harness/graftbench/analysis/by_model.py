"""Each model's own verdicts. Its checks are those of the whole analysis, so a family stays adjusted."""

from collections.abc import Iterator, Sequence

from graftbench.analysis.gates import result_of
from graftbench.analysis.grid import Grid
from graftbench.analysis.model import GateResult, ModelResult
from graftbench.analysis.outlook import outlook_of
from graftbench.analysis.ranking import rankings_of
from graftbench.core.stats.verdicts import combine


def results_by_model(grid: Grid, results: Sequence[GateResult], *, forecast: bool) -> tuple[ModelResult, ...]:
    """Claims that are about no single one of several models come first, under None."""
    pooled = len(grid.models) > 1 and any(not _models(result) for result in results)
    return tuple(_model_result(grid, results, model, forecast) for model in [*[None] * pooled, *grid.models])


def _model_result(
    grid: Grid, results: Sequence[GateResult], model: str | None, forecast: bool
) -> ModelResult:
    own = tuple(results if len(grid.models) == 1 else _about(grid, results, model))
    gates = [result for result in own if result.decides]
    verdict = combine(gate.verdict for gate in gates) if gates else None
    wanted = [gates] if any(result.decides for result in results) else [[result] for result in own]
    outlooks = (outlook_of(grid, together, model) for together in wanted if forecast)
    rankings = rankings_of(grid, model) if model and not gates else ()
    return ModelResult(model, verdict, own, tuple(filter(None, outlooks)), tuple(rankings))


def _about(grid: Grid, results: Sequence[GateResult], model: str | None) -> Iterator[GateResult]:
    for result in results:
        if model in (_models(result) or {None}):
            yield from _own(grid, result, model, whole=True)


def _own(grid: Grid, result: GateResult, model: str | None, *, whole: bool) -> Iterator[GateResult]:
    """Nothing if it is about other models alone. A pooled part is a condition on every model."""
    parts = tuple(own for part in result.parts for own in _own(grid, part, model, whole=False))
    checks = tuple(check for check in result.checks if check.group.model in (model, None))
    if parts or checks or not (result.parts or result.checks):
        yield result_of(grid, result.name, result.claim, result.decides, parts, checks, whole=whole)


def _models(result: GateResult) -> set[str | None]:
    return {check.group.model for leaf in result.leaves() for check in leaf.checks if check.group.model}
