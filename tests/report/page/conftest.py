"""One small run of study X over HTTP, by an editor that is the reader with scripted mistakes."""

import json
import shutil
import subprocess
import sys
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from graftbench.analysis.build import analysis_of
from graftbench.analysis.joining import evidence_of
from graftbench.reader import respond
from graftbench.records.store import open_run
from graftbench.report.page import render_page

MARKUP = (
    '</script></pre><img src="x" onerror="document.title=1"><script>document.title=1</script><b id="made">'
)
MODEL = '<a href="#x">scripted</a>'
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


class Editor(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body["messages"])
        reply = respond(body)
        message = reply["choices"][0]["message"]
        if zlib.crc32(json.dumps(body["messages"]).encode()) % 6 == 0:
            message["content"] = "```json\n[]\n```"
        message["content"] = f"{MARKUP}\u2028\n{message['content']}"
        data = json.dumps(reply).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def graftbench(folder, *arguments):
    command = [sys.executable, "-m", "graftbench", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def reported(path):
    run = open_run(path)
    analysis = analysis_of(evidence_of([run]))
    page = path.with_suffix(".html")
    page.write_text(render_page(analysis, [run]), "utf-8")
    return SimpleNamespace(run=run, analysis=analysis, page=page)


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    with ThreadingHTTPServer(("127.0.0.1", 0), Editor) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        try:
            options = ["--base-url", url, "--limit", 3, "--out", "run", "--exploratory"]
            graftbench(folder, "run", "X", "--model", MODEL, *options)
        finally:
            server.shutdown()
    found = reported(folder / "run")
    found.requests = server.requests
    return found


@pytest.fixture(scope="session")
def judged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("judged")
    graftbench(folder, "run", "V", "--model", "reader", "--limit", 2, "--out", "run")
    return reported(folder / "run")


@pytest.fixture(scope="module")
def browse():
    """Opens a file in headless Chromium, once its charts are drawn. Errors and requests are collected."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)

        def open_page(path):
            page = browser.new_page(viewport={"width": 1280, "height": 900})
            page.problems, page.requested = [], []
            page.on("pageerror", lambda error: page.problems.append(str(error)))
            page.on("console", lambda said: said.type == "error" and page.problems.append(said.text))
            page.on("request", lambda request: page.requested.append(request.url))
            page.goto(path.as_uri())
            page.locator("body[data-drawn]").wait_for()
            return page

        yield open_page
        browser.close()
