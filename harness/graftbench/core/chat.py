"""What an episode asks and what it is told. Messages are plain dicts in the OpenAI chat shape."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from graftbench.core.canonical import Json

Message: TypeAlias = dict[str, Json]
"""Never changed once made: the same object stands in many requests."""

Messages: TypeAlias = tuple[Message, ...]

Ending: TypeAlias = Literal["stop", "truncated", "refused", "overflow", "malformed", "other"]
"""How a reply ended. Each is the model's doing; an outage never becomes a Reply."""

FINGERPRINT = "graftbench-reader"
"""In every response of the reader, so that a run through any proxy is still known for a rehearsal."""


@dataclass(frozen=True, slots=True)
class Request:
    """One call: a chat completion, or the embeddings of `texts`."""

    role: str
    """Who is asked (editor, grounder, embedder, a judge); the run binds each role to a model."""
    messages: Messages = ()
    tools: tuple[dict[str, Json], ...] = ()
    texts: tuple[str, ...] = ()
    step: int = 1
    """The step that pays for this call. It is recorded and never sent."""
    response_format: dict[str, Json] | None = None
    """The JSON Schema that the server is to hold the reply to, in the OpenAI shape."""


@dataclass(frozen=True, slots=True)
class Reply:
    message: Message = field(default_factory=dict)
    """The assistant message as received, unknown and reasoning fields included. It may hold anything."""
    ending: Ending = "stop"
    vectors: tuple[tuple[float, ...], ...] = ()

    @property
    def text(self) -> str:
        return text_of(self.message)


def text_of(message: Message) -> str:
    """The content of a message, its text parts joined if it has parts."""
    content = message.get("content")
    if isinstance(content, list):
        parts = (
            part.get("text") for part in content if isinstance(part, dict) and part.get("type") == "text"
        )
        return "".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""


def system(text: str) -> Message:
    return {"role": "system", "content": text}


def user(text: str) -> Message:
    return {"role": "user", "content": text}


def assistant(text: str) -> Message:
    return {"role": "assistant", "content": text}


def tool_result(call_id: str, text: str) -> Message:
    return {"role": "tool", "tool_call_id": call_id, "content": text}
