"""The loopback provider is held to the providers' own SDKs, which here check every field of its answers."""

import json

import pytest

from tests.batches.provider import provider

STRICT = {"api_key": "none", "max_retries": 0, "_strict_response_validation": True}
FATES = {"late": "expired", "bad": (400, "prompt is too long")}


def asking(words):
    return {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": words}]}


@pytest.fixture
def server():
    with provider(polls=1, page=1, fate=lambda body: FATES.get(body["messages"][0]["content"])) as running:
        yield running


def test_openais_sdk_can_upload_create_poll_list_and_download(server):
    import openai

    client, url = openai.OpenAI(base_url=server.url, **STRICT), "/v1/chat/completions"
    lines = [{"custom_id": id, "method": "POST", "url": url, "body": asking(id)} for id in ("good", *FATES)]
    file = client.files.create(file=("a.jsonl", "\n".join(map(json.dumps, lines)).encode()), purpose="batch")
    order = {"input_file_id": file.id, "endpoint": url, "completion_window": "24h"}
    first, second = (client.batches.create(**order, metadata={"n": n}) for n in "12")
    running, ended = (client.batches.retrieve(first.id) for _ in range(2))
    assert (running.status, running.output_file_id, ended.status) == ("in_progress", None, "expired")
    assert [(b.id, b.metadata["n"]) for b in client.batches.list()] == [(second.id, "2"), (first.id, "1")]
    (good,), bad = (
        list(map(json.loads, client.files.content(name).text.splitlines()))
        for name in (ended.output_file_id, ended.error_file_id)
    )
    assert openai.types.chat.ChatCompletion.model_validate(good["response"]["body"]).usage.prompt_tokens
    assert {row["custom_id"]: bool(row["response"]) for row in bad} == {"late": False, "bad": True}
    assert [charge.tier for charge in server.bill] == ["batch", "batch"]
    with pytest.raises(openai.NotFoundError):
        client.batches.retrieve("batch_9")


def test_anthropics_sdk_can_create_poll_list_and_read_results(server):
    import anthropic

    batches = anthropic.Anthropic(base_url=server.root, **STRICT).messages.batches
    requests = [{"custom_id": id, "params": asking(id)} for id in ("good", *FATES)]
    first, second = (batches.create(requests=requests) for _ in range(2))
    running, ended = (batches.retrieve(first.id) for _ in range(2))
    assert (running.request_counts.processing, running.results_url) == (3, None)
    assert (ended.processing_status, ended.request_counts.succeeded) == ("ended", 1)
    assert [batch.id for batch in batches.list()] == [second.id, first.id]
    results = {row.custom_id: row.result for row in batches.results(first.id)}
    for result in results.values():
        type(result).model_validate(result.to_dict())
    assert (results["good"].message.usage.service_tier, results["late"].type) == ("batch", "expired")
    assert results["bad"].error.error.type == "invalid_request_error"
    with pytest.raises(anthropic.BadRequestError):
        batches.create(requests=[{"custom_id": "a b", "params": asking("good")}])
