"""What happened to each arm's calls, in words and one table. What never happened is not mentioned."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from graftbench.analysis.calls import some_of
from graftbench.analysis.model import ArmSummary, Calls, Group
from graftbench.core.canonical import Json, compact
from graftbench.report.blocks import Sheet
from graftbench.trees.extraction import LENIENCIES

TITLE = "Calls and replies"

_COLUMNS = {
    "dropped_tool_calls": "dropped tool calls",
    "given_up": "given up",
    "bought_twice": "bought twice",
    "rerolled": "steps re-rolled",
    "reasoning_tokens": "reasoning tokens",
    "solved_leniently": "solved leniently",
    "text_tool_calls": "tool calls as text",
    "unknown_endings": "unknown endings",
}


def figures_of(calls: Calls) -> dict[str, int | None]:
    return {key: getattr(calls, key) for key in _COLUMNS} | {"given_up": sum(calls.given_up.values())}


def call_counts(arms: Sequence[ArmSummary], whose: Callable[[Group], str]) -> Sheet | None:
    """A row for each arm, and a column for whatever happened to any."""
    figures = [figures_of(arm.calls) for arm in arms]
    keys = [key for key in _COLUMNS if any(own[key] for own in figures)]
    rows = [
        (whose(arm.group), [arm.group.label, *(_figure(key, own[key]) for key in keys)])
        for arm, own in zip(arms, figures, strict=True)
    ]
    return Sheet(["arm", *(_COLUMNS[key] for key in keys)], rows) if keys else None


def call_notes(arms: Sequence[ArmSummary], whose: Callable[[Group], str]) -> Iterator[str]:
    """Which agents kept their history whole, why attempts were given up, and which leniencies were needed."""
    for arm in arms:
        calls, name = arm.calls, _name(arm.group, whose)
        if calls.dropped_tool_calls == 0 and calls.replies:
            yield f"{name}: the agent dropped no tool call from the history that it sent."
        if calls.given_up:
            yield f"{name}: attempts given up: {some_of(calls.given_up, lambda why, n: f'{why} ({n:,})')}."
        if calls.leniencies:
            needed = ", ".join(f"{LENIENCIES.get(key, key)} ({n:,})" for key, n in calls.leniencies.items())
            yield (
                f"{name}: replies read leniently, of {calls.replies:,}: {needed}. Solved steps that rest on "
                f"that: {calls.solved_leniently:,} of {arm.rate.successes:,}."
            )


def what_was_sent(arms: Sequence[ArmSummary], whose: Callable[[Group], str]) -> Iterator[str]:
    """The settings, and the models that replies named: once for all arms that had the same."""
    alike: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for arm in arms:
        for role, sets in arm.calls.settings.items():
            named = some_of(dict(sorted(arm.calls.models[role].items())), lambda name, _: name)
            said = f"sent {' or '.join(map(settings_in_words, sets))}; replies named {named or 'no model'}"
            alike[whose(arm.group), role, said].append(arm.group.label)
    for (model, role, said), labels in alike.items():
        everyone = len(labels) == sum(whose(arm.group) == model for arm in arms)
        who = ("Every arm" if everyone else ", ".join(labels)) + (f" on {model}" if model else "")
        yield f"{who}{'' if role == 'editor' else f' ({role})'}: {said}."


def setups(arms: Sequence[ArmSummary]) -> Iterator[str]:
    """A sentence for each arm that declares its own model, settings or agent."""
    for label, setup in {arm.group.label: arm.setup for arm in arms if arm.setup}.items():
        parts = [f"model {setup['model']}"] if "model" in setup else []
        parts += [settings_in_words(setup["settings"])] if "settings" in setup else []
        if agent := setup.get("agent"):
            parts.append(f"agent {agent.get('url') or shlex.join(agent['command'])}")
        yield f"Arm {label} has its own {'; '.join(parts)}."


def _figure(key: str, count: int | None) -> str:
    if count is None:
        return "-" if key == "dropped_tool_calls" else "unknown"
    return f"{count:,}"


def settings_in_words(settings: Mapping[str, Json]) -> str:
    return (
        ", ".join(f"{name} {compact(value).removesuffix('.0')}" for name, value in settings.items())
        or "no settings"
    )


def _name(group: Group, whose: Callable[[Group], str]) -> str:
    return " on ".join(filter(None, (group.label, whose(group))))
