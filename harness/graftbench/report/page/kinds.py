"""The kind of a failure, in plain words. An outcome or a class that is not listed goes by its own name."""

import re

from graftbench.analysis.model import Row

_OUTCOMES = {
    "invalid": "The reply could not be applied",
    "truncated": "The reply was cut off",
    "asked": "Asked a question and made no edit",
    "refused": "Refused",
    "overflow": "The request was too long for the model",
    "crashed": "The agent crashed, hung or answered rubbish",
}
_CLASSES = {
    "misgrounded": "Changed the wrong node, or nothing",
    "mechanics": "Made the wrong change to the right node",
    "collateral": "Changed other nodes too",
    "partial": "Changed only some of the nodes",
}
"""Of a grader's metric `failure`."""

_PARTICULAR = re.compile(r'"(?:[^"\\]|\\.)*"?|\[[^\]]*\]?|\{[^}]*\}?|(?<![\w-])-?[0-9]+(?:\.[0-9]+)?')
_LONGEST = 100


def kind_of(row: Row) -> str:
    """Empty unless the step failed."""
    if row["success"] is not False:
        return ""
    outcome, failure = row["outcome"], row["metrics"].get("failure")
    if outcome == "invalid" and (code := _pattern(row["reason"].removeprefix(outcome)).lstrip(": ")):
        return f"{_OUTCOMES[outcome]}: {code.partition(',')[0]}"
    if outcome != "wrong":
        return _OUTCOMES.get(outcome, str(outcome))
    if failure and isinstance(failure, str):
        return _CLASSES.get(failure, f"Wrong: {failure}")
    return f"Wrong: {_pattern(row['reason']) or 'the grader gives no reason'}"


def _pattern(reason: str) -> str:
    """Its first clause, without the values that set one step apart from the next."""
    return _PARTICULAR.sub("…", reason).partition(";")[0][:_LONGEST]
