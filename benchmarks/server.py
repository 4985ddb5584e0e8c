"""An OpenAI-compatible endpoint that knows a script's conversations and refuses any other prompt.

Usage: python server.py SCRIPT LATENCY. It prints its port, and GET gives the calls so far.
It does next to no work for a call, so that it is never what is measured.
"""

import asyncio
import json
import re
import sys
import time
from pathlib import Path
from typing import Any, cast

TOKEN = 4
"""Characters in a token, and so in each event of a stream."""

_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
_HEAD = {"id": "chatcmpl-bench", "created": 1, "model": "bench"}

Prompt = tuple[tuple[str, str], ...]


def prompt_of(messages: list[dict[str, Any]]) -> Prompt:
    return tuple((message["role"], message["content"]) for message in messages)


def read_script(path: Path) -> dict[Prompt, str]:
    replies = {}
    for line in path.read_text().splitlines():
        sample = json.loads(line)
        held: list[Any] = []
        for turn, reply in zip([sample["input"], *sample["turns"]], sample["replies"], strict=True):
            messages: list[Any] = [held[part] if isinstance(part, int) else part for part in turn]
            replies[prompt_of(messages)] = reply
            held = [*messages, {"role": "assistant", "content": reply}]
    return replies


def whole(status: int, body: object) -> bytes:
    content = json.dumps(body).encode()
    head = b"HTTP/1.1 %d -\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n"
    return head % (status, len(content)) + content


def streamed(text: str, usage: dict[str, int]) -> bytes:
    """An event for each token, and an HTTP chunk for each event, as hosted models send them."""
    pieces = [{"content": text[at : at + TOKEN]} for at in range(0, len(text), TOKEN)]
    choices: list[Any] = [{"delta": d, "finish_reason": None} for d in [{"role": "assistant"}, *pieces]]
    choices.append({"delta": {}, "finish_reason": "stop"})
    head = _HEAD | {"object": "chat.completion.chunk"}
    events = [json.dumps(head | {"choices": [{"index": 0, **choice}]}) for choice in choices]
    events += [json.dumps(head | {"choices": [], "usage": usage}), "[DONE]"]
    chunks = [*(f"data: {event}\n\n".encode() for event in events), b""]
    start = b"HTTP/1.1 200 -\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
    return start + b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks)


def responses(prompt: Prompt, text: str) -> dict[bool, bytes]:
    """By whether a stream was asked for."""
    read, written = sum(len(content) for _, content in prompt) // TOKEN, len(text) // TOKEN
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    body = _HEAD | {"object": "chat.completion", "choices": [choice], "usage": usage}
    return {False: whole(200, body), True: streamed(text, usage)}


class Connection(asyncio.Protocol):
    def __init__(self, script: dict[Prompt, dict[bool, bytes]], latency: float, calls: list[Any]) -> None:
        self._script, self._latency, self._calls = script, latency, calls
        self._buffer = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._buffer += data
        head, gap, body = self._buffer.partition(b"\r\n\r\n")
        length = _LENGTH.search(head)
        if not gap or (length and len(body) < int(length[1])):
            return
        self._buffer = b""
        if head.startswith(b"GET"):
            self._transport.write(whole(200, self._calls))
            return
        request = json.loads(body)
        prompt, stream = prompt_of(request["messages"]), bool(request.get("stream"))
        if prompt not in self._script:
            self._transport.write(whole(400, {"error": {"message": "This prompt is not in the script."}}))
            return
        call = {"prompt": hash(prompt), "size": len(body), "stream": stream, "arrived": time.monotonic()}
        self._calls.append(call)
        asyncio.get_running_loop().call_later(self._latency, self._answer, call, self._script[prompt][stream])

    def _answer(self, call: dict[str, Any], response: bytes) -> None:
        if not self._transport.is_closing():
            self._transport.write(response)
            call["answered"] = time.monotonic()


async def serve(path: Path, latency: float) -> None:
    script = {prompt: responses(prompt, text) for prompt, text in read_script(path).items()}
    calls: list[Any] = []
    server = await asyncio.get_running_loop().create_server(
        lambda: Connection(script, latency, calls), "127.0.0.1", 0, backlog=1024
    )
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(Path(sys.argv[1]), float(sys.argv[2])))
