"""Steps for `loopback` that speak a provider's format, refuse what it refuses, and answer as the reader."""

import base64
import json

from graftbench import reader
from graftbench.core.canonical import digest
from graftbench.core.chat import tool_result
from tests.loopback import error, events, tool_call, whole

COUNTS = {"input_tokens": 10, "cache_read_input_tokens": 200, "cache_creation_input_tokens": 30}
BOUND = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."


def message(*blocks, stop="end_turn", usage=COUNTS | {"output_tokens": 5}):
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-sonnet-4-5-20250929"}
    return head | {"content": list(blocks), "stop_reason": stop, "usage": usage}


def text(words):
    return {"type": "text", "text": words}


def stream_of(reply, piece=1):
    yield {"type": "message_start", "message": reply | {"content": [], "stop_reason": None, "usage": COUNTS}}
    yield {"type": "ping"}
    for index, block in enumerate(reply["content"]):
        if block["type"] == "text":
            pieces = (block["text"][at : at + piece] for at in range(0, len(block["text"]), piece))
            start, deltas = text(""), [{"type": "text_delta", "text": each} for each in pieces]
        elif block["type"] == "thinking":
            start = {"type": "thinking", "thinking": ""}
            deltas = [
                {"type": "thinking_delta", "thinking": block["thinking"]},
                {"type": "signature_delta", "signature": block["signature"]},
            ]
        else:
            start = block | {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": each} for each in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": reply["stop_reason"]},
        "usage": {name: count for name, count in reply["usage"].items() if name.startswith("output")},
    }
    yield {"type": "message_stop"}


def sse(*parts):
    return events(*(f"event: {part['type']}\ndata: {json.dumps(part)}\n\n" for part in parts), done=False)


def anthropic_says(reply, piece=1):
    return lambda body: sse(*stream_of(reply, piece)) if body.get("stream") else whole(reply)


def gemini_says(*parts, finish="STOP", **fields):
    candidate = {"content": {"role": "model", "parts": list(parts)}, "finishReason": finish}
    usage = {"promptTokenCount": 9, "candidatesTokenCount": 2, "totalTokenCount": 11}
    return events({"candidates": [candidate], "usageMetadata": usage, **fields}, done=False)


def claude(body):
    """Always thinks, and binds each thinking block to all that came before it."""
    if refusal := _refusal(body.get("temperature"), body["max_tokens"], 128_000):
        return refusal

    def signature(before):
        return digest([body.get("system"), body.get("tools"), body["messages"][:before]])

    history, dropped = [{"role": "system", "content": body.get("system", "")}], []
    for place, turn in enumerate(body["messages"]):
        calls = []
        for block in turn["content"]:
            if block["type"] == "thinking" and block["signature"] != signature(place):
                binding = body.get("thinking", {}).get("block_binding", {})
                if binding.get("prefix_mismatch_behavior") != "drop_block":
                    return error(400, f"messages.{place}.content.0: {BOUND}", type="invalid_request_error")
                dropped.append({"type": "thinking_dropped", "path": f"messages.{place}.content.0"})
            elif block["type"] == "tool_use":
                calls.append(tool_call(block["name"], json.dumps(block["input"]), block["id"]))
            elif block["type"] == "tool_result":
                history.append(tool_result(block["tool_use_id"], block["content"]))
        history += _turns(turn["role"], [b["text"] for b in turn["content"] if b["type"] == "text"], calls)
    words, calls = _read(history, body.get("tools", ()))
    blocks = [{"type": "thinking", "thinking": "Hm.", "signature": signature(len(body["messages"]))}]
    blocks += [text(words)] if words else []
    blocks += [{"type": "tool_use", "id": id, "name": name, "input": given} for id, name, given in calls]
    reply = message(*blocks, stop="tool_use" if calls else "end_turn")
    return anthropic_says(reply | {"model": body["model"], "input_transformations": dropped}, 2000)(body)


def gpt(body):
    """A reasoning model on Chat Completions."""
    if "max_tokens" in body:
        return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    return _refusal(body.get("temperature"), body["max_completion_tokens"], 128_000) or reader.respond(body)


def gemini(body):
    """Signs the first part of each reply, and wants a function call's signature back."""
    config, signed = body["generationConfig"], base64.b64encode(b"signed").decode()
    cap = config.get("max_output_tokens") or config["maxOutputTokens"]
    if refusal := _refusal(config.get("temperature"), cap, 65_536):
        return refusal
    instruction = body.get("system_instruction") or body["systemInstruction"]
    history, ids = [{"role": "system", "content": instruction["parts"][0]["text"]}], []
    for turn in body["contents"]:
        calls = []
        for part in turn["parts"]:
            if call := part.get("function_call") or part.get("functionCall"):
                if not calls and part.get("thoughtSignature") != signed:
                    return gemini_says(finish="MISSING_THOUGHT_SIGNATURE")
                ids.append(f"call_{len(history)}_{len(calls)}")
                calls.append(tool_call(call["name"], json.dumps(call["args"]), ids[-1]))
            elif result := part.get("function_response") or part.get("functionResponse"):
                said = result["response"]
                history.append(tool_result(ids.pop(0), said.get("content") or json.dumps(said)))
        role = "assistant" if turn["role"] == "model" else "user"
        history += _turns(role, [part["text"] for part in turn["parts"] if "text" in part], calls)
    tools = [each for tool in body.get("tools", ()) for declared in tool.values() for each in declared]
    words, calls = _read(history, tools)
    parts = [{"functionCall": {"name": name, "args": given}} for _, name, given in calls] or [{"text": words}]
    return gemini_says(parts[0] | {"thoughtSignature": signed}, *parts[1:])


def _refusal(temperature, cap, limit):
    if temperature not in (None, 1):
        return error(400, "`temperature` is deprecated for this model.", type="invalid_request_error")
    return error(400, f"max_tokens is too large: {cap}.") if cap > limit else None


def _turns(role, texts, calls):
    if calls:
        return [{"role": role, "content": "".join(texts) or None, "tool_calls": calls}]
    return [{"role": role, "content": words} for words in texts]


def _read(history, tools):
    functions = [{"type": "function", "function": {"name": tool["name"]}} for tool in tools]
    said = reader.respond({"messages": history, "tools": functions})["choices"][0]["message"]
    calls = [(call["id"], call["function"]) for call in said.get("tool_calls", ())]
    return said["content"], [(id, each["name"], json.loads(each["arguments"])) for id, each in calls]
