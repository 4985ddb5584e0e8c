"""What any of our pages is wrapped in: one file, with its style and scripts, that can reach no network."""

import base64
import gzip
import hashlib
import json
from collections.abc import Mapping, Sequence
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from graftbench.core.canonical import Json

_ALWAYS = ("page.css", "tables.css", "address.js", "sorting.js")


def templates() -> Environment:
    return Environment(
        loader=PackageLoader("graftbench.report.page", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def standalone(
    title: str, body: str, assets: Sequence[str] = (), data: Mapping[str, Json] | None = None
) -> str:
    """`body` is HTML. `assets` are further styles and scripts, and `data` is packed for them, by name."""
    style, script = (
        "\n".join(_asset(name) for name in (*_ALWAYS, *assets) if name.endswith(kind))
        for kind in (".css", ".js")
    )
    return (
        templates()
        .get_template("page.html")
        .render(
            title=title,
            body=body,
            style=style,
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            data={name: _pack(value) for name, value in (data or {}).items()},
        )
    )


def _asset(name: str) -> str:
    return files("graftbench.report.page").joinpath("assets", name).read_text("utf-8")


def _pack(value: Json) -> str:
    """Besides being smaller, Base64 has no character that could end the element that holds it."""
    text = json.dumps(value, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=4, mtime=0)).decode()
