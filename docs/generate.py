"""Write the parts of the manual that are computed: `make docs`. Tests check that they are current."""

import os
import re
import subprocess
import sys
from pathlib import Path

from graftbench.planning import plan_study
from graftbench.study.briefs.editor_schema import editor_schema
from graftbench.study.briefs.load import LoadedBrief, load_study
from graftbench.study.cells import plan_cells

DOCS = Path(__file__).parent
NOT_STUDIES_OF_THE_SERIES = {"regress", "granite", "edit-formats"}


def help_of(*command: str) -> str:
    arguments = [sys.executable, "-m", "graftbench", *command, "--help"]
    environment = os.environ | {"COLUMNS": "80"}
    return subprocess.run(arguments, env=environment, check=True, capture_output=True, text=True).stdout


def command_reference() -> str:
    overview = help_of()
    commands = re.findall(r"^  ([a-z]+)  ", overview.partition("Commands:")[2], re.MULTILINE)
    sections = (f"## {command}\n\n```text\n{help_of(command)}```" for command in commands)
    return "\n\n".join([f"```text\n{overview}```", *sections])


def study_names() -> list[str]:
    names = {path.stem.removeprefix("BRIEF-") for path in (DOCS.parent / "briefs").glob("BRIEF-*.md")}
    return sorted(names - NOT_STUDIES_OF_THE_SERIES, key=lambda name: (name != "Main", len(name), name))


def study_facts(loaded: LoadedBrief) -> str:
    """The start of a study's row: all that needs no rehearsal."""
    study = loaded.study
    link, arms = f"[{study.name}](../../briefs/BRIEF-{study.name}.md)", ", ".join(study.brief.arms)
    return f"| {link} | {study.brief.question} | {arms} | {len(plan_cells(study, ['reader'])):,} |"


def study_table() -> str:
    rows = ["| Study | Question | Arms | Cells | Tokens in, out | Command |", "|---|---|---|--:|--:|---|"]
    for name in study_names():
        loaded = load_study(name)
        plan = plan_study(loaded, ["reader"])
        if plan.failures:  # The tests rehearse only a slice.
            raise SystemExit(f"The plan of {name} fails. {plan.failures[0]}")
        sent, written = (
            sum(getattr(c, side) for c in plan.costs) / 1e3 for side in ("input_tokens", "output_tokens")
        )
        rows.append(f"{study_facts(loaded)} {sent:,.0f}k, {written:,.0f}k | `graftbench reproduce {name}` |")
    return "\n".join(rows)


def fill(page: str, text: str) -> None:
    """Replace what follows a page's marker."""
    path, marker = DOCS / page, "<!-- Written by `make docs` from here on. -->\n"
    path.write_text(f"{path.read_text().partition(marker)[0]}{marker}\n{text}\n")


if __name__ == "__main__":
    (DOCS / "brief.schema.json").write_text(editor_schema())
    fill("reference/commands.md", command_reference())
    fill("how-to/studies.md", study_table())
