"""The front matter as people type it, and how it becomes a resolved Brief."""

import re
from collections.abc import Iterable
from math import prod
from typing import Annotated

from pydantic import BeforeValidator, Field

from graftbench.core.canonical import Json
from graftbench.core.errors import InputError, suggest
from graftbench.core.phrasing import too_new
from graftbench.core.schema import merge
from graftbench.study.briefs.arms import ArmResolver
from graftbench.study.briefs.schema import Brief, Corpus, Level, Section
from graftbench.study.files.document import Document
from graftbench.study.files.yaml import parse_yaml
from graftbench.study.lab.places import Lab

FORMAT = 1
MAX_CONDITIONS = 1000
SHORTHAND = ("corpus", "grader", "variants")

_NEED_A_TREE = ("show", "reply", "carry", "tools", "ask", "protocol", "when", "agent")
_FENCE = re.compile(r"(?:---|\.\.\.)\s*")
_LABEL = re.compile(r"\w[\w.+:-]{0,63}")


def _by_label(arms: Json) -> Json:
    is_list = isinstance(arms, list) and all(isinstance(label, str) for label in arms)
    return dict.fromkeys(arms) if is_list else {arms: None} if isinstance(arms, str) else arms


class FrontMatter(Brief):
    """The front matter of a graftbench brief."""

    arms: Annotated[dict[str, Json], BeforeValidator(_by_label)] = Field(min_length=1)
    """Each label and its definition. A label alone, or a list of labels, names shared arms."""
    sections: dict[str, Section] = Field(default_factory=dict)
    """Each is a corpus and the arms that run on it. For just one, give corpus instead."""
    corpus: Corpus | None = None
    """Where the tasks come from, in a brief with one section."""
    grader: str = "standard"
    """graders/NAME.py, in a brief with one section."""
    variants: dict[str, dict[str, Level]] = Field(default_factory=dict)
    """Settings crossed with the arms, in a brief with one section."""


def split(text: str, where: str) -> tuple[str, str, int]:
    """The front matter, the prose, and the line on which the front matter starts."""
    lines = text.split("\n")
    start = next((index for index, line in enumerate(lines) if line.strip()), 0)
    if lines[start].rstrip() != "---":
        raise InputError(f'{where}, line {start + 1}: a brief starts with front matter; open it with "---".')
    end = next((index for index in range(start + 1, len(lines)) if _FENCE.fullmatch(lines[index])), None)
    if end is None:
        raise InputError(f'{where}, line {start + 1}: the front matter never ends; close it with "---".')
    return "\n".join(lines[start + 1 : end]) + "\n", "\n".join(lines[end + 1 :]), start + 2


def front_matter(text: str, where: str) -> Document:
    front, _, first_line = split(text, where)
    document = parse_yaml(front, where, first_line)
    version = document.at("format")
    if refusal := too_new(version.data, FORMAT):
        raise version.error(refusal)
    return document


def section_in(document: Document, name: str) -> Document:
    """Where a section was typed: under `sections`, or at the top."""
    return document.at("sections", name) if document.at("sections").data else document


def resolve(document: Document, resolver: ArmResolver) -> Brief:
    typed = document.validated(FrontMatter)
    arms = {label: resolver.resolve(label) for label in _labels(typed.arms, document.at("arms"), "an arm")}
    rest = {key: getattr(typed, key) for key in Brief.model_fields}
    brief = document.holding(rest | {"arms": arms, "sections": _sections(typed, document)}).validated(Brief)
    for name in _labels(brief.sections, document.at("sections"), "a section"):
        _check_section(brief, brief.sections[name], section_in(document, name))
    _check_conditions(brief, document)
    _check_roles(brief, document)
    return brief


def shared_arms(lab: Lab, document: Document) -> ArmResolver:
    arms = document.at("arms")
    return ArmResolver(lab, arms.holding(_by_label(arms.data)))


def _sections(typed: FrontMatter, document: Document) -> dict[str, Section]:
    beside = [key for key in SHORTHAND if key in typed.model_fields_set]
    if typed.sections and beside:
        raise document.at(beside[0]).error(f'"{beside[0]}" stands beside "sections"; move it into a section.')
    if typed.sections:
        return typed.sections
    if typed.corpus is None:
        raise document.error('the brief has no tasks; add "corpus", as in corpus: {generator: edits}.')
    return {"main": Section(corpus=typed.corpus, grader=typed.grader, variants=typed.variants)}


