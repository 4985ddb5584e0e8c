"""An analysis for programs: one JSON document, and its figures as one CSV table."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from graftbench.analysis.model import (
    Analysis,
    ArmSummary,
    Check,
    Contrast,
    GateResult,
    Group,
    Judge,
    Line,
    Published,
    Table,
)
from graftbench.core.canonical import Json
from graftbench.core.stats.paired import Comparison
from graftbench.core.stats.rates import Rate
from graftbench.report.answers import answers_of
from graftbench.report.answers.model import Answers
from graftbench.report.calls import figures_of
from graftbench.report.methods import methods_of
from graftbench.study.files.csv import write_csv

FORMAT = 1

COLUMNS = (
    *("study", "standing", "kind", "title", "registered", "section", "arm", "variant", "ablation", "model"),
    *("by", "against", "judge", "n", "count", "first_only", "second_only", "estimate", "low", "high", "p"),
    *("blocked", "missing", "published", "verdict", "original", "note", "lost_at_correlation"),
)


def as_json(analysis: Analysis) -> dict[str, Json]:
    """Rates and differences are proportions, and what is unknown is null."""
    heading = ("study", "question", "size", "standing", "notice", "witness", "verdict", "sentence", "alpha")
    return {
        "format": FORMAT,
        "alerts": list(analysis.alerts),
        **{key: getattr(analysis, key) for key in heading},
        "runs": list(analysis.runs),
        "models": list(analysis.models),
        "gates": [_gate(gate) for gate in analysis.gates if gate.decides],
        "hypotheses": [_gate(gate) for gate in analysis.gates if not gate.decides],
        "tables": [_table(table) for table in (*analysis.tables, *analysis.curves)],
        "comparisons": [_contrast(contrast) for contrast in analysis.comparisons],
        "judged": [_contrast(contrast) for contrast in analysis.judged],
        "judges": [_judge(judge) for judge in analysis.judges],
        "arms": [_arm(arm) for arm in analysis.arms],
        "deviations": list(analysis.deviations),
        "amendments": [asdict(amendment) for amendment in analysis.amendments],
        "warnings": list(analysis.warnings),
        "answers": _answers(answers_of(analysis)),
        "spending": asdict(analysis.spending),
        "methods": asdict(methods_of(analysis)),
    }


def as_csv(analysis: Analysis) -> str:
    whole: dict[str, Json] = {
        "kind": "study",
        "title": analysis.question,
        "verdict": analysis.verdict,
        "note": analysis.notice,
    }
    rows: list[dict[str, Json]] = [{"kind": "alert", "note": text} for text in analysis.alerts]
    rows += [whole, *_csv_rows(as_json(analysis))]
    for arm in analysis.arms:
        figures = {
            key: count for key, count in (figures_of(arm.calls) | {**arm.calls.leniencies}).items() if count
        }
        rows += (
            {"kind": "calls", "title": k, **_flat(_group(arm.group)), "count": n} for k, n in figures.items()
        )
    rows += ({"kind": "reused", "title": run, "count": n} for run, n in analysis.spending.reused.items())
    rows += ({"kind": "deviation", "note": text} for text in analysis.deviations)
    rows += ({"kind": "warning", "note": text} for text in analysis.warnings)
    return write_csv(({"study": analysis.study, "standing": analysis.standing, **r} for r in rows), COLUMNS)


def _csv_rows(data: dict[str, Json]) -> Iterator[dict[str, Json]]:
    for kind, key in (("gate", "gates"), ("hypothesis", "hypotheses")):
        yield from (row for gate in data[key] for row in _gate_rows(kind, gate))
    for table in data["tables"]:
        for line in table["lines"]:
            kind = "rate" if "rate" in line else "value"
            figures = {"count": line.get("successes"), "estimate": line[kind]}
            yield {
                "kind": kind,
                "title": table["title"],
                "registered": table["registered"],
                **_flat(line),
                **figures,
            }
    for kind, key in (("comparison", "comparisons"), ("judged", "judged")):
        for found in data[key]:
            yield {
                "kind": kind,
                **_flat(found),
                "estimate": found["difference"],
                "missing": sum(found["missing"]),
            }
    for arm in data["arms"]:
        group = {key: arm[key] for key in ("section", "arm", "variant", "ablation", "model")}
        for outcome, count in arm["outcomes"].items():
            yield {
                "kind": "outcome",
                "title": outcome,
                **group,
                "n": sum(arm["outcomes"].values()),
                "count": count,
            }
        for kind in ("total", "per_solved_task"):
            yield from ({"kind": kind, "title": key, **group, "estimate": v} for key, v in arm[kind].items())


def _gate_rows(kind: str, gate: dict[str, Json]) -> Iterator[dict[str, Json]]:
    verdicts = {key: gate[key] for key in ("verdict", "original", "lost_at_correlation")}
    yield {"kind": kind, "title": gate["name"], **verdicts, "note": gate["reason"]}
    for check in gate["checks"]:
        yield {
            "kind": "check",
            "title": gate["name"],
            **_flat(check),
            "note": check["found"] or check["reason"],
        }
    for part in gate["parts"]:
        yield from _gate_rows("part", part)


def _flat(item: dict[str, Json]) -> dict[str, Json]:
    terms = {key: ";".join(f"{k}={v}" for k, v in item.get(key, {}).items()) for key in ("by", "published")}
    return {**item, **terms}


def _answers(answers: Answers) -> dict[str, Json]:
    models = [
        {
            **{key: getattr(own, key) for key in ("model", "verdict", "word")},
            "points": [
                {key: getattr(point, key) for key in ("name", "verdict", "word", "claim")}
                | {"details": [detail.text for detail in point.details]}
                for point in own.points
            ],
            "next": [*map(asdict, own.next)],
            "figure": asdict(own.figure) if own.figure else None,
        }
        for own in answers.models
    ]
    heading = {key: getattr(answers, key) for key in ("is_finding", "headline", "caution")}
    return heading | {"models": models, "next": [*map(asdict, answers.next)]}


def _group(group: Group) -> dict[str, Json]:
    return {key: value for key, value in asdict(group).items() if key != "label"}


def _published(figures: Sequence[Published]) -> dict[str, Json]:
    return {"published": dict(figures)}


def _clustering(found: Rate | Comparison) -> dict[str, Json]:
    worst = list(found.worst_case) if found.worst_case else None
    return {key: getattr(found, key) for key in ("clusters", "design_effect", "icc_floor")} | {
        "worst_case": worst
    }


def _rate(rate: Rate) -> dict[str, Json]:
    return {key: getattr(rate, key) for key in ("n", "successes", "rate", "low", "high")} | _clustering(rate)


def _difference(found: Comparison) -> dict[str, Json]:
    keys = ("n", "first_only", "second_only", "difference", "low", "high", "p")
    return {key: getattr(found, key) for key in keys} | _clustering(found)


def _line(line: Line) -> dict[str, Json]:
    figures = _rate(line.rate) if line.rate else {"n": line.n, "value": line.value}
    left_out = {"blocked": line.blocked, "missing": line.missing}
    return _group(line.group) | figures | left_out | _published(line.published)


def _table(table: Table) -> dict[str, Json]:
    keys = {"metric", "where", "per", "stat", "by", "pool", *["among"] * bool(table.measure.among)}
    measure = table.measure.model_dump(mode="json", include=keys)
    return {
        "title": table.title,
        "registered": table.registered,
        **measure,
        "lines": [*map(_line, table.lines)],
    }


def _contrast(contrast: Contrast) -> dict[str, Json]:
    return {
        **{key: getattr(contrast, key) for key in ("title", "registered")},
        **_group(contrast.group),
        **{key: getattr(contrast, key) for key in ("against", "judge", "margin")},
        **_difference(contrast.found),
        "blocked": contrast.blocked,
        "with_blocked": _difference(contrast.with_blocked) if contrast.with_blocked else None,
        "missing": list(contrast.missing),
        "unpaired": contrast.unpaired,
        **({"flips": contrast.flips} if contrast.judge else {}),
        **_published(contrast.published),
    }


def _check(check: Check) -> dict[str, Json]:
    keys = ("verdict", "original", "found", "reason", "p", "adjusted_p", "original_p")
    return _group(check.group) | {key: getattr(check, key) for key in keys} | _footing(check)


def _gate(gate: GateResult) -> dict[str, Json]:
    keys = ("name", "says", "rule", "verdict", "reason", "original", "original_rule")
    members = {"checks": [*map(_check, gate.checks)], "parts": [*map(_gate, gate.parts)]}
    return {key: getattr(gate, key) for key in keys} | _footing(gate) | members


def _footing(result: Check | GateResult) -> dict[str, Json]:
    return {"lost_at_correlation": finite(result.lost_at), "unchecked": result.unchecked}


def finite(correlation: float | None) -> float | None:
    """Null too for a pass that no correlation would lose."""
    return None if correlation == math.inf else correlation


def _judge(judge: Judge) -> dict[str, Json]:
    agreement = judge.agreement
    return {
        **asdict(judge),
        "calibration": [asdict(part) for part in judge.calibration],
        "agreement": {**_rate(agreement.raw), "kappa": agreement.kappa} if agreement else None,
    }


def _arm(arm: ArmSummary) -> dict[str, Json]:
    return {
        **_group(arm.group),
        **_rate(arm.rate),
        "outcomes": {outcome: len(rows) for outcome, rows in arm.outcomes.items()},
        "tasks": arm.tasks,
        "solved_tasks": arm.solved_tasks,
        "total": dict(arm.total),
        "per_solved_task": dict(arm.per_solved_task),
        "calls": asdict(arm.calls),
        "setup": dict(arm.setup),
    }
