"""Signs that the model which answers is not quite the one that was asked, or is not told everything."""

from collections import Counter
from collections.abc import Iterator

from graftbench.core.chat import Request, text_of
from graftbench.episode.turns import has_text_tool_call
from graftbench.gateway.attempts import Attempt, recorded_ending
from graftbench.gateway.decoding import dig

SILENT_CALLS = 20
"""Requests with tools, and no tool call in any reply, before the server is suspected."""

UNREAD_REPLIES = 3
"""Replies that the server could not read, and a tenth of all or more, before its parser is suspected."""


class ReplyMonitor:
    def __init__(self) -> None:
        self._told: set[tuple[str, str]] = set()
        self._first: dict[tuple[str, str], str] = {}
        self._longest: dict[str, tuple[int, int]] = {}
        self._silent: Counter[str] = Counter()
        self._calls_tools: set[str] = set()
        self._replies: Counter[str] = Counter()
        self._unread: Counter[str] = Counter()

    def see(self, model_name: str, request: Request, attempt: Attempt) -> list[str]:
        """The warnings that this attempt is the first to raise.

        Grading passes a request with no messages. What needs them is seen live, and kept in the journal.
        """
        if not attempt.answered:
            return []
        signs = dict(self._unread_replies(model_name, attempt)) if request.messages else {}
        if not attempt.fault:
            signs |= dict(_signs(attempt)) | dict(self._changes(model_name, attempt))
            signs |= dict(_calls_as_text(request, attempt))
            if request.messages and attempt.sent.get("service_tier") == "flex" and not attempt.service_tier:
                signs["tier"] = 'a reply names no tier, though "flex" was asked for; it may cost in full.'
            if request.messages and not attempt.rehearsal:
                signs |= dict(self._cut_history(model_name, request, attempt))
                signs |= dict(self._unused_tools(model_name, request, attempt))
        new = [
            f"{model_name}: {words}" for sign, words in signs.items() if (model_name, sign) not in self._told
        ]
        self._told.update((model_name, sign) for sign in signs)
        return new

    def _changes(self, name: str, attempt: Attempt) -> Iterator[tuple[str, str]]:
        for what, now in (("serving host", attempt.host), ("model snapshot", attempt.snapshot)):
            if now and (first := self._first.setdefault((name, what), now)) != now:
                yield what, f'the {what} changed within the run, from "{first}" to "{now}".'

    def _unread_replies(self, name: str, attempt: Attempt) -> Iterator[tuple[str, str]]:
        self._replies[name] += 1
        self._unread[name] += attempt.fault == "malformed_call"
        if self._unread[name] >= max(UNREAD_REPLIES, self._replies[name] / 10):
            yield (
                "unread",
                f"the server could not parse {self._unread[name]} of the first {self._replies[name]} "
                "replies. They count against the model, but the server's parser may be at fault.",
            )

    def _cut_history(self, name: str, request: Request, attempt: Attempt) -> Iterator[tuple[str, str]]:
        if not (tokens := attempt.usage.input):
            return
        texts = list(map(text_of, request.messages))
        known_size, known_tokens = self._longest.get(name, (0, 0))
        too_long = max(2 * known_size + 2000, 6 * tokens)
        if tokens > known_tokens * 1.1:
            self._longest[name] = _size(texts), tokens
        elif sum(map(len, texts)) > too_long and (size := _size(texts)) > too_long:
            yield (
                "cut",
                f"prompt tokens stopped growing ({size:,} characters counted as {tokens:,} tokens), "
                "so the server may be dropping history; for Ollama, raise OLLAMA_CONTEXT_LENGTH.",
            )

    def _unused_tools(self, name: str, request: Request, attempt: Attempt) -> Iterator[tuple[str, str]]:
        if dig(attempt.body, "choices", 0, "message", "tool_calls"):
            self._calls_tools.add(name)
        elif request.tools and name not in self._calls_tools:
            self._silent[name] += 1
            if self._silent[name] == SILENT_CALLS:
                yield (
                    "tools",
                    f"no tool was called in the first {SILENT_CALLS} replies; check that the server "
                    "parses tool calls (vLLM needs --enable-auto-tool-choice and a parser).",
                )


def _size(texts: list[str]) -> int:
    """Indentation costs few tokens, so it is not counted."""
    return sum(len(text) - text.count(" ") for text in texts)


def _calls_as_text(request: Request, attempt: Attempt) -> Iterator[tuple[str, str]]:
    message = dig(attempt.body, "choices", 0, "message")
    if isinstance(message, dict) and has_text_tool_call(message, request.tools):
        yield (
            "text calls",
            "a reply holds a tool call as text, which is not run; check that the server parses this "
            "model's tool calls (llama.cpp needs --jinja, vLLM --enable-auto-tool-choice and a parser).",
        )


def _signs(attempt: Attempt) -> Iterator[tuple[str, str]]:
    if attempt.headers.get("x-openrouter-cache-status", "").upper() == "HIT":
        yield (
            "replay",
            "the gateway replayed a cached reply, which is no new sample; turn its response cache off.",
        )
    for what in ("retries", "fallbacks"):
        if attempt.headers.get(f"x-litellm-attempted-{what}", "0") != "0":
            yield (
                what,
                f"the proxy made {what} of its own, which the journal does not hold; turn them off there.",
            )
    if attempt.usage.input is None:
        yield "usage", "a reply came with no token counts, so its tokens are unknown."
    if attempt.sent.get("service_tier") == "flex" and attempt.service_tier not in (None, "flex"):
        yield "tier", f'a call was served in the tier "{attempt.service_tier}" and not "flex", at its price.'
    if recorded_ending(attempt) == "other":
        choice = dig(attempt.body, "choices", 0)
        reason = choice.get("finish_reason")
        if attempt.ending and choice.get("native_finish_reason") == "OTHER":
            reason = "OTHER"
        yield "ending", f'a reply ended for an unknown reason, "{str(reason)[:60]}".'
