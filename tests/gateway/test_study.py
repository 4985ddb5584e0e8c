"""A whole study gives the same grades in process, over httpx and through litellm."""

import json
from collections import Counter

from graftbench.gateway.serving import serving


def test_study_x_is_the_same_over_every_route(cli, tmp_path):
    def grades(out, *options):
        result = cli("run", "X", "--out", out, *options)
        assert result.status == 0, result.err
        assert "rehearsal" in result.out + result.err
        rows = map(json.loads, (tmp_path / out / "grades.jsonl").read_text().splitlines())
        return [(r["arm"], r["tags"]["kind"], r["success"], r["task"], r["step"], r["tokens"]) for r in rows]

    with serving() as url:
        entry = {"model": "openai/reader", "route": "litellm", "base_url": url}
        (tmp_path / "models.yaml").write_text(json.dumps({"models": {"served": entry}}))
        direct = grades("direct", "--model", "reader")
        assert grades("httpx", "--model", "any-name", "--base-url", url) == direct
        assert grades("litellm", "--model", "served") == direct
    solved = Counter(arm for arm, kind, success, *_ in direct if kind == "anaphora" and success)
    assert solved == {"X-history": 48, "X-window2": 48, "X-lastedit": 48}
