"""Names, models.yaml, keys and prices. Nothing here opens a connection."""

import pytest

from graftbench.core.errors import InputError
from graftbench.gateway.models import Model, check_key
from tests.gateway.conftest import KEY

URL = "http://127.0.0.1:8000/v1"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("reader", ("reader", "reader", None, None)),
        ("vercel/a/b", ("httpx", "a/b", "https://ai-gateway.vercel.sh/v1", "AI_GATEWAY_API_KEY")),
        ("openrouter/a/b", ("httpx", "a/b", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY")),
        ("ollama/qwen3:8b", ("httpx", "qwen3:8b", "http://localhost:11434/v1", None)),
        ("anthropic/c", ("litellm", "anthropic/c", None, "ANTHROPIC_API_KEY")),
        ("bedrock/c", ("litellm", "bedrock/c", None, None)),
    ],
)
def test_a_name_selects_its_route_address_and_key(resolve, name, expected):
    model = resolve(name)
    assert (model.route, model.id, model.base_url, model.key_env) == expected
    assert Model.model_validate(model.declared()) == model


@pytest.mark.parametrize("name", ["reader", "plain", "anthropic/c", "openrouter/a/b"])
def test_with_a_base_url_any_name_goes_there_as_typed_and_without_its_providers_key(resolve, name):
    model = resolve(name, base_url=URL + "/chat/completions/")
    assert (model.route, model.id, model.base_url, model.key_env) == (
        "httpx",
        name,
        URL,
        "GRAFTBENCH_API_KEY",
    )
    check_key(model)


def test_a_key_stays_with_the_address_that_it_was_declared_for(resolve):
    yaml = f"models:\n  m: {{base_url: {URL}, key_env: MY_KEY}}\n  openrouter/x: {{base_url: {URL}}}"
    assert resolve("m", yaml, base_url=URL).key_env == "MY_KEY"
    assert resolve("m", base_url="http://127.0.0.1:9000/v1").key_env == "GRAFTBENCH_API_KEY"
    assert resolve("openrouter/x").key_env is None


def test_an_entry_beats_the_defaults_which_beat_the_brief(resolve):
    yaml = (
        "\ufeffdefaults: {max_tokens: 50, retry: {attempts: 2}}\r\nmodels:\r\n  short: ollama/a\r\n"
        "  own: {model: ollama/b, temperature: null, retry: {first_wait: 0}}\r\n"
    )
    short, own = resolve("short", yaml, temperature=0.5), resolve("own", temperature=0.5)
    assert (short.name, short.id, short.temperature, short.max_tokens) == ("short", "a", 0.5, 50)
    assert (own.temperature, own.retry.attempts, own.retry.first_wait) == (None, 2, 0)


@pytest.mark.parametrize("yaml", ["", "# none yet\n", "models:\n", "defaults:\nmodels:\n  reader:\n"])
def test_a_models_file_with_nothing_in_it_yet_is_fine(resolve, yaml):
    assert resolve("reader", yaml).is_reader


def test_only_what_can_change_a_reply_is_part_of_a_models_identity(model_at):
    identity = model_at(URL).identity()
    assert model_at(URL, deadline=5, price={"input": 1, "output": 2}, key_env="OTHER").identity() == identity
    changes = ({"temperature": None}, {"max_tokens": 9}, {"model": "other"}, {"extra_body": {"seed": 1}})
    assert all(model_at(URL, **change).identity() != identity for change in changes)
    assert model_at(URL + "/other").identity() != identity


