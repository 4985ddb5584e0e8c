"""The overview as `--json` prints it."""

from dataclasses import asdict

from graftbench.core.canonical import Json
from graftbench.report.overview.model import Entry, Overview
from graftbench.study.files.text import display_path


def as_json(overview: Overview) -> dict[str, Json]:
    total = overview.total
    return {
        "format": 1,
        "page": display_path(overview.page),
        "models": [model for model in overview.models if model],
        "studies": [
            {"study": study.name, "question": study.question, "runs": list(map(_run, study.entries))}
            for study in overview.studies
        ],
        "cost": None if total.unknown else total.known,
        "known_cost": total.known,
        "unreadable": [own._asdict() for own in overview.unreadable],
    }


def _run(entry: Entry) -> dict[str, Json]:
    summary = {key: value for key, value in asdict(entry.summary).items() if key not in ("study", "question")}
    return {
        "run": entry.run,
        "report": display_path(entry.report),
        **summary,
        "copy_of": entry.copy_of or None,
    }
