"""Briefs and grades made by hand, so that each test states the counts that it is about."""

import yaml

from graftbench.analysis.build import Evidence, analysis_of
from graftbench.analysis.gates import evaluate
from graftbench.study.briefs.schema import Brief

OUTCOMES = {"1": "correct", "0": "wrong", "b": "blocked", "?": "unfinished", "i": "invalid", "d": "diverged"}


def brief(plan="", arms="A B", variants=None, **keys):
    data = {
        "question": "Does it?",
        "arms": {arm: {} for arm in arms.split()},
        "sections": {"main": {"corpus": {"generator": "edits"}, "variants": variants or {}}},
    }
    return Brief.model_validate(data | keys | (yaml.safe_load(plan) or {}))


def row(arm, task, step, mark, **keys):
    outcome = OUTCOMES[mark]
    ran = mark not in "b?d"
    spent = {"tokens": 110, "input_tokens": 100, "output_tokens": 10, "editor_input_tokens": 100}
    spent |= {"cost": 0.01, "seconds": 1.0}
    return {
        **{
            "section": "main",
            "task": task,
            "step": step,
            "arm": arm,
            "variant": "",
            "model": "m",
            "repeat": 1,
        },
        **{
            "success": mark == "1" if ran else None,
            "outcome": outcome,
            "reason": "",
            "tags": {},
            "metrics": {},
        },
        **{"rounds": int(ran), "calls": int(ran), "tool_calls": 0, "tool_errors": 0},
        "first_reply": ("invalid" if mark == "i" else "valid") if ran else None,
        **{"cached_tokens": None, "reasoning_tokens": None},
        **(spent if ran else dict.fromkeys(spent)),
        **keys,
    }


def sessions(arm, marks, start=0, **keys):
    """A task for each word, and a step for each mark in it (see OUTCOMES)."""
    return [
        row(arm, f"t{number}", step, mark, **keys)
        for number, word in enumerate(marks.split(), start)
        for step, mark in enumerate(word, 1)
    ]


def edits(arm, marks, start=0, **keys):
    """A task of one step for each mark."""
    return sessions(arm, " ".join(marks), start, **keys)


def gate(claim, rows, judgements=(), **keys):
    return evaluate(brief(f"gates: {{G: {{{claim}}}}}", **keys), rows, judgements)[0]


def analysed(study, rows, judgements=(), standing="confirmatory", **keys):
    evidence = Evidence(
        "run", "S", study, standing, True, ("run",), rows, [0] * len(rows), judgements, **keys
    )
    return analysis_of(evidence)
