"""Hashes of everything that decides what a study sends and how it is scored, and their names in words.

A key is a kind, then what it is of: `arm/X-history`, `tasks/main`, `tasks/main@powered`. Declared things are
hashed without their defaults, so that a later release's new setting changes nobody's lock.
"""

from collections.abc import Iterator, Mapping
from dataclasses import asdict

from graftbench.core.canonical import Json, digest
from graftbench.core.editions import EDITIONS
from graftbench.episode.episode import Episode
from graftbench.episode.prompts import Prompts
from graftbench.study.briefs.claims import AnalysisPlan
from graftbench.study.briefs.front import split
from graftbench.study.briefs.load import LoadedBrief
from graftbench.study.briefs.schema import Condition
from graftbench.study.briefs.study import Study
from graftbench.study.taskfile import task_to_data

REQUESTS_PER_ARM = 12

STORED_KINDS = (
    "edition",
    "prose",
    "front matter",
    "settings",
    "analysis plan",
    "grammar",
    "calibration",
    "arm",
    "prompt",
    "tasks",
)
"""What a stored study can be held to, with none of its lab's code and whatever release reads it."""

_WORDS = {
    "edition": "a newer edition of graftbench's prompts, tools and graders",
    "prose": "the brief's prose",
    "front matter": "the brief's front matter",
    "settings": "the models, settings or sections",
    "analysis plan": "the analysis plan (tables and gates)",
    "grammar": "the grammar",
    "calibration": "the judges' calibration pairs",
    "arm": 'the arm "{}"',
    "prompt": "the prompt briefs/prompts/{}",
    "tasks": 'the tasks of section "{}"',
    "requests": 'the first requests of section "{}"',
    "grader": 'the grader "{}"',
    "generator": 'the generator "{}"',
    "reply": 'the reply format "{}"',
    "agent": "the agent's file {}",
    "documents": 'the documents of section "{}"',
}
_MAKE_REQUESTS = {"edition", "settings", "grammar", "arm", "prompt", "tasks"}


def fingerprint(loaded: LoadedBrief) -> dict[str, str]:
    """Of the study at the size that was loaded."""
    study = loaded.study
    hashes = stored_fingerprint(study)
    for section in study.brief.sections:
        conditions = [condition for condition in study.brief.conditions() if condition.section == section]
        hashes[_sized("requests", section, study)] = digest(
            [list(_first_requests(study, c)) for c in conditions]
        )
    hashes |= {f"grader/{grader.name}": grader.digest for grader in loaded.graders.values()}
    hashes |= {f"reply/{name}": own.code.digest(study.edition) for name, own in loaded.reply_formats.items()}
    hashes |= {f"agent/{file.name}": hashed for file, hashed in loaded.agent_files.items()}
    # Documents are otherwise held by the tasks made from them, and a witness cannot sign drawn tasks.
    hashes |= {f"documents/{section}": hashed for section, hashed in loaded.documents.items()}
    # A bundled generator is held to its tasks alone, so that a release can tidy it.
    own = {name: code for name, code in loaded.generators.items() if code.file.lab.origin == "lab"}
    return hashes | {f"generator/{name}": code.digest(study.edition) for name, code in own.items()}


def stored_fingerprint(study: Study) -> dict[str, str]:
    declared = study.brief.declared()
    arms = declared.pop("arms")
    plan = {key: declared.pop(key) for key in AnalysisPlan.model_fields if key in declared}
    parts: dict[str, Json] = {
        "settings": declared,
        "analysis plan": plan,
        "grammar": study.grammar.declared(),
    }
    # A description is for people. A brief's own is in its front matter, and a shared one may be reworded.
    parts |= {f"arm/{label}": {**arm, "description": None} for label, arm in arms.items()}
    parts |= {f"prompt/{path}": source for path, source in study.prompts.items()}
    for section, tasks in study.tasks.items():
        parts[_sized("tasks", section, study)] = [digest(task_to_data(task)) for task in tasks]
    if study.edition > 1:
        parts["edition"] = study.edition
    if study.probes:
        parts["calibration"] = [asdict(probe) for probe in study.probes]
    return text_fingerprint(study.text) | {key: digest(part) for key, part in parts.items()}


def text_fingerprint(text: str) -> dict[str, str]:
    """Of a brief's own file. Editors add and drop the last newline unasked."""
    front, prose, _ = split(text, "the brief")
    return {"prose": digest(prose.rstrip("\n")), "front matter": digest(front)}


def kind_of(key: str) -> str:
    return key.partition("/")[0]


def section_of(key: str) -> str | None:
    """The section whose tasks this hash depends on, if any."""
    return key.partition("/")[2].partition("@")[0] if kind_of(key) in ("tasks", "requests") else None


def at_size(hashes: Mapping[str, str], size: str | None) -> dict[str, str]:
    """Without the tasks and requests of other sizes."""
    return {key: value for key, value in hashes.items() if _size_of(key) in (None, size or "")}


def changed_keys(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    keys = [key for key in {**before, **after} if before.get(key) != after.get(key)]
    explained = any(kind_of(key) in _MAKE_REQUESTS for key in keys)
    return [key for key in keys if not (explained and kind_of(key) == "requests")]


def in_words(key: str, before: Mapping[str, str], after: Mapping[str, str]) -> str:
    kind, _, name = key.partition("/")
    size = _size_of(key)
    thing = _WORDS.get(kind, key).format(name.removesuffix(f"@{size}")) + (
        f' at size "{size}"' if size else ""
    )
    return f"{thing} {'came in' if key not in before else 'went out' if key not in after else 'changed'}"


def _sized(kind: str, section: str, study: Study) -> str:
    return f"{kind}/{section}@{study.size}" if study.size else f"{kind}/{section}"


def _size_of(key: str) -> str | None:
    return key.partition("@")[2] if kind_of(key) in ("tasks", "requests") else None


def _first_requests(study: Study, condition: Condition) -> Iterator[str]:
    """Of the first task of each stratum. Their inputs are all hashed, so this catches a changed renderer."""
    if condition.arm.agent:  # It writes its own.
        return
    prompts, strata = Prompts(study.prompts), set[str]()
    for number, task in enumerate(study.tasks[condition.section], 1):
        stratum = repr(sorted(task.tags_at(1).items()))
        if stratum not in strata and condition.arm.takes(task, number):
            strata.add(stratum)
            episode = Episode(task, condition.arm, study.grammar, prompts, edition=EDITIONS[study.edition])
            if request := episode.request:
                schema = [request.response_format] if request.response_format else []
                yield digest([request.role, request.messages, request.tools, request.texts, *schema])
        if len(strata) == REQUESTS_PER_ARM:
            return
