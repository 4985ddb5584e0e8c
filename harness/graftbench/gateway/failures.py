"""Whose fault a failed attempt was. The body is heard first, then the status: gateways agree on neither."""

import json
import math
import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Literal, TypeAlias

from graftbench.core.canonical import Json
from graftbench.core.chat import Ending
from graftbench.core.errors import Unfinished
from graftbench.gateway.decoding import dig


class Halt(Unfinished):
    """No further call can succeed until the user has done something: stop the run."""


class Outage(Unfinished):
    """This call got no answer. Its cell stays unfinished, and the others go on."""


Fault: TypeAlias = Literal[
    # Tried again.
    "transient", "rate_limit", "unreachable", "crowded", "expired",
    # This request alone.
    "rejected",
    # The run stops.
    "key", "money", "model", "parameter", "redirect", "history", "quota", "account", "binding",
    # The model's own doing, and so an answer.
    "overflow", "moderation", "malformed_call", "oversize",
]  # fmt: skip

MODEL_FAULTS: dict[Fault | None, Ending] = {
    "overflow": "overflow",
    "moderation": "refused",
    "malformed_call": "malformed",
    "oversize": "truncated",
}

_MONEY = re.compile(
    r"insufficient[_ ](quota|funds|credits?|balance)|credit[_ ]balance|budget[_ ](has been )?exceeded"
    r"|billing_(error|hard_limit|not_active)|payment[_ ]required|spend(ing)?[_ ](limit|cap)"
    r"|(specified|monthly|workspace) (api )?usage (limit|threshold)|key limit exceeded"
)
_DAILY_QUOTA = re.compile(r"quotaid\W+[\w-]*perday")
_RETRY_DELAY = re.compile(r"retryDelay\W+([0-9]{1,9}(?:\.[0-9]+)?)s")
_SHARED_CACHE_FULL = "context size has been exceeded"
"""llama.cpp's words when the cache that all its slots share is full, which fails every running request."""
_BINDING = "bound to a different conversation"
_OVERFLOW = re.compile(
    r"context_(length|window)_exceeded|contextwindowexceeded|exceed_context_size|request_too_large"
    r"|maximum (context|prompt) length|context (size|length|window) (has been )?exceeded"
    r"|exceed\w* (the |this )?(model's )?(available |maximum )?context (size|length|window|limit)"
    r"|(prompt|input) is too long|longer than the (model's context|maximum model) length"
    r"|input token count.{0,40}exceeds|prompt is longer than the context length"
)
_TOO_LARGE = re.compile(r"(string|array)_above_max_length|(payload|entity)[_ ]too[_ ]large")
_BAD_CALL = re.compile(
    r"tool_use_failed|(error parsing|failed to parse) tool call|failed to parse input at pos"
    r"|model produced output that does not match the expected"
)
_WINDOW = re.compile(r"maximum context length (?:is|of) ([0-9]{1,9}) tokens")
_MODERATION = re.compile(
    r"moderation|content_?(policy|filter)|content (management|filtering) policy|was flagged"
)
_KEY = re.compile(
    r"(invalid|incorrect|missing)[_ ](x-)?api[_ -]key|api[_ ]key[_ ](not valid|invalid)|authentication_error"
)
_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|not a valid) model|model\b.{0,80}(not found|does not exist)"
)
_PARAMETER = re.compile(
    r"(unsupported|unknown|unrecognized)[_ ]?(param|value|request argument)|does not support"
)
_HISTORY = re.compile(r"signature|reasoning_details|messages[.\[]\d")
_QUOTING = {"input", "flagged_input", "failed_generation"}
"""Fields in which servers quote the conversation, whose words must not be taken for theirs."""
_NAMED_STATUS = {"rate_limit": 429, "resource_exhausted": 429, "overloaded": 529, "invalid_request": 400}


def error_in(body: Json) -> Json:
    """The error that a reply holds, whatever its status says."""
    return dig(body, "error") or dig(body, "choices", 0, "error") or dig(body, 0, "error")


