"""A misspelt tag in an arm's slice would match nothing and change the arm in silence, so it is refused."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from graftbench.core.errors import suggest
from graftbench.core.slices import label, matches
from graftbench.episode.tasks import Task
from graftbench.study.briefs.front import section_in
from graftbench.study.briefs.metrics import RUNNING_TAGS
from graftbench.study.briefs.schema import Brief, variant_tags
from graftbench.study.files.document import Document

_COUNTED = ("step", "number")


def check_tags(brief: Brief, tasks: Mapping[str, Sequence[Task]], document: Document) -> None:
    """Only what this brief types is checked: a shared arm may also serve corpora with other tags."""
    typed = [document.at("arms", name) for name in brief.arms]
    for name, section in brief.sections.items():
        variants = section_in(document, name).at("variants")
        typed += (variants.at(f, value, "set") for f, levels in section.variants.items() for value in levels)
    slices = [(key, where) for arm in typed for key, where in _slices(arm) if where.data]
    if not slices:
        return
    everything = [task for section in tasks.values() for task in section]
    of_tasks = [task.tags for task in everything]
    of_steps = [*of_tasks, *(step.tags for task in everything for step in task.steps)]
    of_rows = [*of_steps, *(variant_tags(condition.variant) for condition in brief.conditions())]
    of_rows += ({key: value} for key, values in RUNNING_TAGS.items() for value in values)
    known = {"only": _values(of_tasks, "number"), "expect": _values(of_rows, "step")}
    known["when"] = known["skip"] = _values(of_steps, "step")
    for key, where in slices:
        _check(where, known[key])


def _slices(arm: Document) -> Iterator[tuple[str, Document]]:
    for key in ("only", "skip"):
        yield key, arm.at(key)
    for key in ("when", "expect"):
        entries = arm.at(key).data
        for index in range(len(entries) if isinstance(entries, list) else 0):
            yield key, arm.at(key, index, "where")


def _values(tags: Sequence[Mapping[str, str]], counter: str) -> dict[str, dict[str, None]]:
    values: dict[str, dict[str, None]] = defaultdict(dict, {counter: {}})
    for some in tags:
        for key, value in some.items():
            values[key][value] = None
    return values


def _check(where: Document, known: Mapping[str, Mapping[str, None]]) -> None:
    for key, wanted in where.data.items():
        place = where.at(key)
        if key not in known:
            raise place.error(f'{where.name} names "{key}", which is no tag there; {suggest(key, known)}')
        for value in map(label, wanted if isinstance(wanted, list) else [wanted]):
            if not _is_known(key, value, known[key]):
                advice = (
                    "write a number, or a range such as 2-5."
                    if key in _COUNTED
                    else suggest(value, known[key])
                )
                raise place.error(f'{where.name} names an unknown {key} "{value}"; {advice}')


def _is_known(key: str, value: str, tags: Mapping[str, None]) -> bool:
    if key in _COUNTED:  # How far the numbers go can depend on the size that is run.
        return value.replace("-", "", 1).isdecimal()
    return any(matches({key: (value,)}, {key: tag}) for tag in tags)
