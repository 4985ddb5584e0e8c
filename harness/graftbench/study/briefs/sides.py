"""Which conditions a measure is about, and which condition each is set against."""

from collections.abc import Mapping, Sequence

from graftbench.core.slices import Slice, matches
from graftbench.study.briefs.claims import JUDGED, Measure
from graftbench.study.briefs.schema import Brief, Condition, variant_tags


def labels_of(condition: Condition) -> dict[str, str]:
    """What a slice sees of a condition."""
    return {**variant_tags(condition.variant), "section": condition.section, "arm": condition.label}


def admits(where: Slice, labels: Mapping[str, str]) -> bool:
    """Whether a slice allows these labels, leaving its other keys to be settled step by step."""
    return matches({key: values for key, values in where.items() if key in labels}, labels)


def other_side(brief: Brief, measure: Measure) -> Slice | None:
    if measure.metric == JUDGED and brief.judging:
        return {"arm": (brief.judging.control,)}
    return measure.against


def first_sides(conditions: Sequence[Condition], measure: Measure) -> list[Condition]:
    arms = measure.arm or dict.fromkeys(condition.label for condition in conditions)
    return [c for arm in arms for c in conditions if c.label == arm and admits(measure.where, labels_of(c))]


def partners(conditions: Sequence[Condition], first: Condition, against: Slice) -> list[Condition]:
    """Conditions like the first except as `against` says. A sound brief leaves at most one."""
    wanted: Slice = {key: (value,) for key, value in labels_of(first).items() if key != "section"}
    found = [c for c in conditions if admits(wanted | against, labels_of(c))]
    if first in found and against.keys() <= labels_of(first).keys():
        return []  # Nothing is compared with itself.
    return [c for c in found if c.section == first.section] or found
