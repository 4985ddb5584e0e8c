"""The files of a report."""

import json
from collections.abc import Sequence
from pathlib import Path

from graftbench.analysis.model import Analysis
from graftbench.records.store import Run
from graftbench.report.data import as_csv, as_json
from graftbench.report.markdown import render_markdown
from graftbench.report.page import render_page
from graftbench.study.files.text import write_text


def write_report(analysis: Analysis, runs: Sequence[Run], folder: Path) -> None:
    write_text(folder / "report.md", render_markdown(analysis))
    write_text(folder / "report.json", json.dumps(as_json(analysis), indent=2, allow_nan=False) + "\n")
    write_text(folder / "report.csv", as_csv(analysis))
    write_text(folder / "report.html", render_page(analysis, runs))
