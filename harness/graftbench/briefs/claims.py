"""The analysis plan as a brief declares it: tables, gates and the published counts."""

from graftbench.schema import Strict


class AnalysisPlan(Strict):
    """The keys of the front matter that decide how grades become verdicts."""
