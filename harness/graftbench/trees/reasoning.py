"""Reasoning that a model writes into its reply, between tags such as <think> and </think>."""

import re

from graftbench.core.canonical import trim

_CLOSING = {
    **{f"<{tag}>": f"</{tag}>" for tag in ("think", "thinking", "thought", "reasoning", "seed:think")},
    "[think]": "[/think]",  # Mistral
    "\u25c1think\u25b7": "\u25c1/think\u25b7",  # Kimi
    "<|start_thinking|>": "<|end_thinking|>",  # Cohere
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|channel>thought": "<channel|>",  # Gemma
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",  # gpt-oss
}
_TAG = re.compile("|".join(map(re.escape, (*_CLOSING, *_CLOSING.values()))), re.IGNORECASE | re.ASCII)
# A JSON string or an HTML attribute is told from a quotation in prose by the punctuation around it.
_STRING = r"""(?:\A|[:,\[{=])\s*+"(?:[^"\\\n]|\\.)*+"(?=\s*+(?:[,:\]}>]|[\w-]++=|\Z))"""
_STRING_OR_TAG = re.compile(f"(?P<tag>{_TAG.pattern})|{_STRING}", _TAG.flags)


def without_reasoning(text: str) -> str:
    """What is left when each block is dropped. One that never closes takes the rest of the reply with it.

    A closing tag that comes first ends a block that the chat template opened. In a string, a tag is text.
    """
    if not _TAG.search(text):
        return text
    kept: list[str] = []
    start, awaited = 0, None
    for found in (found for found in _STRING_OR_TAG.finditer(text) if found["tag"]):
        tag = found["tag"].lower()
        if awaited:
            if tag == awaited:
                start, awaited = found.end(), None
        elif tag in _CLOSING:
            if _opens_a_line(text, start, found.start()):
                kept.append(text[start : found.start()])
                awaited = _CLOSING[tag]
        elif not start and not _closes_an_element(text, tag):
            start = found.end()
    if not start and not awaited:
        return text
    return trim("".join(kept) + ("" if awaited else text[start:]))


def _opens_a_line(text: str, start: int, at: int) -> bool:
    before = text[max(start, at - 80) : at]
    return not trim(before.rpartition("\n")[2])


def _closes_an_element(text: str, tag: str) -> bool:
    """A grammar may give its nodes a tag such as <thought>."""
    return f'<{tag[2:-1]} data-type="' in text
