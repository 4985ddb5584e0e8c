"""One attempt as the journal keeps it, and the reply that follows from it."""

import base64
import math
import struct
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, datetime
from typing import Literal, Self, TypeAlias, cast

from graftbench.core.canonical import Json
from graftbench.core.chat import Ending, Reply
from graftbench.gateway.decoding import dig
from graftbench.gateway.failures import MODEL_FAULTS, Fault

CostSource: TypeAlias = Literal["gateway", "price", "estimate", "unbilled"]


def _by_reason(**reasons: str) -> dict[str, Ending]:
    return {reason: cast(Ending, ending) for ending, names in reasons.items() for reason in names.split()}


_UNRECORDED_ENDINGS = _by_reason(
    stop="stop tool_calls function_call end_turn stop_sequence tool_use tool_call eos eos_token complete "
    "completed",
    truncated="length max_tokens max_output_tokens model_length",
    refused="content_filter refusal safety recitation blocklist prohibited_content spii content_filtered "
    "guardrail_intervened",
    overflow="model_context_window_exceeded",
    malformed="malformed_function_call malformed_tool_use",
)
"""For attempts that hold no `ending`, as none of 0.1.0's do. A change here would change stored runs."""

_ENDINGS = _UNRECORDED_ENDINGS | _by_reason(
    truncated="continuation",
    refused="model_armor escalation",
    malformed="malformed_response unexpected_tool_call schema_enforcement_failed",
    other="other",
)


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens; None where the server did not say."""

    input: int | None = None
    output: int | None = None
    cached: int | None = None
    """Read from the prompt cache. Like `cache_write`, a part of `input`."""
    cache_write: int | None = None
    reasoning: int | None = None
    """A part of `output`."""


@dataclass(frozen=True, slots=True)
class Origin:
    """Where and when an attempt was made that another run has copied."""

    run: str
    """The folder, as the ledger names it."""
    study: str
    arm: str
    journal: str
    line: int
    time: datetime

    def to_data(self) -> dict[str, Json]:
        return asdict(self) | {"time": self.time.isoformat(timespec="milliseconds")}

    @classmethod
    def from_data(cls, data: dict[str, Json]) -> Self:
        run, study, arm, journal = (str(data[key]) for key in ("run", "study", "arm", "journal"))
        time = datetime.fromisoformat(data["time"]).astimezone(UTC)
        return cls(run, study, arm, journal, int(data["line"]), time)


@dataclass(frozen=True, slots=True)
class Attempt:
    """One request and what came of it. It holds no key."""

    sent: dict[str, Json] = field(default_factory=dict)
    """The request, apart from its messages, tools and texts."""
    wire: dict[str, Json] | None = None
    """On the litellm route, the whole body that left this process."""
    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    body: Json = None
    """The reply in the OpenAI shape, its chunks joined if it was streamed; text, if it was not JSON."""
    native: Json = None
    """The provider's own reply or events, where `body` is litellm's translation of them."""
    usage: Usage = Usage()
    cost: float | None = None
    cost_source: CostSource | None = None
    seconds: float = 0.0
    answered: bool = False
    """Whether the model had its say, so that `reply_of` applies. If not, the attempt is never graded."""
    fault: Fault | None = None
    ending: Ending | None = None
    """How an answer ended, as that was judged when it came. None for `stop`, and where `fault` says it."""
    error: str | None = None
    host: str | None = None
    batch: str | None = None
    """The provider's id of the batch that carried it."""
    snapshot: str | None = None
    service_tier: str | None = None
    """The tier that served the call, where the reply names one."""
    rehearsal: bool = False
    reused: Origin | None = None
    """Set on a copy. Its `cost` was then paid by that run, and not by this one."""

    def to_data(self) -> dict[str, Json]:
        data = {name: value for name in _ATTEMPT if (value := getattr(self, name)) is not None}
        data["usage"] = {name: count for name in _USAGE if (count := getattr(self.usage, name)) is not None}
        if self.reused:
            data["reused"] = self.reused.to_data()
        return data

    @classmethod
    def from_data(cls, data: dict[str, Json]) -> Self:
        known = {name: data[name] for name in _ATTEMPT if name in data}
        known["usage"] = Usage(*map(data.get("usage", {}).get, _USAGE))
        if "reused" in known:
            known["reused"] = Origin.from_data(known["reused"])
        return cls(**known)


_ATTEMPT = tuple(declared.name for declared in fields(Attempt))
_USAGE = tuple(declared.name for declared in fields(Usage))


def reply_of(attempt: Attempt) -> Reply:
    """What the episode is told of an answered attempt, live and on replay."""
    if attempt.fault in MODEL_FAULTS:
        return Reply({"role": "assistant", "content": None}, MODEL_FAULTS[attempt.fault])
    choice = dig(attempt.body, "choices", 0)
    if choice is None:
        return Reply(vectors=vectors_of(attempt.body))
    message = dig(choice, "message")
    if not isinstance(message, dict):
        message = {"role": "assistant", "content": None}
    return Reply(message, recorded_ending(attempt))


def recorded_ending(attempt: Attempt) -> Ending:
    return attempt.ending or ending_of(dig(attempt.body, "choices", 0), _UNRECORDED_ENDINGS)


def ending_of(choice: Json, endings: dict[str, Ending] = _ENDINGS) -> Ending:
    """A gateway may map a reason that it does not know to "stop", so the provider's own is heard first."""
    if dig(choice, "message", "refusal"):
        return "refused"
    native = endings.get(str(dig(choice, "native_finish_reason")).lower(), "stop")
    reason = dig(choice, "finish_reason") or "stop"
    return native if native != "stop" else endings.get(str(reason).lower(), "other")


def vectors_of(body: Json) -> tuple[tuple[float, ...], ...]:
    """In the order of the texts; none at all unless each is finite and all are of one length."""
    try:
        rows = sorted(body["data"], key=lambda row: row.get("index") or 0)
        vectors = tuple(_vector(row["embedding"]) for row in rows)
    except (TypeError, KeyError, AttributeError, ValueError, struct.error):
        return ()
    sound = all(
        vector and len(vector) == len(vectors[0]) and math.isfinite(sum(vector)) for vector in vectors
    )
    return vectors if sound else ()


def _vector(embedding: Json) -> tuple[float, ...]:
    if isinstance(embedding, str):
        packed = base64.b64decode(embedding, validate=True)
        return struct.unpack(f"<{len(packed) // 4}f", packed)
    return tuple(map(float, embedding))
