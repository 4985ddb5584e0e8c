"""Anthropic's Message Batches endpoints, for `provider`."""

import json
import re
from collections import Counter
from datetime import UTC, datetime
from functools import partial

from graftbench.core.chat import text_of, tool_result
from tests.gateway.providers import message, text
from tests.loopback import Raw, tool_call, whole

_TYPES = {400: "invalid_request_error", 402: "billing_error", 413: "request_too_large", 500: "api_error"}
_PATH = "/v1/messages/batches"


def answer(server, params, tier):
    history = [{"role": "system", "content": text_of({"content": params.get("system", "")})}]
    for turn in params["messages"]:
        blocks = turn["content"] if isinstance(turn["content"], list) else [text(turn["content"])]
        uses = [block for block in blocks if block["type"] == "tool_use"]
        history += [tool_result(b["tool_use_id"], text_of(b)) for b in blocks if b["type"] == "tool_result"]
        if calls := [tool_call(use["name"], json.dumps(use["input"]), use["id"]) for use in uses]:
            history.append({"role": "assistant", "content": text_of(turn) or None, "tool_calls": calls})
        else:
            history += [{"role": turn["role"], "content": b["text"]} for b in blocks if b["type"] == "text"]
    tools = [{"type": "function", "function": tool} for tool in params.get("tools", ())]
    reply = server.answer({"model": params["model"], "messages": history, "tools": tools}, tier)
    said, usage = reply["choices"][0]["message"], reply["usage"]
    blocks = [text(said["content"])] if said["content"] else []
    for call in (calls := said.get("tool_calls", ())):
        name, given = call["function"]["name"], json.loads(call["function"]["arguments"])
        blocks.append({"type": "tool_use", "id": call["id"], "name": name, "input": given})
    counts = {"input_tokens": usage["prompt_tokens"], "output_tokens": usage["completion_tokens"]}
    counts["service_tier"] = "batch" if tier == "batch" else "standard"
    return message(*blocks, stop="tool_use" if calls else "end_turn", usage=counts) | {
        "model": params["model"]
    }


def create(server, call):
    has_key = call.headers.keys() & {"x-api-key", "authorization"}
    if not has_key or "anthropic-version" not in call.headers:
        return whole(_error(400, "A key and anthropic-version are required."), 400)
    if len(call.raw) > (server.max_bytes or 256_000_000):
        return whole(_error(413, "Request exceeds the maximum size."), 413)
    requests = call.json["requests"]
    ids = [request["custom_id"] for request in requests]
    if len(set(ids)) < len(ids) or not all(re.fullmatch("[a-zA-Z0-9_-]{1,64}", each) for each in ids):
        return whole(_error(400, "Each custom_id must be unique, and match its pattern."), 400)
    if any(request["params"].get("stream") for request in requests):
        return whole(_error(400, "Streaming is not supported in a batch."), 400)
    results = ((request["custom_id"], _result(server, request["params"])) for request in requests)
    rows = [{"custom_id": custom_id, "result": result} for custom_id, result in results if result]
    return whole(_shown(server, server.add_batch("msgbatch", ids, rows)))


def _result(server, params):
    match server.fate(params):
        case "missing":
            return None
        case "expired" | "cancelled" as why:
            return {"type": why.replace("ll", "l")}
        case status, words:
            return {"type": "errored", "error": _error(status, words)}
    return {"type": "succeeded", "message": answer(server, params, "batch")}


def _error(status, words):
    return {"type": "error", "error": {"type": _TYPES[status], "message": words}}


def _shown(server, batch):
    ended = batch.polls_left < 0
    counts = Counter(dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0))
    counts.update(row["result"]["type"] for row in batch.rows if ended)
    counts["errored" if ended else "processing"] += len(batch.custom_ids) - counts.total()
    created, expires = (datetime.fromtimestamp(batch.created + s, UTC).isoformat() for s in (0, 86_400))
    return {
        "id": batch.id,
        "type": "message_batch",
        "processing_status": "ended" if ended else "in_progress",
        "request_counts": counts,
        "created_at": created,
        "expires_at": expires,
        "ended_at": created if ended else None,
        "archived_at": None,
        "cancel_initiated_at": None,
        "results_url": f"{server.root}{_PATH}/{batch.id}/results" if ended else None,
    } | batch.fields


def results(server, call, name):
    if (batch := server.batches[name]).polls_left >= 0:
        return whole(_error(400, "The batch has not ended."), 400)
    return Raw("".join(json.dumps(row) + "\n" for row in batch.rows))


def listing(server, call):
    return server.listing(call, "msgbatch", "after_id", partial(_shown, server))


ROUTES = (
    ("POST", _PATH, "create", create),
    ("GET", _PATH, "list", listing),
    (
        "GET",
        f"{_PATH}/([^/]+)",
        "poll",
        lambda server, call, name: whole(_shown(server, server.polled(name))),
    ),
    ("GET", f"{_PATH}/([^/]+)/results", "results", results),
)
