"""What promptfoo's JSON and CSV share. An arm is a provider with a prompt, and repeats are not marked."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from graftbench.analysis.logs.samples import Log, Sample, as_text
from graftbench.core.canonical import Json

_LONGEST_LABEL = 40


def arm_names(columns: Sequence[tuple[str, str]]) -> list[str]:
    """For each provider and prompt, as much of the two as tells it from the others."""
    prompts = list(dict.fromkeys(prompt for _, prompt in columns))
    one_provider = len({provider for provider, _ in columns}) == 1
    names = []
    for provider, prompt in columns:
        # A prompt without a label is labelled with its whole text.
        fits = len(prompt) <= _LONGEST_LABEL and prompt.isprintable()
        label = prompt if fits else f"prompt {prompts.index(prompt) + 1}"
        if len(prompts) == 1:
            names.append(provider or label)
        else:
            names.append(label if one_provider else f"[{provider}] {label}")
    return [name if names.count(name) == 1 else f"{name} #{i}" for i, name in enumerate(names, 1)]


def asked(variables: Mapping[str, Json]) -> dict[str, Json]:
    """Without the variables that promptfoo itself sets as it runs."""
    return {
        name: as_text(value).strip()
        for name, value in variables.items()
        if not name.startswith("_") and name not in ("sessionId", "sessionIds") and value not in (None, "")
    }


def log_of(samples: Sequence[Sample]) -> Log:
    """--repeat gives each repeat a test number of its own, so tests with the same variables are one task."""
    tasks: dict[str, int] = {}
    seen: Counter[tuple[str, int]] = Counter()
    repeated = []
    for sample in samples:
        task = tasks.setdefault(as_text(sample.asked), len(tasks))
        seen[sample.arm, task] += 1
        repeated.append(replace(sample, task=str(task), repeat=str(seen[sample.arm, task])))
    named = any(name not in ("success", "score") for sample in samples for name in sample.scores)
    return Log(repeated if max(seen.values(), default=1) > 1 else samples, "" if named else "success")
