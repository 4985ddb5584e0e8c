"""What the recording proxy adds to a call.

Usage: python -m benchmarks.proxy. An agent makes the same calls to one endpoint, straight and through a real
run's proxy by turns. The difference includes the journal, which is forced to disk for each reply.
"""

import http.client
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.processes import Broken, graftbench
from benchmarks.results import Row, table

CALLS = 150
TARGET = 10
"""Milliseconds."""
PROMPT, REPLY = "word " * 4000, "word " * 80
"""About 5,000 tokens in and 100 out."""


def proxy(folder: Path) -> Iterator[Row]:
    from graftbench.gateway.endpoint import ChatHandler, Server

    class Provider(ChatHandler):
        def do_POST(self) -> None:
            choice = {"message": {"role": "assistant", "content": REPLY}, "finish_reason": "stop"}
            usage = {"prompt_tokens": 5000, "completion_tokens": 100}
            self._complete(json.loads(self._body() or b""), {"choices": [choice], "usage": usage})

    lab = folder / "proxy"
    (lab / "briefs").mkdir(parents=True)
    with Server(0, Provider).running() as url:
        agent = (
            f"import sys; sys.path[0] = {str(Path(__file__).parent.parent)!r}; import benchmarks.proxy as p"
        )
        front = {
            "question": "What does the proxy add?",
            "corpus": {"generator": "edits", "seed": 1, "options": {"count": 1, "buckets": ["s"]}},
            "arms": {"timed": {"agent": {"command": [sys.executable, "-c", f"{agent}; p.agent({url!r})"]}}},
        }
        (lab / "briefs/BRIEF-proxy.md").write_text(f"---\n{json.dumps(front)}\n---\nA benchmark.\n")
        graftbench(
            "run", "proxy", "--model", "m", "--base-url", url, "--exploratory", "--out", "run", folder=lab
        )
    if json.loads((lab / "run/grades.jsonl").read_text())["calls"] != CALLS:
        raise Broken("The proxy did not record every call.")
    for kind, added in json.loads((lab / "added.json").read_text()).items():
        median, slow = statistics.median(added), statistics.quantiles(added, n=10)[-1]
        figure = f"{median:.1f} ms; 9 in 10 under {slow:.1f} ms"
        yield Row(
            f"Added by the proxy to a {kind} call", figure, target=f"under {TARGET} ms", met=median < TARGET
        )


def agent(provider: str) -> None:
    job = json.load(sys.stdin)
    urls = provider, job["llm"]["base_url"]
    straight, proxied = (http.client.HTTPConnection(urlsplit(url).netloc) for url in urls)

    def milliseconds(connection: http.client.HTTPConnection, body: bytes) -> float:
        started = time.perf_counter()
        connection.request("POST", "/v1/chat/completions", body, {"Authorization": f"Bearer {key}"})
        if REPLY.encode() not in connection.getresponse().read():
            raise Broken("A call got no reply.")
        return 1000 * (time.perf_counter() - started)

    key, added = job["llm"]["api_key"], dict[str, list[float]](plain=[], streamed=[])
    for number in range(CALLS // 2):
        for kind, times in added.items():
            messages = [{"role": "user", "content": f"{kind} {number} {PROMPT}"}]
            body = json.dumps({"messages": messages, "stream": kind == "streamed"}).encode()
            times.append(milliseconds(proxied, body) - milliseconds(straight, body))
    Path("added.json").write_text(json.dumps(added))
    json.dump({"document": job["document"]}, sys.stdout)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        rows = list(proxy(Path(scratch)))
    print(table(rows))
    sys.exit(not all(row.met for row in rows))
