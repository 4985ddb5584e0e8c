"""OpenAI's Files and Batch endpoints, for `provider`."""

import json
import re
import time

from tests.loopback import Raw, error, whole


def upload(server, call):
    boundary = b"--" + call.headers["content-type"].partition("boundary=")[2].encode()
    parts = (part.partition(b"\r\n\r\n") for part in call.raw.split(boundary)[1:-1])
    form = {re.search(rb' name="(\w+)"', head)[1]: value.removesuffix(b"\r\n") for head, _, value in parts}
    if form.get(b"purpose") != b"batch" or not re.search(rb'filename="[^"]+\.jsonl"', call.raw):
        return error(400, "A batch needs a .jsonl file with the purpose 'batch'.")
    if len(form[b"file"]) > (server.max_bytes or 200_000_000):
        return error(400, "File is too large.")
    name = _store(server, form[b"file"].decode())
    file = {"id": name, "object": "file", "bytes": len(form[b"file"]), "created_at": int(time.time())}
    return whole(file | {"filename": "batch.jsonl", "purpose": "batch", "status": "processed"})


def create(server, call):
    order = call.json
    if order["input_file_id"] not in server.files or order["completion_window"] != "24h":
        return error(400, "Invalid input_file_id or completion_window.")
    text = server.files[order["input_file_id"]]
    if not server.keeps_calls:
        server.files[order["input_file_id"]] = ""
    lines = [json.loads(line) for line in text.split("\n") if line]
    custom_ids = [line["custom_id"] for line in lines]
    if failure := _failure(server, order, lines):
        errors = {"object": "list", "data": [dict(zip(("code", "message"), failure, strict=True))]}
        return whole(
            _shown(server.add_batch("batch", custom_ids, [], order=order, errors=errors, status="failed"))
        )
    batch = server.add_batch("batch", custom_ids, list(filter(None, (_row(server, line) for line in lines))))
    good = [row for row in batch.rows if row["response"] and row["response"]["status_code"] == 200]
    bad = [row for row in batch.rows if not row["response"] or row["response"]["status_code"] != 200]
    unrun = [row["error"]["code"].removeprefix("batch_") for row in bad if row["error"]]
    batch.fields = {
        "order": order,
        "status": unrun[0] if unrun else "completed",
        "request_counts": {"total": len(lines), "completed": len(good), "failed": len(bad)},
    }
    for name, rows in {"output_file_id": good, "error_file_id": bad}.items():
        batch.fields[name] = _store(server, "".join(json.dumps(row) + "\n" for row in rows)) if rows else None
    return whole(_shown(batch))


def _failure(server, order, lines):
    """Such a batch is created all the same, and then fails."""
    if len({line["custom_id"] for line in lines}) < len(lines):
        return "duplicate_custom_id", "The custom_id for this request is a duplicate of another request."
    if len({line["body"]["model"] for line in lines}) != 1:
        return "mismatched_model", "The model for this request does not match the first request in the batch."
    if {(line["method"], line["url"]) for line in lines} != {("POST", order["endpoint"])}:
        return "invalid_url", "The URL provided for this request does not match the batch endpoint."
    if any("stream" in line["body"] or "stream_options" in line["body"] for line in lines):
        return "invalid_request", "Streaming is not supported in a batch."
    if lines[0]["body"]["model"] == "no-such-model":
        return "model_not_found", "The provided model 'no-such-model' is not supported by the Batch API."
    if len(lines) > (server.max_queued or 50_000):
        return "token_limit_exceeded", "Enqueued token limit reached. Limit: 2,000,000 enqueued tokens."
    return None


def _row(server, line):
    row = {"id": "batch_req_1", "custom_id": line["custom_id"], "response": None, "error": None}
    match server.fate(line["body"]):
        case "missing":
            return None
        case "expired" | "cancelled" as why:
            return row | {"error": {"code": f"batch_{why}", "message": "This request was not executed."}}
        case status, message:
            body = {"error": {"message": message}}
        case _:
            status, body = 200, server.answer(line["body"], "batch") | {"service_tier": "default"}
    return row | {"response": {"status_code": status, "request_id": "req_1", "body": body}}


def _store(server, text):
    server.files[name := f"file-{len(server.files) + 1}"] = text
    return name


def _shown(batch):
    fields = dict(batch.fields)
    counts = {"total": len(batch.custom_ids), "completed": len(batch.custom_ids) // 2, "failed": 0}
    running = {"status": "in_progress", "request_counts": counts, **fields.pop("order")}
    head = {"id": batch.id, "object": "batch", "created_at": int(batch.created)}
    return head | running | (fields if batch.polls_left < 0 else {})


ROUTES = (
    ("POST", "/v1/files", "upload", upload),
    ("POST", "/v1/batches", "create", create),
    ("GET", "/v1/batches", "list", lambda server, call: server.listing(call, "batch", "after", _shown)),
    ("GET", "/v1/batches/([^/]+)", "poll", lambda server, call, name: whole(_shown(server.polled(name)))),
    ("GET", "/v1/files/([^/]+)/content", "results", lambda server, call, name: Raw(server.files[name])),
)
