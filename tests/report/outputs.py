"""Every output of a report as plain text on one line, so that a test can look for a sentence in each."""

import html
import json
import re
from pathlib import Path

from graftbench.report.data import as_csv, as_json
from graftbench.report.markdown import render_markdown
from graftbench.report.terminal import render_terminal


def rendered(analysis):
    """Of grades made by hand. The page needs a run."""
    texts = {
        "terminal": render_terminal(analysis),
        "md": render_markdown(analysis),
        "json": json.dumps(as_json(analysis)),
        "csv": as_csv(analysis),
    }
    return {kind: _plain(kind, text) for kind, text in texts.items()}


def analyzed(cli, run):
    result = cli("analyze", run)
    assert result.status == 0, result.err
    files = Path("analyses", Path(run).name).glob("report.*")
    texts = {"terminal": result.out} | {path.suffix[1:]: path.read_text("utf-8") for path in files}
    assert len(texts) == 5
    return {kind: _plain(kind, text) for kind, text in texts.items()}


def _plain(kind, text):
    if kind == "html":
        text = html.unescape(re.sub("<[^>]*>", " ", text[text.index("<main>") : text.index("</main>")]))
    return " ".join((text.replace("\\", "") if kind == "md" else text).split())