def diagnose(
    status: int, headers: Mapping[str, str], error: Json, sent: Mapping[str, Json], *, continued: bool
) -> Fault:
    """`error` is whatever the server said, in any shape; `sent` holds the request's parameters.

    `continued` says that the request holds earlier replies, so that its size may be the model's doing.
    """
    said = json.dumps(_own_words(error))[:20_000].lower()
    code = status if status >= 300 else _status_within(error, said)
    if code and code < 400:
        return "redirect"
    if code == 402:
        return "rate_limit" if retry_after(headers) is not None else "money"
    if fault := _named_fault(code, said, sent):
        return fault
    if code in (401, 403, 407):
        return "key"
    if continued and (code == 413 or _TOO_LARGE.search(said)) and "rate_limit" not in said:
        return "overflow"
    advice = headers.get("x-should-retry")
    passing = code is None or code in (408, 409, 425, 429) or code >= 500
    if advice == "true" or (passing and advice != "false"):
        return (
            "rate_limit"
            if code in (429, 529) or (code, sent.get("service_tier")) == (503, "flex")
            else "transient"
        )
    if passing or _HISTORY.search(said):
        return "rejected"
    named = (re.search(rf"\b{re.escape(name.lower())}\b", said) for name in sent if name != "model")
    if _PARAMETER.search(said) or (code != 404 and any(named)):
        return "parameter"
    return "model" if code in (404, 405) or _MODEL.search(said) else "rejected"


def _own_words(error: Json) -> Json:
    if isinstance(error, dict):
        return {name: _own_words(value) for name, value in error.items() if name not in _QUOTING}
    return list(map(_own_words, error)) if isinstance(error, list) else error


def _named_fault(code: int | None, said: str, sent: Mapping[str, Json]) -> Fault | None:
    if _BAD_CALL.search(said):  # First, since the rest of such a message is the model's text.
        return "malformed_call"
    if _MONEY.search(said):
        return "money"
    if code == 429:
        return "quota" if _DAILY_QUOTA.search(said) else None
    if _SHARED_CACHE_FULL in said and (code or 500) >= 500:
        return "crowded"
    if _BINDING in said:
        return "binding"
    if _KEY.search(said):
        return "key"
    if window := _WINDOW.search(said):
        # A cap that leaves no room for any prompt is the user's setting, however the server words it.
        cap = sent.get("max_tokens") or sent.get("max_completion_tokens") or 0
        return "parameter" if cap >= int(window[1]) else "overflow"
    if _OVERFLOW.search(said):
        return "overflow"
    return "moderation" if _MODERATION.search(said) and (code or 0) < 500 else None


def _status_within(error: Json, said: str) -> int | None:
    """The status that an error inside a 200 stands for."""
    for code in (dig(error, "code"), dig(error, "status"), dig(error, "status_code")):
        if re.fullmatch(r"[45][0-9][0-9]", str(code)):
            return int(code)
    return next((status for name, status in _NAMED_STATUS.items() if name in said), None)


def retry_delay(body: Json) -> float | None:
    """The seconds that Gemini asks for, in an error's RetryInfo and not in a header."""
    found = _RETRY_DELAY.search(json.dumps(error_in(body)))
    return float(found[1]) if found else None


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks for, in any of the three forms; None for nonsense."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        try:
            seconds = float(headers.get(name, "")) * unit
        except ValueError:
            continue
        if math.isfinite(seconds) and seconds >= 0:
            return seconds
    then = _moment(headers.get("retry-after", ""))
    # The server's own clock, if it shows it: ours may differ by more than the wait.
    return None if then is None else max(then - (_moment(headers.get("date", "")) or time.time()), 0)


def _moment(text: str) -> float | None:
    try:
        return mktime_tz(parts) if (parts := parsedate_tz(text)) else None
    except (ValueError, OverflowError):
        return None


def quote(error: Json) -> str:
    """The server's own words, on one short line."""
    candidates = (dig(error, "message"), dig(error, "detail"), error)
    words = next((text for text in candidates if isinstance(text, str) and text), None)
    line = " ".join((words or (json.dumps(error) if error else ""))[:2000].split())
    # litellm advises a switch that graftbench keeps off, because it changes requests without a record.
    line = ". ".join(sentence for sentence in line.split(". ") if "drop_params" not in sentence) or line
    return line if len(line) <= 240 else line[:237] + "..."
