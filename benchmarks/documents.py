"""A lab on one large Tiptap document: finding its format, then loading it and making tasks."""

import json
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.processes import Broken, graftbench
from benchmarks.results import Row

NODES, TASKS = 10_000, 100
_WORDS = "plan team budget launch review room office guide draft notes owner date risk scope goal".split()  # noqa: SIM905


def large_document(folder: Path) -> Iterator[Row]:
    source, lab = folder / "large.json", folder / "documents"
    source.write_text(json.dumps(_document()))
    made = graftbench("init", lab, "--documents", source, folder=folder)
    brief = lab / "briefs/BRIEF-interfaces.md"
    brief.write_text(brief.read_text().replace("{count: 140}", f"{{count: {TASKS}}}"))
    tasks = graftbench("corpus", "interfaces", "--native", "--out", "steps.jsonl", "--json", folder=lab)
    [section] = json.loads(tasks.output)["sections"]
    if section["tasks"] != TASKS or section["nodes"][0] < NODES:
        raise Broken(f"The corpus is not the one to be measured: {section}")
    cpu, megabytes = made.cpu + tasks.cpu, max(made.megabytes, tasks.megabytes)
    yield Row(
        f"init, and {TASKS} tasks checked and written out, on a document of {NODES:,} nodes",
        f"{cpu:.1f} s of CPU, {megabytes:.0f} MB",
        target="under 20 s and 400 MB",
        met=cpu < 20 and megabytes < 400,
    )


def _document() -> dict[str, Any]:
    rng = Random(0)

    def run(**fields: Any) -> dict[str, Any]:
        return {"type": "text", "text": " ".join(rng.choices(_WORDS, k=8)) + " ", **fields}

    def node(type: str, *content: Any, **fields: Any) -> dict[str, Any]:
        return {"type": type, **fields, "content": list(content)}

    def section() -> list[dict[str, Any]]:
        """Of 20 nodes."""
        return [
            node("heading", run(), attrs={"level": 2}),
            *(node("paragraph", run(), run(marks=[{"type": "bold"}]), run()) for _ in range(2)),
            node("bulletList", *(node("listItem", node("paragraph", run())) for _ in range(3))),
        ]

    return node("doc", *(block for _ in range(NODES // 20) for block in section()))
