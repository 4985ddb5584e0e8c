"""The share of pairs on which two arms disagreed in an earlier study, from a brief's published figures."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from graftbench.analysis.model import Group
from graftbench.analysis.published import published_for
from graftbench.study.briefs.claims import JUDGED, Claim, Table, share_of
from graftbench.study.briefs.schema import Brief, variant_tags

_WHAT_IS_COUNTED = ("metric", "among", "per", "at")


def published_discordance(brief: Brief, claim: Claim, group: Group) -> float | None:
    """From the published pairs or, failing those, the gap between two counts, which it cannot be less than.

    For a model that has no figures of its own it is the highest of any model.
    """
    unknown = replace(group, model="?")
    found = list(_shares(brief, claim, group)) or list(_shares(brief, claim, unknown))
    return max(found, default=None)


def _shares(brief: Brief, claim: Claim, group: Group) -> Iterator[float]:
    if claim.metric == JUDGED:
        for figure in _figures(brief, (*brief.tables, *brief.comparisons), claim, group).values():
            if figure.count("/") == 2 and any(counts := [int(count) for count in figure.split("/")]):
                yield 1 - counts[2] / sum(counts)
        return
    against = claim.against or {}
    rates = [table for table in brief.tables if not table.against]
    compared = [table for table in brief.comparisons if table.against == against]
    pairs = _figures(brief, compared, claim, group)
    other_side = {key: values[0] for key, values in against.items()}
    other_group = replace(
        group, arm=other_side.get("arm", group.arm), model=other_side.get("model", group.model)
    )
    others = _figures(brief, rates, claim, other_group) if against.keys() <= {"arm", "model"} else {}
    for model, figure in _figures(brief, rates, claim, group).items():
        own, other = share_of(figure), share_of(others.get(other_side.get("model", model)))
        wins, dash, losses = pairs.get(model, "").partition("-")
        if own and wins.isdecimal() and dash and losses.isdecimal():
            yield min(1.0, (int(wins) + int(losses)) / own.whole)
        elif own and other:
            yield min(1.0, abs(own.part / own.whole - other.part / other.whole))


def _figures(brief: Brief, tables: Iterable[Table], claim: Claim, group: Group) -> dict[str, str]:
    """By model, from the tables that have a line for the same metric on the same steps."""
    judge = claim.judge or (brief.judging.judges[0] if brief.judging else None)
    settled = {"arm", "section", "model", *variant_tags(group.variant)}
    wanted = {key: values for key, values in claim.where.items() if key not in settled}
    wanted |= {key: (value,) for key, value in group.by.items()}
    found: dict[str, str] = {}
    for term, table in (each for whole in tables for each in whole.each_value()):
        split = [key for key in table.by if key not in settled]
        line = {key: wanted[key][0] for key in split if len(wanted.get(key, ())) == 1}
        steps = {key: values for key, values in table.where.items() if key not in settled}
        steps |= {key: (value,) for key, value in line.items()}
        same_metric = all(getattr(table, key) == getattr(claim, key) for key in _WHAT_IS_COUNTED)
        if same_metric and table.judge in (None, judge) and len(line) == len(split) and steps == wanted:
            found = dict(published_for(table, replace(group, by=line | term), brief.models, judge)) | found
    return found
