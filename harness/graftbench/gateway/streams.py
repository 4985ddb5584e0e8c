"""Server-sent events, joined into the reply that the server would have sent in one piece."""

import json
import re
from collections.abc import Callable
from copy import deepcopy
from io import StringIO
from operator import itemgetter

import httpx
from httpx_sse import EventSource

from graftbench.core.canonical import Json
from graftbench.gateway.decoding import decode, dig

_STREAM = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:data|event|id|retry)?:")
# Strings in a delta are pieces of a longer text, except these, which some servers repeat in every chunk.
_WHOLE = {"role", "id", "type", "name", "format", "channel", "thought_signature"}
_TEXTS = ("text", "summary", "thinking")
_is_set = itemgetter(1)


def events_of(raw: bytes) -> list[Json] | None:
    """None if this is no stream. The bytes decide, because servers mislabel streams and ignore `stream`."""
    if not _STREAM.match(raw):
        return None
    content = raw.removeprefix(b"\xef\xbb\xbf") + b"\n\n"
    response = httpx.Response(200, headers={"content-type": "text/event-stream"}, content=content)
    response.encoding = "utf-8"
    events = []
    for event in EventSource(response).iter_sse():
        if (text := event.data).strip() not in ("", "[DONE]"):
            data = decode(text)
            events.append({"error": data} if event.event == "error" and not dig(data, "error") else data)
    return events


def join(events: list[Json]) -> dict[str, Json]:
    body: dict[str, Json] = {}
    choice: dict[str, Json] = {}
    message: dict[str, Json] = {"role": "assistant", "content": None}
    for event in events:
        if not isinstance(event, dict):
            if isinstance(event, str) and event.startswith("{") and not choice.get("finish_reason"):
                body["error"] = {"message": "a piece of the stream was not JSON"}
            continue
        body.update(filter(_is_set, event.items()))
        pieces = event.get("choices")
        if pieces and isinstance(pieces, list) and isinstance(piece := pieces[0], dict):
            choice.update(filter(_is_set, piece.items()))
            if isinstance(delta := piece.get("delta"), dict):
                _extend(message, delta)
    choice.pop("delta", None)
    if isinstance(message.get("tool_calls"), list):
        message["tool_calls"] = _finished(message["tool_calls"])
    # Written and read, so that a surrogate pair split between chunks is one character, as in the journal.
    body["choices"] = [{"message": message} | choice]
    joined: dict[str, Json] = json.loads(json.dumps(body, default=StringIO.getvalue))
    return joined


def _extend(whole: dict[str, Json], delta: dict[str, Json]) -> None:
    for name, piece in delta.items():
        if piece is None:
            continue
        held = whole.get(name)
        if type(held) is StringIO and type(piece) is str:  # One more token, which is nearly every delta.
            held.write(piece)
            continue
        if name == "content" and held and isinstance(held, list) != isinstance(piece, list):
            held, piece = _as_parts(held), _as_parts(piece)
        if isinstance(piece, list):
            whole[name] = held = held if isinstance(held, list) else []
            for item in piece:
                _place(held, item, _call_for if name == "tool_calls" else _part_for)
        elif isinstance(piece, dict) and isinstance(held, dict):
            _extend(held, piece)
        elif not isinstance(piece, str) or not isinstance(held, str):
            whole[name] = deepcopy(piece)
        elif piece:
            whole[name] = piece if name in _WHOLE else _growing(held + piece)


def _growing(start: str) -> StringIO:
    """Adding to a str would copy all of a long reply for each token."""
    text = StringIO(newline="")
    text.write(start)
    return text


def _place(items: list[Json], piece: Json, find: Callable[[list[Json], dict[str, Json]], Json]) -> None:
    if isinstance(piece, dict) and isinstance(held := find(items, piece), dict):
        _extend(held, piece)
    else:
        items.append(deepcopy(piece))


def _call_for(calls: list[Json], piece: dict[str, Json]) -> Json:
    """The call that a piece continues: by index, else by id, else the last one. None if it begins one."""
    key = "index" if piece.get("index") is not None else "id" if piece.get("id") else None
    call = next((call for call in reversed(calls) if not key or dig(call, key) == piece[key]), None)
    if not (name := dig(piece, "function", "name")):
        return call
    # Some servers give parallel calls one index and one id, and others repeat the name in every piece.
    other_id = piece.get("id") and dig(call, "id") not in (None, "", piece["id"])
    other_name = dig(call, "function", "name") not in (None, "", name)
    return None if not key or other_id or other_name or _has_whole_arguments(call) else call


def _has_whole_arguments(call: Json) -> bool:
    held = dig(call, "function", "arguments")
    text = held.getvalue() if isinstance(held, StringIO) else held
    if isinstance(text, str):
        return text.rstrip().endswith("}") and isinstance(decode(text), dict)
    return bool(text)


def _finished(calls: list[Json]) -> list[Json]:
    """Without their indexes, and without a last piece that only repeated its call's name."""
    kept: list[Json] = []
    seen = []
    for call in calls:
        if isinstance(call, dict):
            label = call.pop("index", None), dig(call, "function", "name")
            empty = dig(call, "function", "arguments") in (None, "")
            if empty and (*label, call.get("id") or None) in seen:
                continue
            if not empty:
                seen += [(*label, call.get("id")), (*label, None)]
        kept.append(call)
    return kept


def _part_for(parts: list[Json], piece: dict[str, Json]) -> Json:
    """Text or reasoning continues the part before it, if that is of its kind and not yet signed."""
    last = parts[-1] if parts else None
    if not isinstance(last, dict) or last.get("signature") or not any(name in last for name in _TEXTS):
        return None
    return last if all(last.get(name) == piece.get(name) for name in ("type", "index")) else None


def _as_parts(content: Json) -> list[Json]:
    return content if isinstance(content, list) else [{"type": "text", "text": content}] if content else []
