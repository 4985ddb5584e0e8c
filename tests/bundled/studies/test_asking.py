import json
from collections import Counter

import pytest

COUNTS = {
    "AC": {
        ("AC-base", "form=unsolvable", "wrong"): 45,
        ("AC-rule", "form=unsolvable", "asked"): 45,
        ("AC-tool", "form=unsolvable", "asked"): 45,
        ("AC-base", "form=solvable", "correct"): 45,
        ("AC-rule", "form=solvable", "correct"): 45,
        ("AC-tool", "form=solvable", "correct"): 45,
    },
    "AG": {
        ("X-stateless", "", "correct"): 96,
        ("X-stateless", "", "wrong"): 48,
        ("AG-stateless-hatch", "", "correct"): 96,
        ("AG-stateless-hatch", "", "asked"): 48,
        ("AG-echo-hatch", "", "correct"): 144,
    },
}

ARMS_OF_AE = {
    "AE-base": ["solved", "solved", "acted", "other-wrong", "wrong-patch"],
    "AE-rule": ["solved", "solved", "acted", "asked", "asked"],
    "AE-resume": ["resumed-solved"] * 5,
}


@pytest.mark.parametrize("name", COUNTS)
def test_the_studies_of_asking_rehearse_in_full_and_verify(name, cli, tmp_path):
    result = cli("reproduce", name, "--out", "run", "--json")
    assert (result.status, result.json["verdict"]) == (0, "pass")
    rows = [json.loads(line) for line in (tmp_path / "run/grades.jsonl").read_text().splitlines()]
    assert Counter((row["arm"], row["variant"], row["outcome"]) for row in rows) == COUNTS[name]
    assert {row["metrics"].get("names_source") for row in rows} <= {True, None}
    assert cli("verify", "run").status == 0


def test_the_reader_meets_each_level_of_vagueness_as_the_brief_says(cli, tmp_path):
    assert cli("run", "AE", "--model", "reader", "--limit", 5, "--out", "run").status == 0
    rows = [json.loads(line) for line in (tmp_path / "run/grades.jsonl").read_text().splitlines()]
    responses = {arm: [r["metrics"]["response"] for r in rows if r["arm"] == arm] for arm in ARMS_OF_AE}
    assert responses == ARMS_OF_AE
