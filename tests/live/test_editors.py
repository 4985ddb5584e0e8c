"""Answer keys in the real editors. To run it: npm install --prefix tests/live/editors"""

import copy
import json
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent / "editors"

pytestmark = pytest.mark.skipif(
    not (HERE / "node_modules").is_dir(), reason="needs: npm install --prefix tests/live/editors"
)


def errors(editor, pairs):
    done = subprocess.run(
        ["node", HERE / "load.mjs", editor],
        input=json.dumps(pairs),
        capture_output=True,
        text=True,
        check=True,
    )
    return json.loads(done.stdout)


@pytest.mark.parametrize("flags", [[], ["--no-presets"]], ids=["preset", "inferred"])
@pytest.mark.parametrize("editor", ["tiptap", "lexical"])
def test_every_answer_key_loads_in_the_real_editor_and_is_a_change_there(cli, shared, editor, flags):
    assert cli("init", "--documents", shared(f"documents/{editor}"), *flags).status == 0
    assert cli("corpus", "interfaces", "--native", "--out", "steps.jsonl").status == 0
    rows = [json.loads(line) for line in Path("steps.jsonl").read_text().splitlines()]
    broken = copy.deepcopy(rows[0]["after"])
    (broken.get("content") or broken["root"]["children"])[0]["type"] = "no-such-type"

    *found, control = errors(
        editor, [[r["before"], r["after"]] for r in rows] + [[rows[0]["before"], broken]]
    )

    assert len(found) == 140
    assert [(row["instruction"], error) for row, error in zip(rows, found, strict=True) if error] == []
    assert "no-such-type" in control
