import json
import os
import re
import shlex
import subprocess

import pytest

from graftbench import load_grammar, parse, reader
from graftbench.study.briefs.editor_schema import editor_schema
from graftbench.study.briefs.front import front_matter, split
from graftbench.study.briefs.names import briefs_of
from graftbench.study.lab import BUNDLED
from graftbench.study.lab.scaffold import EXAMPLE, TEMPLATES
from graftbench.trees.extraction import LENIENCIES, extract
from graftbench.trees.replies import REPLY_FORMATS, Target
from tests.conftest import ROOT
from tests.loopback import loopback

PAGE = (ROOT / "docs/tutorial/new-brief.md").read_text()
REFERENCE = ROOT / "docs/reference"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page, re.DOTALL | re.MULTILINE)


def as_a_model(body):
    """The reader's replies without its mark, so that the run is not taken for a rehearsal."""
    return reader.respond(body) | {"system_fingerprint": "mock"}


def test_the_manual_leads_from_an_empty_folder_to_a_verified_and_analysed_run(cli, tmp_path):
    printed = {}
    with loopback(as_a_model) as server:
        script = "".join(blocks(PAGE, "sh")).replace("http://localhost:8000/v1", server.url)
        for program, *arguments in (shlex.split(line, comments=True) for line in script.splitlines()):
            if program == "cd":
                os.chdir(*arguments)
            elif program == "git":
                subprocess.run([program, *arguments], check=True, capture_output=True)
            else:
                result = cli(*arguments)
                assert (program, result.status) == ("graftbench", 0), result.err
                printed[arguments[0]] = result.out
    lab = tmp_path / "my-lab"
    assert "Verified: runs/first (replication)" in printed["verify"]
    assert "echo-is-enough: PASS" in printed["analyze"]
    assert (lab / "analyses/first/report.html").is_file()
    assert not list(lab.rglob("*.py"))
    assert all(block in printed["plan"] for block in blocks(PAGE, "text"))


def test_the_manual_shows_the_brief_that_ships_and_it_is_short():
    front, _, _ = split((EXAMPLE / "briefs/BRIEF-forms.md").read_text(), "the example")
    assert front in blocks(PAGE, "yaml")
    assert front.count("\n") <= 60


def test_the_references_own_generator_and_grader_pass_a_plan(lab, cli):
    [generator] = blocks((REFERENCE / "corpora.md").read_text(), "python")
    grader, _ = blocks((REFERENCE / "graders.md").read_text(), "python")
    lab.write("corpora/renames.py", generator)
    lab.write("graders/tidy.py", grader)
    corpus = "{generator: renames, documents: corpora/forms}"
    lab.write(
        "briefs/BRIEF-r.md",
        f"---\nquestion: Q\ngrammar: forms\ncorpus: {corpus}\ngrader: tidy\narms: [FT]\n---\n",
    )
    [arm] = cli("plan", "r", "--json").json["arms"]
    assert (arm["solved"], arm["steps"]) == (20, 20)


def test_the_shortest_brief_in_the_manual_passes_a_plan(lab, cli):
    lab.write("briefs/BRIEF-first.md", *blocks((REFERENCE / "briefs.md").read_text(), "markdown"))
    assert [arm["solved"] for arm in cli("plan", "first", "--json").json["arms"]] == [20, 20]


def test_the_replies_in_the_manual_are_read_as_it_says():
    page = (REFERENCE / "replies.md").read_text()
    grammar = load_grammar("pages")
    tree = parse('{"type": "document", "id": "d", "children": [{"type": "page", "id": "p"}]}', grammar)
    target, patch = Target(tree, grammar, "json"), REPLY_FORMATS["patch"]
    reply = page.split("````")[1].removeprefix("text\n")
    found = extract(reply, lambda text: patch.is_well_formed(text, target))
    assert (patch.apply(found.text, target).find("p").name, found.leniencies) == ("front", ("reasoning",))
    structured = REPLY_FORMATS["structured-patch"].apply(blocks(page, "json")[-1], target)
    assert structured.find("p2").attributes == {"layoutSize": "wide"}
    assert [name for name in (*REPLY_FORMATS, *LENIENCIES) if f"| `{name}` |" not in page] == []


def test_the_published_schema_is_the_generated_one():
    # To write it again: graftbench init /tmp/lab && cp /tmp/lab/briefs/brief.schema.json docs/
    assert (ROOT / "docs/brief.schema.json").read_text() == editor_schema()


def test_the_schema_accepts_briefs_as_they_are_typed_and_no_misspelt_key():
    jsonschema = pytest.importorskip("jsonschema")
    validator = jsonschema.Draft202012Validator(json.loads(editor_schema()))
    paths = [*(file.path for file in briefs_of(BUNDLED).values()), TEMPLATES / "brief.md"]
    for path in [*paths, EXAMPLE / "briefs/BRIEF-forms.md"]:
        typed = front_matter(path.read_text(), path.name).data
        assert [error.message for error in validator.iter_errors(typed)] == [], path.name
    typed["arms"]["echo"]["carrry"] = {}
    assert not validator.is_valid(typed)
