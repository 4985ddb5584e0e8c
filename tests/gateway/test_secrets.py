"""Secret headers and query parameters come from the environment, and reach the server but no record."""

import json

import pytest

from graftbench.core.errors import InputError
from graftbench.gateway.models import Model, check_key
from tests.gateway.conftest import KEY, call
from tests.loopback import error, loopback

URL = "http://127.0.0.1:8000/v1"
FROM_ENVIRONMENT = {"headers_env": {"X-Team": "TEAM_HEADER"}, "query_env": {"code": "FUNCTION_CODE"}}


@pytest.mark.parametrize(
    ("entry", "setting"),
    [
        ({"extra_body": {"extra_headers": {"X-Team": KEY}}}, "headers_env"),
        ({"extra_body": {"headers": {"Cookie": KEY}}}, "headers_env"),
        ({"extra_body": {"extra_body": {"default_headers": [KEY]}}}, "headers_env"),
        ({"extra_body": {"extra_query": {"code": KEY}}}, "query_env"),
        ({"extra_body": {"api_base": f"{URL}?code={KEY}"}}, "query_env"),
        *(({"base_url": URL + query + KEY}, "query_env") for query in ("?code=", "?", "?api-version=1&x=")),
        ({"headers_env": {"X-Team": KEY}}, "never a key"),
        ({"query_env": {"code": KEY}}, "never a key"),
    ],
)
def test_a_literal_secret_is_refused_without_showing_it(resolve, entry, setting):
    with pytest.raises(InputError, match=setting) as refusal:
        resolve("m", json.dumps({"models": {"m": {"base_url": URL} | entry}}))
    assert KEY not in str(refusal.value)


def test_a_header_that_is_known_to_be_public_may_be_written_out(model_at):
    public = {"extra_headers": {"anthropic-beta": "a-2026"}}
    assert model_at(URL, extra_body=public).extra_body == public


@pytest.mark.parametrize("route", [{}, {"model": "anthropic/claude-sonnet-5-5", "route": "litellm"}])
def test_values_from_the_environment_are_sent_and_hidden_when_echoed(model_at, monkeypatch, route):
    monkeypatch.setenv("TEAM_HEADER", f"Bearer {KEY}")
    monkeypatch.setenv("FUNCTION_CODE", "c0de+word==")
    with loopback(error(401, f"{KEY} is not valid for ?code=c0de%2Bword%3D%3D")) as server:
        model = model_at(server.url, **FROM_ENVIRONMENT, **route)
        called = call(model)
    (seen,) = server.requests
    assert seen.headers["x-team"] == f"Bearer {KEY}" and seen.path.endswith("?code=c0de%2Bword%3D%3D")
    kept = f"{called.stored} {called.failure} {model.declared()}"
    assert KEY not in kept and "c0de" not in kept


def test_they_go_only_to_the_address_that_they_were_declared_for(resolve):
    yaml = json.dumps({"models": {"m": {"base_url": URL} | FROM_ENVIRONMENT}})
    with pytest.raises(InputError, match="set TEAM_HEADER"):
        check_key(resolve("m", yaml, base_url=URL))
    elsewhere = resolve("m", base_url="http://127.0.0.1:9000/v1")
    assert elsewhere.headers_env == elsewhere.query_env == {}


def test_a_model_that_was_stored_with_literal_secrets_still_opens():
    stored = {"extra_body": {"extra_headers": {"X-Team": "a"}}, "name": "m", "id": "m", "route": "httpx"}
    stored["base_url"] = f"{URL}?code=b"
    assert Model.model_validate(stored).identity() == stored
