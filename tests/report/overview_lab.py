"""A lab with one run of each kind that an overview must tell apart. Every reply costs 50 cents."""

import contextlib
import io
import shutil
import sys
from unittest import mock

from graftbench.cli import main
from tests.conftest import Result
from tests.loopback import completion, loopback
from tests.runner.labs import EDITS, costing, make_lab, register, write

QUESTION = 'Is <b id="made">a view</b> as good as the tree?'
BRIEF = (
    EDITS.replace("Is a patch on a view as good as one on the tree?", QUESTION)
    .replace("G: {", "G: {says: A view solves most edits, ")
    .replace("gates:", "tables:\n  - {title: Solved, published: {view: [5/6]}}\ngates:")
)
ODD = "two words #2"


def graftbench(*arguments):
    """As the `cli` fixture, for fixtures that outlive a test."""
    with (
        mock.patch.object(sys, "argv", ["graftbench", *map(str, arguments)]),
        contextlib.redirect_stdout(io.StringIO()) as printed,
        contextlib.redirect_stderr(io.StringIO()) as said,
    ):
        try:
            main()
        except SystemExit as stop:
            return Result(stop.code, printed.getvalue(), said.getvalue())


def reply(body):
    if body["model"] == "weak":
        return completion("```json\n[]\n```", usage={"prompt_tokens": 9, "completion_tokens": 2, "cost": 0.5})
    return costing(0.5)(body)


def build(folder):
    """Gives what the server billed."""
    with contextlib.chdir(folder), loopback(reply) as server:
        make_lab(BRIEF)
        write("briefs/BRIEF-u.md", EDITS.replace("seed: 7", "seed: 8"))
        register(graftbench)

        def run(brief, out, *more, status=0):
            result = graftbench("run", brief, "--base-url", server.url, "--out", f"runs/{out}", *more)
            assert result.status == status, result.err

        run("t", "pilot", "--model", "m", "--limit", 2)
        run("t", ODD, "--model", "m", "--model", "weak", "--reuse")
        run("u", "stopped", "--model", "m", "--exploratory", "--budget", 1, "--concurrency", 1, status=3)
        assert graftbench("run", "t", "--model", "reader").status == 0
        return 0.5 * len(server.requests)


def send(lab, to, selections):
    """For each named selection of runs, a copy of analyses/ with their overview."""
    build(lab)
    with contextlib.chdir(lab):
        for name, runs in selections.items():
            assert graftbench("overview", *runs).status == 0
            shutil.copytree("analyses", f"{to}/{name}")