def _labels(names: Iterable[str], document: Document, kind: str) -> Iterable[str]:
    for name in names:
        if not _LABEL.fullmatch(name):
            advice = (
                "put the names in [ ]" if "," in name else 'use up to 64 letters, digits, "-", "_" and "."'
            )
            raise document.at(name).error(f'"{name[:70]}" cannot name {kind}; {advice}.')
    return names


def _known_arms(labels: tuple[str, ...], known: Iterable[str], document: Document) -> None:
    for index, label in enumerate(labels):
        if label not in known:
            advice = suggest(label, known)
            raise document.at(index).error(f'{document.name} names an unknown arm "{label}"; {advice}')
        if label in labels[:index]:
            raise document.at(index).error(f'{document.name} names "{label}" twice; keep one.')


def _check_section(brief: Brief, section: Section, document: Document) -> None:
    corpus = document.at("corpus")
    if (section.corpus.generator is None) == (section.corpus.file is None):
        raise corpus.error(f'{corpus.name} needs either "generator" or "file"; give exactly one.')
    for key in (
        section.corpus.declared().keys() - {"file", "columns"} if section.corpus.file is not None else ()
    ):
        raise corpus.at(key).error(
            f'"{key}" is for a generator, and these tasks come from a file; delete it.'
        )
    if section.corpus.columns and section.corpus.file is None:
        raise corpus.at("columns").error('"columns" is for a table of questions; name it under "file".')
    _labels(section.corpus.sizes, corpus.at("sizes"), "a size")
    _known_arms(section.arms, brief.arms, document.at("arms"))
    labels, variants = section.arms or tuple(brief.arms), document.at("variants")
    if len(labels) * prod(len(levels) or 1 for levels in section.variants.values()) > MAX_CONDITIONS:
        raise variants.error(f"arms times variants pass the limit of {MAX_CONDITIONS:,}; split the study.")
    for factor in _labels(section.variants, variants, "a variant"):
        if not section.variants[factor]:
            raise variants.at(factor).error(
                f'the variant "{factor}" has no values; give it some, or delete it.'
            )
        for value in _labels(section.variants[factor], variants.at(factor), "a variant's value"):
            level, place = section.variants[factor][value], variants.at(factor, value)
            _known_arms(level.arms, labels, place.at("arms"))
            for arm in (brief.arms[label] for label in level.arms or labels if level.set):
                place.at("set").holding(merge(arm.declared(), level.set)).validated(type(arm))


def _check_conditions(brief: Brief, document: Document) -> None:
    try:
        running = {condition.label for condition in brief.conditions()}
    except ValueError:
        sentence = "two variants set parts that do not combine; keep them apart with their lists of arms."
        raise document.at("sections" if document.at("sections").data else "variants").error(
            sentence
        ) from None
    for condition in brief.conditions():
        for part in condition.arm.declared() if brief.sections[condition.section].corpus.columns else ():
            if part in _NEED_A_TREE:
                raise document.at("arms", condition.label).error(
                    f'the arm "{condition.label}" has "{part}", which needs a tree, and plain questions have '
                    "none; leave it out."
                )
    for label in brief.arms:
        if label not in running:
            raise document.at("arms", label).error(f'the arm "{label}" runs in no section; add it to one.')


def _check_roles(brief: Brief, document: Document) -> None:
    if brief.judging and brief.judging.control not in brief.arms:
        control = brief.judging.control
        raise document.at("judging", "control").error(
            f'judging.control names an unknown arm "{control}"; {suggest(control, brief.arms)}'
        )
    played = [role for condition in brief.conditions() for role in condition.arm.roles if role != "editor"]
    played += brief.judging.judges if brief.judging else ()
    for role in brief.roles:
        if role not in played:
            advice = suggest(role, played) if played else 'delete it, and list the editors under "models".'
            raise document.at("roles", role).error(f'no arm or judge has the role "{role}"; {advice}')
