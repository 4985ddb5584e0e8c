"""The studies that the reference pages spell out run as they are printed."""

import re

from tests.conftest import ROOT

REFERENCE = ROOT / "docs/reference"


def block(page, language, holding):
    blocks = re.findall(rf"^```{language}\n(.*?)^```$", (REFERENCE / page).read_text(), re.S | re.M)
    (found,) = (text for text in blocks if holding in text)
    return found


def test_the_study_of_asking_passes_with_a_grader_built_on_the_standard_one(cli, tmp_path):
    cli("init")
    front = block("arms.md", "yaml", "question:").replace(
        "tables:\n", "tables:\n  - metric: question_length\n"
    )
    (tmp_path / "briefs/BRIEF-ask.md").write_text(f"---\n{front}grader: brevity\n---\n")
    (tmp_path / "graders/brevity.py").write_text(block("graders.md", "python", "brevity"))
    assert cli("plan", "ask").status == 0
    report = cli("reproduce", "ask", "--json").json
    assert report["verdict"] == "pass"
    measured = [line["variant"] for line in report["tables"][0]["lines"] if line["n"]]
    assert measured == ["sight=hidden"] * 2


def test_the_reader_solves_the_hand_written_tasks(cli, tmp_path):
    cli("init")
    (tmp_path / "briefs/BRIEF-own.md").write_text(f"---\n{block('corpora.md', 'yaml', 'question:')}---\n")
    (tmp_path / "corpora/tasks.jsonl").write_text(block("corpora.md", "json", "pastel"))
    assert cli("run", "own", "--model", "reader", "--json").json["outcomes"] == {"correct": 6}
