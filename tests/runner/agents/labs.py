"""Small labs whose one arm is an agent: a script, or a function behind a loopback address."""

import copy
import json
import runpy
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager

from tests.conftest import ROOT
from tests.loopback import Raw, loopback, whole
from tests.runner.labs import RUN, journals, lines, make_lab, write

edit = runpy.run_path(ROOT / "examples/agent.py")["edit"]
HELLO = [{"role": "user", "content": "Hello"}]


def agent_lab(agent, steps=1, more="", **arm):
    make_lab(
        f"""---
question: Does the agent edit?
corpus: {{generator: sessions, seed: 7, options: {{count: 1, steps: {steps}, buckets: [s]}}}}
arms: {{app: {json.dumps({"agent": agent, **arm})}}}
{more}
---
One editing session.
"""
    )


def script(source, **agent):
    write("agent.py", f"import json, os, sys\njob = json.load(sys.stdin)\n{source}\n")
    return {"command": [sys.executable, "-S", "agent.py"], "files": ["agent.py"], **agent}


@contextmanager
def service(function=edit):
    """Like most web frameworks, it answers 500 if the function raises."""

    def handle(job):
        try:
            answer = function(copy.deepcopy(job))
        except Exception as error:
            return Raw(repr(error), 500)
        return answer if isinstance(answer, Raw) else whole(answer)

    with loopback(handle) as server:
        yield server


def post(job, body=None, key=None, path="/chat/completions", timeout=30):
    """The status and text of the proxy's response."""
    data = body if isinstance(body, bytes) else json.dumps({"messages": HELLO, **(body or {})}).encode()
    headers = {"Authorization": f"Bearer {job['llm']['api_key'] if key is None else key}"}
    request = urllib.request.Request(job["llm"]["base_url"] + path, data, headers)
    try:
        with urllib.request.urlopen(request, timeout=timeout) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        with error:
            return error.code, error.read().decode()


def unchanged(job):
    return {"document": job["document"]}


def records(kind):
    return [record for path in journals(RUN) for record in lines(path) if record["kind"] == kind]
