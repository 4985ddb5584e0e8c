"""What happened to each arm's calls, and warnings where arms were not served alike."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from graftbench.analysis.model import ArmSummary, Calls, Group, Row
from graftbench.core.canonical import Json, compact
from graftbench.core.phrasing import counted
from graftbench.gateway.names import same_model
from graftbench.grading.facts import Served

UNEVEN = 0.05
"""Arms differ in what they gave up or bought twice if one has this much more of it for each step."""
UNEVEN_REASONING = 2
"""They differ in reasoning if one has this many times as much for each reply."""

_SNAPSHOT = re.compile(r"[-@](\d{4}-\d\d-\d\d|\d{8}|\d\d-\d\d|\d{4}|00\d)$")
_ALIAS = re.compile(r"[-:@]latest$|@main$|:(free|nitro|floor)$|\.gguf$", re.IGNORECASE)
_WITH_TOOLS = ("tool_choice", "parallel_tool_calls")
"""Settings that only an arm with tools can be sent."""
_NAMES_SHOWN = 3


def calls_of(group: Group, rows: Sequence[Row], served: Iterable[Served]) -> Calls:
    settings: dict[str, dict[str, Mapping[str, Json]]] = defaultdict(dict)
    models: dict[str, Counter[str]] = defaultdict(Counter)
    for each in served:
        if (each.section, each.arm, each.variant, each.model) == _whose(group):
            settings[each.role][compact(each.settings)] = each.settings
            models[each.role].update({each.named: each.replies} if each.named else {})
    reasoning = [
        row["reasoning_tokens"] for row in rows if row["calls"] and row["reasoning_tokens"] is not None
    ]
    dropped = [row["dropped_tool_calls"] for row in rows if "dropped_tool_calls" in row]
    return Calls(
        dropped_tool_calls=sum(dropped) if dropped else None,
        steps=len(rows),
        replies=sum(row["calls"] for row in rows),
        given_up=_added(row["given_up"] for row in rows if "given_up" in row),
        reasoning_tokens=sum(reasoning) if reasoning else None,
        settings={role: list(sets.values()) for role, sets in settings.items()},
        models={role: dict(named.most_common()) for role, named in models.items()},
        leniencies=_added(row["leniencies"] for row in rows if "leniencies" in row),
        solved_leniently=sum(bool(row["success"]) for row in rows if "leniencies" in row),
        **{
            key: sum(row.get(key, 0) for row in rows)
            for key in ("bought_twice", "rerolled", "text_tool_calls", "unknown_endings")
        },
    )


def call_warnings(arms: Sequence[ArmSummary], served: Iterable[Served]) -> Iterator[str]:
    yield from _other_models(served)
    by_model: dict[str | None, list[ArmSummary]] = defaultdict(list)
    for arm in arms:
        if arm.calls.replies or arm.calls.given_up:
            by_model[arm.group.model].append(arm)
    for model, own in by_model.items():
        yield from (f"{model}: {warning}" for warning in (*_troubles(own), *_differences(own)))


def names_same_model(asked: str, named: str) -> bool:
    """A reply may name a dated snapshot of the model that was asked for, or leave its date out."""
    asked, named = _ALIAS.sub("", asked), _ALIAS.sub("", named)
    spellings = (asked, named), (asked, _SNAPSHOT.sub("", named)), (_SNAPSHOT.sub("", asked), named)
    return any(same_model(*names) for names in spellings)


def some_of(counts: Mapping[str, int], word: Callable[[str, int], str]) -> str:
    """The first few, since a server may word every reply differently."""
    rest = len(counts) - _NAMES_SHOWN
    shown = [word(name, n) for name, n in list(counts.items())[:_NAMES_SHOWN]]
    return ", ".join(shown) + (f" and {rest:,} more" if rest > 0 else "")


def _whose(group: Group) -> tuple[str | None, ...]:
    return group.section, group.arm, group.variant, group.model


def _added(counts: Iterable[Mapping[str, int]]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for each in counts:
        total.update(each)
    return dict(total.most_common())


def _other_models(served: Iterable[Served]) -> Iterator[str]:
    others: dict[str, Counter[str]] = defaultdict(Counter)
    for each in served:
        if each.named and not names_same_model(each.asked, each.named):
            others[each.asked][each.named] += each.replies
    for asked, named in others.items():
        names = some_of(dict(named.most_common()), lambda name, _: f'"{name}"')
        yield f'{counted(named.total(), "reply", "replies")} to "{asked}" named another model: {names}.'


def _troubles(arms: Sequence[ArmSummary]) -> Iterator[str]:
    if rerolled := _per_arm(arms, lambda calls: calls.rerolled):
        yield (
            f"steps were re-rolled ({rerolled}): a reply was given up and another bought, which favours "
            "quick replies. A verdict stands only if it holds however those steps went. If the deadline cut "
            "them short, raise it in models.yaml and start a new run."
        )
    if as_text := _per_arm(arms, lambda calls: calls.text_tool_calls):
        yield (
            f"replies left a tool call as text ({as_text}), so it was never carried out. Check that the "
            "server parses this model's tool calls before you blame the model."
        )


def _differences(arms: Sequence[ArmSummary]) -> Iterator[str]:
    amounts: dict[str, Callable[[Calls], int]] = {
        "attempts given up": lambda calls: sum(calls.given_up.values()),
        "calls bought twice": lambda calls: calls.bought_twice,
    }
    uneven = []
    for what, amount in amounts.items():
        each = [amount(arm.calls) / arm.calls.steps for arm in arms]
        uneven += [what] if max(each) - min(each) >= UNEVEN else []
    for alike in _declared_alike(arms, "model", "settings", "agent"):
        reasoning = [(calls.reasoning_tokens or 0) / calls.replies for calls in alike if calls.replies]
        if any(reasoning) and max(reasoning) >= UNEVEN_REASONING * min(reasoning):
            uneven.append("reasoning tokens for each reply")
        if len({frozenset(map(_comparable, calls.settings["editor"])) for calls in alike}) > 1:
            uneven.append("the settings that were sent")
    for alike in _declared_alike(arms, "model"):
        if len({frozenset(calls.models["editor"]) for calls in alike}) > 1:
            uneven.append("the models that replies named")
    if uneven:
        yield f"the arms differ in {'; '.join(dict.fromkeys(uneven))}. That may explain a gap between them."


def _declared_alike(arms: Sequence[ArmSummary], *parts: str) -> Iterable[list[Calls]]:
    """The calls of each set of arms that agree in these parts. Others differ on purpose."""
    alike: dict[str, list[Calls]] = defaultdict(list)
    for arm in arms:
        if "editor" in arm.calls.settings:
            alike[json.dumps([arm.setup.get(part) for part in parts], sort_keys=True)].append(arm.calls)
    return alike.values()


def _comparable(settings: Mapping[str, Json]) -> str:
    return compact({name: value for name, value in settings.items() if name not in _WITH_TOOLS})


def _per_arm(arms: Sequence[ArmSummary], amount: Callable[[Calls], int]) -> str:
    return ", ".join(f"{amount(arm.calls):,} in {arm.group.label}" for arm in arms if amount(arm.calls))
