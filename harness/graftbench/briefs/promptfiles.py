"""The prompts that a brief uses: found, read, and tried before any call."""

from collections.abc import Mapping, Sequence

from graftbench.arms.prompting import check_prompts, prompt_paths
from graftbench.briefs.generation import typed_at
from graftbench.briefs.schema import Brief
from graftbench.briefs.study import Study
from graftbench.files.document import Document
from graftbench.judging import JUDGE_PROMPTS, judge_requests
from graftbench.lab.places import Found, Lab
from graftbench.prompts import Prompts
from graftbench.tasks import Task


def prompt_files(
    lab: Lab, brief: Brief, tasks: Mapping[str, Sequence[Task]], document: Document
) -> dict[str, Found]:
    users = {path: document.at("judging") for path in JUDGE_PROMPTS if brief.judging}
    for condition in brief.conditions():
        paths = prompt_paths(condition.arm, tasks[condition.section])
        users = dict.fromkeys(paths, document.at("arms", condition.label)) | users
    files = {}
    for path in sorted(users):
        suffix = ".json" if path.endswith(".json") else ".md"
        with typed_at(users[path].quoted_in(f'"{path.removesuffix(suffix)}"')):
            files[path] = lab.find("prompt", "briefs/prompts", path, suffix)
    return files


def try_prompts(study: Study, files: Mapping[str, Found]) -> None:
    for path, file in files.items():
        if path.startswith("examples/") and path.endswith(".json") and file.lab.origin == "lab":
            from graftbench.corpusfile.examples import check_examples

            check_examples(study.prompts[path], file.name, study.grammar)
    prompts = Prompts(study.prompts)
    for condition in study.brief.conditions():
        check_prompts(condition.arm, study.tasks[condition.section], study.grammar, prompts)
    for probe in study.probes[:1]:
        judge_requests(probe.pair, "judge", prompts)
