import re
import subprocess

import pytest

from docs.generate import command_reference, study_facts, study_names
from tests.bundled.studies.bundled import bundled
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_command_reference_is_the_generated_one():
    reference = command_reference()
    assert (ROOT / "docs/reference/commands.md").read_text().endswith(f"\n{reference}\n"), "run make docs"
    helps = reference.split("\n## ")[1:]
    assert [text.split()[0] for text in helps if "Example" not in text] == []
    assert [line for line in reference.splitlines() if len(line) > 80] == []


def test_the_table_of_studies_has_a_current_row_for_each():
    page = (ROOT / "docs/how-to/studies.md").read_text()
    assert [name for name in study_names() if study_facts(bundled(name)) not in page] == [], "run make docs"


def test_the_index_lists_every_page():
    index = (ROOT / "docs/README.md").read_text()
    pages = [page.relative_to(ROOT / "docs").as_posix() for page in PAGES[2:]]
    assert [page for page in pages if f"]({page})" not in index] == ["README.md"]


@pytest.mark.parametrize("name", ["docs/explanation/architecture.md", "CONTRIBUTING.md"])
def test_the_files_that_a_guide_to_the_code_names_exist(name):
    paths = re.findall(r"`(\w+/[a-z_./]*)`", (ROOT / name).read_text())
    assert len(paths) > 10
    assert [p for p in paths if not ((ROOT / p).exists() or (ROOT / "harness/graftbench" / p).exists())] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], path


def test_no_committed_file_holds_a_path_of_this_machine():
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    found = subprocess.run(["git", "grep", "-lF", f"{ROOT}/"], cwd=ROOT, capture_output=True, text=True)
    assert (found.returncode, found.stdout) == (1, "")
