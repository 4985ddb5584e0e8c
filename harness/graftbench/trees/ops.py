"""A list of ops in either dialect of patch: reading it, and saying which op failed."""

import copy
from collections.abc import Callable

from graftbench.core.canonical import MAX_NESTING, Json, nests_deeper
from graftbench.trees.formats import read_json
from graftbench.trees.issues import Rejected, quote, rejected

MAX_OPS = 2_500


class BadOp(Exception):
    """An op that cannot be applied. The message is for the model."""


def run_ops(patch: str | Json, apply: Callable[[dict[str, Json]], None]) -> Rejected | None:
    """Hand each op of a patch, in either dialect, to `apply`, up to the first that raises BadOp."""
    if isinstance(patch, str):
        ops = read_json(patch, "(patch)")
        if isinstance(ops, Rejected):
            return ops
    elif nests_deeper(patch, MAX_NESTING):
        return rejected("too-large", f"A patch nests at most {MAX_NESTING} levels.", "(patch)")
    else:
        ops = copy.deepcopy(patch)
    if not isinstance(ops, list):
        return rejected("invalid-patch", f"A patch must be an array of ops, not {quote(ops)}.", "(patch)")
    if len(ops) > MAX_OPS:
        return rejected("too-large", f"A patch has at most {MAX_OPS:,} ops.", "(patch)")
    for index, op in enumerate(ops):
        try:
            if not isinstance(op, dict):
                raise BadOp(f"An op must be an object, not {quote(op)}.")
            apply(op)
        except BadOp as error:
            return rejected("invalid-patch", str(error), f"(patch op {index})", index)
    return None


def field(op: dict[str, Json], key: str) -> Json:
    if key not in op:
        raise BadOp(f'This op needs "{key}".')
    return op[key]


def text_field(op: dict[str, Json], key: str) -> str:
    value = field(op, key)
    if not isinstance(value, str):
        raise BadOp(f'"{key}" must be a string, not {quote(value)}.')
    return value