@pytest.mark.parametrize(
    ("yaml", "words"),
    [
        (
            "models:\n  m:\n    temprature: 0",
            'line 3: models.m has an unknown key "temprature"; did you mean',
        ),
        ("models:\n  m:\n    base_url: localhost:8000", "line 3: in models.m.base_url, this is not an HTTP"),
        (f"models:\n  m:\n    key_env: {KEY}", "line 3: in models.m.key_env, give the name of a variable"),
        (f"models:\n  m:\n    api_key: {KEY}", "line 2: in models.m, a key does not belong in this file"),
        (f"models:\n  m:\n    extra_body: {{api_key: {KEY}}}", "name a variable in key_env"),
        (
            f"defaults:\n  extra_body: {{gateway: {{byok: [{{apiKey: {KEY}}}]}}}}",
            "name a variable in key_env",
        ),
        (
            f"defaults:\n  extra_body: {{extra_headers: {{Authorization: {KEY}}}}}",
            "name a variable in key_env",
        ),
        (f"defaults:\n  extra_body: {{aws_session_token: {KEY}}}", "name a variable in key_env"),
        (f"defaults:\n  extra_body: {{vertex_credentials: {KEY}}}", "name a variable in key_env"),
        ("models:\n  m:\n    extra_body: {messages: []}", '"messages" is set by graftbench'),
        ("defaults:\n  extra_body: {seed: '7'}", '"seed" would be sent as text; write it as a number'),
        ("models:\n  m:\n    price: {input: 3}", 'needs the key "output"'),
        ("models:\n  m: {model: anthropic/c, max_tokens: null}", "m needs max_tokens"),
        ("format: 2\nnew_thing: 1", "format 2 is newer than this graftbench reads"),
        ("models:\n  mm: ollama/a", 'The model "m" has no endpoint; did you mean "mm"?'),
        ("", "give --base-url, name its provider"),
    ],
)
def test_a_mistake_is_one_sentence_that_quotes_no_key(resolve, yaml, words):
    with pytest.raises(InputError) as refusal:
        resolve("m", yaml)
    assert words in str(refusal.value)
    assert KEY not in str(refusal.value)


@pytest.mark.parametrize(
    "url", ["http://me:hunter22@127.0.0.1/v1", URL + "?api-key=hunter22", f"{URL}/{KEY}"]
)
def test_a_base_url_that_holds_a_key_is_refused_without_showing_it(resolve, monkeypatch, url):
    monkeypatch.setenv("GRAFTBENCH_API_KEY", KEY)
    with pytest.raises(InputError, match="take it out and set GRAFTBENCH_API_KEY") as refusal:
        resolve("m", base_url=url)
    assert "hunter22" not in str(refusal.value) and KEY not in str(refusal.value)


@pytest.mark.parametrize(
    ("provider", "variable"),
    [("anthropic", "ANTHROPIC_API_BASE"), ("openai", "OPENAI_BASE_URL"), ("azure", "AZURE_API_BASE")],
)
def test_an_address_that_litellm_would_take_from_the_environment_is_part_of_the_model(
    resolve, monkeypatch, provider, variable
):
    monkeypatch.setenv(key_env := f"{provider.upper()}_API_KEY", KEY)
    before = resolve(f"{provider}/c")
    monkeypatch.setenv(variable, URL)
    model = resolve(f"{provider}/c")
    assert (model.route, model.base_url, model.key_env) == ("litellm", URL, key_env)
    assert model.identity() != before.identity()
    monkeypatch.setenv(variable, f"{URL}/{KEY}")
    with pytest.raises(InputError, match=f"^{variable}: the address holds a key"):
        resolve(f"{provider}/c")


def test_a_missing_or_mangled_key_is_bad_input(resolve, monkeypatch):
    model = resolve("openrouter/a/b")
    monkeypatch.delenv("OPENROUTER_API_KEY", raising=False)
    with pytest.raises(InputError, match="set OPENROUTER_API_KEY"):
        check_key(model)
    monkeypatch.setenv("OPENROUTER_API_KEY", f"Bearer {KEY}")
    with pytest.raises(InputError, match="set it to the key alone"):
        check_key(model)
    monkeypatch.setenv("OPENROUTER_API_KEY", f"{KEY}\r\n")
    check_key(model)


def test_a_price_is_the_labs_else_the_tables_else_unknown(resolve):
    listed = resolve("anthropic/claude-sonnet-4-5").price
    assert (listed.input, listed.output, listed.cache_read, listed.cache_write) == (3, 15, 0.3, 3.75)
    assert resolve("anthropic/no-such-model").price is None
    assert resolve("anthropic/claude-sonnet-4-5", base_url=URL).price is None
    own = resolve("anthropic/claude-sonnet-4-5", "defaults: {price: {input: 1, output: 2}}")
    assert own.price.cost(1_000_000, 500_000) == 2
