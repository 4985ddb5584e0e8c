"""The prompts that a brief uses: found, read, and tried before any call."""

from collections.abc import Mapping, Sequence

from graftbench.core.errors import suggest
from graftbench.episode.judging import JUDGE_PROMPTS, judge_requests
from graftbench.episode.prompting import built_in_prompts, check_prompts, prompt_paths, replaceable_paths
from graftbench.episode.prompts import Prompts
from graftbench.episode.task_fit import task_problems
from graftbench.episode.tasks import Task
from graftbench.episode.templates import template_paths
from graftbench.study.briefs.generation import typed_at
from graftbench.study.briefs.schema import Brief
from graftbench.study.briefs.stored import stored_prompt, without_ids
from graftbench.study.briefs.study import Study
from graftbench.study.files.document import Document
from graftbench.study.lab.places import Lab, LabFile
from graftbench.study.lab.replies import ReplyCode
from graftbench.trees.grammar import Grammar


def prompt_files(
    lab: Lab,
    brief: Brief,
    tasks: Mapping[str, Sequence[Task]],
    document: Document,
    formats: Mapping[str, ReplyCode],
    grammar: Grammar,
) -> tuple[dict[str, LabFile], dict[str, str]]:
    """The file of each prompt, and the text of those that come with a reply format and have no file."""
    users = {path: document.at("judging") for path in JUDGE_PROMPTS if brief.judging}
    for condition in brief.conditions():
        paths = prompt_paths(condition.arm, tasks[condition.section])
        users = dict.fromkeys(paths, document.at("arms", condition.label)) | users
    _check_templates(brief, tasks, document)
    own = {f"reply/{name}.md": format.prompt() for name, format in formats.items()}
    bundled = {
        path: without_ids(text) if grammar.format else text for path, text in built_in_prompts().items()
    }
    built_in = {
        path: text
        for path, text in (bundled | own).items()
        if path in users and not lab.inside(f"briefs/prompts/{path}").is_file()
    }
    files = {}
    for path in sorted(users.keys() - built_in.keys()):
        suffix = ".json" if path.endswith(".json") else ".md"
        with typed_at(users[path].find(path.removesuffix(suffix))):
            files[path] = lab.find("prompt", "briefs/prompts", path, suffix)
        if grammar.format:
            files[path] = stored_prompt(path, files[path])
    return files, built_in


def _check_templates(brief: Brief, tasks: Mapping[str, Sequence[Task]], document: Document) -> None:
    """An entry that an arm inherits may do nothing there, so long as it does something in another."""
    conditions = [condition for condition in brief.conditions() if condition.arm.templates]
    usable = [replaceable_paths(condition.arm, tasks[condition.section]) for condition in conditions]
    in_effect = {
        entry
        for condition, paths in zip(conditions, usable, strict=True)
        for entry in condition.arm.replaced_paths.items()
        if entry[0] in paths
    }
    for condition, paths in zip(conditions, usable, strict=True):
        for bundled, own in condition.arm.templates.items():
            if template_paths(bundled, own) not in in_effect:
                names = sorted(path.removesuffix(".md").removesuffix(".json") for path in paths)
                raise document.at("arms", condition.label, "templates", bundled).error(
                    f'the arm "{condition.label}" sends no prompt or tool "{bundled}"; '
                    + suggest(bundled, names)
                )


def try_prompts(study: Study, files: Mapping[str, LabFile], document: Document) -> None:
    for path, file in files.items():
        if path.startswith("examples/") and path.endswith(".json") and file.lab.origin == "lab":
            from graftbench.study.corpusfile.examples import check_examples

            check_examples(study.prompts[path], file.name, study.grammar)
    prompts = Prompts(study.prompts, study.own_formats)
    for condition in study.brief.conditions():
        tasks = study.tasks[condition.section]
        for key, sentence in task_problems(condition.arm, tasks, study.grammar, prompts):
            raise document.at("arms", condition.label, key).error(
                f'for the arm "{condition.label}", {sentence}'
            )
        check_prompts(condition.arm, tasks, study.grammar, prompts)
    for probe in study.probes[:1]:
        judge_requests(probe.pair, "judge", prompts)
