"""A comparison as `--json` prints it."""

from graftbench.analysis.compare import Answer
from graftbench.analysis.measures import Scores
from graftbench.core.canonical import Json
from graftbench.core.stats.paired import Comparison
from graftbench.core.stats.rates import Rate
from graftbench.report.comparison.opening import opening
from graftbench.report.data import finite


def as_data(answer: Answer) -> dict[str, Json]:
    found, numeric = answer.comparison, isinstance(answer.measure, Scores)
    levels = list(zip(answer.names, answer.levels, strict=False))
    return {
        "format": 1,
        "standing": "exploratory",
        "summary": " ".join(opening(answer)),
        "arms": answer.names,
        "sources": [
            {"file": str(file.table.path), "harness": file.harness or None, "score": file.score}
            for _, file, _ in answer.arms
        ],
        **_estimates(found),
        "rates": [
            {"arm": arm, "successes": r.successes, "n": r.n, "rate": r.rate, "low": r.low, "high": r.high}
            for arm, r in levels
            if isinstance(r, Rate)
        ],
        "means": [
            {"arm": arm, "n": m.n, "mean": m.mean, "low": m.low, "high": m.high}
            for arm, m in levels
            if not isinstance(m, Rate)
        ],
        "clusters": found.clusters,
        "design_effect": None if numeric else found.design_effect,
        "icc_floor": found.icc_floor if found.clustered and not numeric else None,
        "worst_case": found.worst_case and found.worst_case._asdict(),
        "margin": answer.margin,
        "verdicts": answer.verdicts,
        "lost_at_correlation": {claim: finite(lost) for claim, lost in answer.lost_at.items()},
        "rerolled": [gap._asdict() for gap in answer.rerolled],
        "missing": [gap._asdict() for gap in answer.missing],
        "errors": [{**gap._asdict(), "error": message} for gap, message in answer.errors],
        "missing_against_first": answer.filled and _estimates(answer.filled[0]),
        "missing_for_first": answer.filled and _estimates(answer.filled[1]),
        "blocked": [gap._asdict() for gap in answer.blocked],
        "blocked_as_failed": answer.blocked_as_failed and _estimates(answer.blocked_as_failed),
    }


def _estimates(found: Comparison) -> dict[str, Json]:
    keys = ("n", "first_only", "second_only", "p", "difference", "low", "high")
    return {key: getattr(found, key) for key in keys}
