"""Jinja with a budget. Its own sandbox keeps a template from reaching Python, but not from running for ever.

So the language is cut down to what prompts need, and whatever can repeat or grow is charged for: each turn
of a loop, each value that an expression builds or goes through, and the output. What can grow in one leap is
charged first.

MiniJinja has a budget built in, but renders some templates differently (`indent` drops a last newline, 1e-07
prints as 0.0000001), which would change the requests that a lock has registered.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from jinja2 import StrictUndefined, Template, Undefined, nodes, pass_context
from jinja2.filters import do_indent
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment, safe_range
from jinja2.visitor import NodeTransformer

from graftbench.core.canonical import compact

MAX_STEPS = 500_000
MAX_CHARACTERS = 64 * 2**20

_BUDGET = "the budget"  # With a space, so that no template can name it.
_STATEMENTS = (nodes.Output, nodes.If, nodes.For, nodes.Assign)
_CALLS = {"items", "keys", "values", "get", "to_data", "startswith", "endswith", "cycle", "safe_range"}
_TESTS = ("defined", "undefined", "none", "string", "number", "mapping", "eq", "equalto", "ne", "in")
_FILTERS = ("capitalize", "default", "first", "last", "length", "lower", "string", "title", "upper")
_LIST_FILTERS = (
    *("dictsort", "items", "list", "reject", "rejectattr"),
    *("reverse", "select", "selectattr", "sort", "unique"),
)
_SHORT = 100
"""Comparing with a constant of this length takes no time, whatever the other side is."""


class Refused(Exception):
    def __init__(self, sentence: str, lineno: int | None = None) -> None:
        super().__init__(sentence)
        self.lineno = lineno


def render(source: str, values: Mapping[str, object]) -> str:
    budget, pieces = _Budget(), []
    for piece in _compiled(source).generate({**values, _BUDGET: budget}):
        budget.spend(characters=len(piece))
        pieces.append(piece)
    return "".join(pieces)


class _Budget:
    def __init__(self) -> None:
        self.steps, self.characters = MAX_STEPS, MAX_CHARACTERS

    def spend(self, steps: int = 0, characters: int = 0) -> None:
        self.steps -= steps
        self.characters -= max(characters, 0)
        if self.steps < 0 or self.characters < 0:
            limit = f"{MAX_STEPS:,} steps or {MAX_CHARACTERS // 2**20} MB"
            raise Refused(f"this prompt passes the limit of {limit}; loop and repeat less")

    def weigh(self, value: object, times: int = 1) -> None:
        """Charge for a value as it would be printed, so a list that holds another twice costs double."""
        pending = [value]
        while pending:
            item = pending.pop()
            if isinstance(item, dict):
                item = [*item, *item.values()]
            if isinstance(item, list | tuple | range):
                self.spend(steps=len(item) * times)
                pending += () if isinstance(item, range) else item
            elif not isinstance(item, Undefined):
                self.spend(characters=len(str(_printable(item))) * times)


def _printable(value: object) -> object:
    # A method prints as its address in memory, so the request would differ each time and no run could resume.
    if callable(value) and not isinstance(value, Undefined | LoopContext):
        raise Refused("this is a method, and not a value; add () to it, or use a filter")
    return value


def _budget(context: Context) -> _Budget:
    budget: _Budget = context.parent[_BUDGET]
    return budget


@pass_context
def _weighed(context: Context, value: object) -> object:
    _budget(context).weigh(value)
    return value


@pass_context
def _counted(context: Context, items: Iterable[object], steps: int) -> Iterator[object]:
    for item in items:
        _budget(context).spend(steps)
        yield item


def _item_by_item(apply: Callable[..., Any]) -> Callable[..., object]:
    """A filter that goes through its input, text included, and may hold each item against its arguments."""

    @pass_context
    def metered(context: Context, items: Any, /, *arguments: object, **named: object) -> object:
        count = 0 if isinstance(items, Undefined) else len(items)
        _budget(context).spend(count)
        _budget(context).weigh([*arguments, *named.values()], count)
        result = context.call(apply, items, *arguments, **named)
        return list(result) if isinstance(result, Iterator) else result

    return metered


def _join(items: Iterable[object], separator: str = "") -> str:
    return separator.join(map(str, items))


@pass_context
def _replace(context: Context, text: str, old: str, new: str) -> str:
    _budget(context).spend(characters=text.count(old) * len(new))
    return text.replace(old, new)


@pass_context
def _trim(context: Context, text: object, chars: str | None = None) -> str:
    _budget(context).spend(characters=len(str(text)) * len(chars or ""))
    return str(text).strip(chars)


@pass_context
def _indent(context: Context, text: str, width: int = 4, first: bool = False) -> str:
    _budget(context).spend(characters=(len(text.splitlines()) + 1) * int(width))
    return do_indent(text, int(width), first)


def _json(value: object) -> str:
    # Printing an undefined name raises the error that names it.
    return compact(str(value) if isinstance(value, Undefined) else value)


class _Environment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"+", "-", "*", "%", "**"})

    def is_safe_callable(self, obj: Callable[..., Any]) -> bool:
        if getattr(obj, "__name__", "") in _CALLS or isinstance(obj, Undefined):
            return True
        raise Refused("a prompt cannot call this; use a filter, such as upper or replace")

    def call(self, context: Context, function: Any, /, *arguments: Any, **named: Any) -> Any:
        _budget(context).weigh(arguments)
        result = super().call(context, function, *arguments, **named)
        if isinstance(result, dict):  # As from to_data. Views and ranges cost nothing until they are read.
            _budget(context).weigh(result)
        return result

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if isinstance(left, int | float) and isinstance(right, int | float):
            if operator == "**" or max(abs(left), abs(right)) > 2**53:
                raise Refused("a prompt cannot use powers or huge numbers; write the number out")
        elif operator == "*":
            times, repeated = (left, right) if isinstance(left, int) else (right, left)
            _budget(context).weigh(repeated, max(int(times), 0))
        elif operator == "+":
            _budget(context).weigh((left, right))
        else:
            raise Refused(f'in a prompt "{operator}" is for numbers only; join text with "~"')
        return super().call_binop(context, operator, left, right)


_JINJA = _Environment(
    undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, optimized=False, finalize=_printable
)
_JINJA.globals = {"range": safe_range}
_JINJA.tests = {name: _JINJA.tests[name] for name in _TESTS}
_JINJA.filters = {
    **{name: _JINJA.filters[name] for name in _FILTERS},
    **{name: _item_by_item(_JINJA.filters[name]) for name in _LIST_FILTERS},
    "indent": _indent,
    "join": _item_by_item(_join),
    "json": _json,
    "replace": _replace,
    "trim": _trim,
}
_OFFERED = sorted(_JINJA.filters)
_JINJA.filters |= {"_weighed": _weighed, "_counted": _counted}


class _Meter(NodeTransformer):
    """Refuses what is not offered, and puts the charges into the template's syntax tree."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        if isinstance(node, nodes.Stmt) and (
            not isinstance(node, _STATEMENTS) or getattr(node, "recursive", False)
        ):
            raise Refused("a prompt's only statements are if, for and set; write this part out", node.lineno)
        if isinstance(node, nodes.Filter) and node.name not in _OFFERED:
            raise Refused(f'there is no filter "{node.name}"; use one of {", ".join(_OFFERED)}', node.lineno)
        node = super().generic_visit(node)
        if isinstance(node, nodes.For):
            size = nodes.Const(sum(1 for _ in node.find_all(nodes.Node)))
            node.iter = _through("_counted", node.iter, size)
        elif _goes_through_its_parts(node):
            _Inputs().generic_visit(node)
        builds = nodes.Filter | nodes.List | nodes.Dict | nodes.Tuple
        return _through("_weighed", node) if isinstance(node, builds) and _is_read(node) else node


