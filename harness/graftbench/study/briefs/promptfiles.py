"""The prompts that a brief uses: found, read, and tried before any call."""

from collections.abc import Mapping, Sequence

from graftbench.episode.judging import JUDGE_PROMPTS, judge_requests
from graftbench.episode.prompting import built_in_prompts, check_prompts, prompt_paths
from graftbench.episode.prompts import Prompts
from graftbench.episode.tasks import Task
from graftbench.study.briefs.generation import typed_at
from graftbench.study.briefs.schema import Brief
from graftbench.study.briefs.study import Study
from graftbench.study.files.document import Document
from graftbench.study.lab.places import Lab, LabFile


def prompt_files(
    lab: Lab, brief: Brief, tasks: Mapping[str, Sequence[Task]], document: Document
) -> tuple[dict[str, LabFile], dict[str, str]]:
    """The file of each prompt, and the text of those that come with a reply format and have no file."""
    users = {path: document.at("judging") for path in JUDGE_PROMPTS if brief.judging}
    for condition in brief.conditions():
        paths = prompt_paths(condition.arm, tasks[condition.section])
        users = dict.fromkeys(paths, document.at("arms", condition.label)) | users
    built_in = {
        path: text
        for path, text in built_in_prompts().items()
        if path in users and not lab.inside(f"briefs/prompts/{path}").is_file()
    }
    files = {}
    for path in sorted(users.keys() - built_in.keys()):
        suffix = ".json" if path.endswith(".json") else ".md"
        with typed_at(users[path].quoted_in(f'"{path.removesuffix(suffix)}"')):
            files[path] = lab.find("prompt", "briefs/prompts", path, suffix)
    return files, built_in


def try_prompts(study: Study, files: Mapping[str, LabFile]) -> None:
    for path, file in files.items():
        if path.startswith("examples/") and path.endswith(".json") and file.lab.origin == "lab":
            from graftbench.study.corpusfile.examples import check_examples

            check_examples(study.prompts[path], file.name, study.grammar)
    prompts = Prompts(study.prompts)
    for condition in study.brief.conditions():
        check_prompts(condition.arm, study.tasks[condition.section], study.grammar, prompts)
    for probe in study.probes[:1]:
        judge_requests(probe.pair, "judge", prompts)
