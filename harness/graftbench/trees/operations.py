"""What the two patch formats share: a JSON array, applied in order, and all or nothing."""

from collections.abc import Callable

from graftbench.canonical import MAX_NESTING, BadJson, Json, loads, nests_deeper
from graftbench.trees.issues import Issue, Rejected

MAX_OPERATIONS = 5000


class BadOperation(Exception):
    """One sentence on why an operation cannot be applied."""


def apply_each(patch: Json, apply: Callable[[dict[str, Json]], None]) -> Rejected | None:
    """`patch` is text, or JSON that is already parsed."""
    try:
        operations = loads(patch) if isinstance(patch, str) else patch
    except BadJson as error:
        return whole("parse-failed", f"This is not JSON: {error}.")
    if not isinstance(operations, list):
        return whole("invalid-patch", "A patch must be a JSON array of operations.")
    if len(operations) > MAX_OPERATIONS or nests_deeper(operations, MAX_NESTING):
        return whole(
            "invalid-patch", f"A patch has at most {MAX_OPERATIONS} operations and {MAX_NESTING} levels."
        )
    for index, operation in enumerate(operations):
        try:
            if not isinstance(operation, dict):
                raise BadOperation("An operation must be a JSON object.")
            apply(operation)
        except BadOperation as error:
            return Rejected((Issue("invalid-patch", str(error), f"(patch op {index})", op_index=index),))
    return None


def whole(code: str, message: str) -> Rejected:
    return Rejected((Issue(code, message, "(patch)"),))
