"""Prompt templates. They may come from a stranger's run folder, so they run sandboxed."""

import traceback
from collections.abc import Mapping

from jinja2 import TemplateSyntaxError, UndefinedError

from graftbench.core.errors import InputError
from graftbench.episode import sandbox
from graftbench.trees.replies import REPLY_FORMATS, ReplyFormat
from graftbench.trees.replies.own import ApplyReply, OwnFormat


class Prompts:
    """The prompts of one study, by their paths under briefs/prompts/. No other text can be reached."""

    def __init__(
        self, sources: Mapping[str, str], own_formats: Mapping[str, ApplyReply] | None = None
    ) -> None:
        """`own_formats` reads the replies that a lab's own formats ask for."""
        self.sources = sources
        self._own_formats = own_formats or {}

    def reply_format(self, name: str) -> ReplyFormat:
        return REPLY_FORMATS.get(name) or OwnFormat(name, self._own_formats.get(name))

    def render(self, path: str, /, **values: object) -> str:
        source = self.sources[path]
        try:
            return sandbox.render(source, values).strip()
        except Exception as error:  # A template is its author's code, and can raise anything.
            advice = _advice(error, values)
            sentence = f"{str(error).removesuffix('.')}{advice and '; '}{advice}"
            raise InputError(f"briefs/prompts/{path}{_line(error)}: {sentence}.") from None


def _advice(error: Exception, values: Mapping[str, object]) -> str:
    if isinstance(error, sandbox.Refused):
        return ""
    if isinstance(error, TemplateSyntaxError):
        return "to send braces as they are, put them between {% raw %} and {% endraw %}"
    known = f"this prompt can use {', '.join(values) or 'no variables'}"
    return known if isinstance(error, UndefinedError) else f"simplify the expression ({known})"


def _line(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == "<template>"]
    line = getattr(error, "lineno", None) or (lines[-1] if lines else None)
    return f", line {line}" if line else ""
