"""The report as one HTML file that needs nothing else: the same bytes each time, and no network."""

import base64
import gzip
import hashlib
import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from graftbench.analysis import descriptions
from graftbench.analysis.model import Analysis
from graftbench.core.phrasing import counted
from graftbench.records.store import Run
from graftbench.report.calls import setups
from graftbench.report.page.evidence import BUDGET, Budget, gather
from graftbench.report.page.listings import Listings
from graftbench.report.page.sections import Sections

_SCRIPTS = ("charts.js", "steps.js", "page.js")


def render_page(analysis: Analysis, runs: Sequence[Run], budget: Budget = BUDGET) -> str:
    listings = Listings(analysis)
    sections = Sections(analysis, listings)
    evidence = gather(analysis, runs, listings, budget)
    templates = Environment(
        loader=PackageLoader(__name__, "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(descriptions=descriptions, counted=counted, setups=setups)
    body = templates.get_template("body.html").render(analysis=analysis, page=sections, evidence=evidence)
    # Only now is the data complete: laying out the body is what asks for listings and charts.
    data = {**listings.to_data(), "charts": sections.charts, "evidence": evidence.to_data()}
    script = "\n".join(map(_asset, _SCRIPTS))
    library, library_hash = _chart_library()
    return templates.get_template("page.html").render(
        analysis=analysis,
        body=body,
        style=_asset("page.css"),
        script=script,
        allowed_scripts=[_hash(script), library_hash],
        data=_pack(json.dumps(data, separators=(",", ":"), allow_nan=False)),
        library=library,
    )


def _asset(name: str) -> str:
    return files(__name__).joinpath("assets", name).read_text("utf-8")


@cache
def _chart_library() -> tuple[str, str]:
    source = files("plotly").joinpath("package_data", "plotly.min.js").read_text("utf-8")
    return _pack(source), _hash(source)


def _pack(text: str) -> str:
    """Besides being smaller, Base64 has no character that could end the element that holds it."""
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=4, mtime=0)).decode()


def _hash(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
