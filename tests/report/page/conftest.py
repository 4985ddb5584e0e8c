"""Small runs over HTTP by mock models that make mistakes, and their pages in one browser."""

import json
import re
import shutil
import subprocess
import sys
import zlib
from types import SimpleNamespace

import pytest

from benchmarks.fallible import answer, serving
from benchmarks.page import FLAGS
from graftbench.analysis.build import analysis_of
from graftbench.analysis.joining import evidence_of
from graftbench.records.store import open_run
from graftbench.report.page import render_page
from tests.report.page.visitor import VISITORS, Visitor

MARKUP = (
    '</script></pre><img src="x" onerror="document.title=1"><script>document.title=1</script><b id="made">'
)
MODEL = '<a href="#x">mock</a>-15'
PRICES = {"mock-10": {"input": 3, "output": 15}, "mock-25": {"input": 1, "output": 1}}


def graftbench(folder, *arguments):
    command = [sys.executable, "-m", "graftbench", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def reported(folder, reply_to, *arguments):
    with serving(reply_to) as url:
        graftbench(folder, "run", *arguments, "--base-url", url, "--out", "run", "--exploratory")
    run = open_run(folder / "run")
    analysis = analysis_of(evidence_of([run]))
    page = folder / "run.html"
    page.write_text(render_page(analysis, [run]), "utf-8")
    return SimpleNamespace(run=run, analysis=analysis, page=page)


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """Editing sessions, on a model with no price whose name and replies hold markup."""
    requests = []

    def reply_to(request):
        requests.append(request["messages"])
        reply = answer(request)
        message = reply["choices"][0]["message"]
        message["content"] = f"{MARKUP}\u2028\n{message['content']}"
        return reply

    found = reported(tmp_path_factory.mktemp("X"), reply_to, "X", "--model", MODEL, "--limit", 3)
    found.requests = requests
    return found


@pytest.fixture(scope="session")
def wide(tmp_path_factory):
    """Fourteen arms, two priced models and several sizes of tree."""
    folder = tmp_path_factory.mktemp("Main")
    (folder / "models.yaml").write_text(json.dumps({"models": {m: {"price": p} for m, p in PRICES.items()}}))
    return reported(folder, answer, "Main", *(f"--model={name}" for name in PRICES), "--limit", 6)


@pytest.fixture(scope="session")
def judged(tmp_path_factory):
    """One arm pads its texts. For most goals, the second judge picks the second text or gives no vote."""

    def reply_to(request):
        reply = answer(request)
        luck = zlib.crc32(request["messages"][-1]["content"].partition("\n")[0].encode()) % 4
        message = reply["choices"][0]["message"]
        if request["model"] == "sloppy-0" and luck < 3:
            message["content"] = '{"winner": 2}' if luck else "Hard to say."
        elif "Notes that" in request["messages"][-1]["content"]:
            message["content"] = re.sub('"value": ?"', r"\g<0>Well, as we said: ", message["content"])
        return reply

    roles = ["--role", "judge=careful-0", "--role", "second-judge=sloppy-0"]
    return reported(tmp_path_factory.mktemp("V"), reply_to, "V", "--model", "mock-15", "--limit", 6, *roles)


@pytest.fixture(scope="package")
def browse():
    """Opens an address in a new tab of headless Chromium. Errors and requests are collected."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        context = browser.new_context(has_touch=True, device_scale_factor=0.25)  # Few pixels to paint.

        def open_page(url):
            page = context.new_page()
            page.problems, page.requested = [], []
            page.on("pageerror", lambda error: page.problems.append(str(error)))
            page.on("console", lambda said: said.type == "error" and page.problems.append(said.text))
            page.on("request", lambda request: page.requested.append(request.url))
            page.goto(url)
            page.locator("body[data-ready]").wait_for()
            return page

        yield open_page
        browser.close()


@pytest.fixture(scope="package")
def tabs():
    return {}


@pytest.fixture
def visit(browse, tabs):
    """A report in the one tab that all tests share, put back as it first opens."""

    def start(report, way=VISITORS[0]):
        if report.page not in tabs:
            tabs[report.page] = browse(report.page.as_uri())
        return Visitor(tabs[report.page], way)

    yield start
    problems = [tab.problems.pop() for tab in tabs.values() for _ in list(tab.problems)]
    assert problems == []


@pytest.fixture(params=VISITORS, ids=str)
def way(request):
    return request.param
