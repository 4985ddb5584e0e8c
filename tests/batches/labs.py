"""A lab whose model `m` is at the loopback provider, by either API."""

import json
from collections import Counter
from pathlib import Path

from tests.batches.provider import PRICE
from tests.runner.labs import RUN, write

APIS = ("openai", "anthropic")


def declare(server, api="openai", **entry):
    claude = {"model": "anthropic/claude-sonnet-4-6", "route": "litellm", "base_url": server.root}
    model = claude if api == "anthropic" else {"base_url": server.url}
    defaults = {"retry": {"first_wait": 0.001}}
    models = {"m": model | {"price": PRICE} | entry}
    write("models.yaml", json.dumps({"defaults": defaults, "models": models}))


def run(*more, briefs=("t",), out=RUN, batch=True):
    return ["run", *briefs, "--model", "m", "--exploratory", "--out", out, *["--batch"] * batch, *more]


def requests(server):
    """What was billed, however it was sent."""
    return Counter(charge.request for charge in server.bill)


def open_batches(folder=RUN):
    return [json.loads(path.read_text()) for path in sorted(Path(folder).glob("**/batches/*.json"))]


def once(step, reply, *, after=False, skip=0):
    """For `around`: `reply` answers that step once, in place of the provider or after it has acted."""
    seen = []

    def around(name, proceed):
        seen.append(name)
        if name != step or seen.count(step) != skip + 1:
            return proceed()
        answer = proceed() if after else None
        return (reply() if callable(reply) else reply) or answer

    return around
