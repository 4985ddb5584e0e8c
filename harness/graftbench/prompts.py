"""Prompt templates. They may come from a stranger's run folder, so they run sandboxed."""

from collections.abc import Mapping
from functools import lru_cache

from jinja2 import StrictUndefined, Template, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from graftbench.canonical import compact
from graftbench.errors import InputError

_JINJA = ImmutableSandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_JINJA.filters["json"] = compact


@lru_cache(maxsize=256)
def _compiled(source: str) -> Template:
    return _JINJA.from_string(source)


class Prompts:
    """The prompts of one study, by their paths under briefs/prompts/. No other text can be reached."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        self.sources = sources

    def render(self, path: str, /, **values: object) -> str:
        source = self.sources[path]
        try:
            return _compiled(source).render(values).strip()
        except Exception as error:  # A template is its author's code, and can raise anything.
            line = f", line {error.lineno}" if isinstance(error, TemplateSyntaxError) else ""
            known = ", ".join(values) or "no variables"
            raise InputError(f"briefs/prompts/{path}{line}: {error}; this prompt can use {known}.") from None