class _Inputs(NodeTransformer):
    """Charges for the values that one expression is given."""

    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        if isinstance(node, nodes.Helper | nodes.Slice):  # Such as `in x`, `key=x` and `x:y`.
            return self.generic_visit(node)
        weighed = isinstance(node, nodes.Filter) and node.name == "_weighed"
        return node if weighed or _is_short(node) else _through("_weighed", node)


def _goes_through_its_parts(node: nodes.Node) -> bool:
    if isinstance(node, nodes.Compare):
        return not all(other.op in ("eq", "ne") and _is_short(other.expr) for other in node.ops)
    if isinstance(node, nodes.Getitem):
        return not _is_short(node.arg)
    return isinstance(node, nodes.Filter | nodes.Test | nodes.Concat)


def _is_short(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Const) and len(str(node.value)) <= _SHORT


def _is_read(node: nodes.Expr) -> bool:
    """As opposed to the `a, b` of `for a, b in`."""
    return getattr(node, "ctx", "load") == "load"


def _through(name: str, value: nodes.Node, *arguments: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(value, name, list(arguments), [], None, None, lineno=value.lineno)


@lru_cache(maxsize=256)
def _compiled(source: str) -> Template:
    tree = _Meter().visit(_JINJA.parse(source))
    tree.set_environment(_JINJA)
    return _JINJA.from_string(tree)
