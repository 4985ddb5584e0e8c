"""From a model's name to everything that decides where its calls go and what they carry."""

import os
import re
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from pydantic import Field, ValidationInfo, field_validator, model_validator

from graftbench.core.canonical import Json
from graftbench.core.errors import InputError, suggest
from graftbench.core.phrasing import too_new
from graftbench.core.schema import Strict, merge
from graftbench.gateway.keys import SECRET_NAME, SHORTEST_KEY, secret_names
from graftbench.gateway.prices import Price, listed_price
from graftbench.study.briefs.schema import Settings
from graftbench.study.files.yaml import read_yaml

READER = "reader"
BASE_URL_KEY = "GRAFTBENCH_API_KEY"
"""The key of the endpoint that --base-url names. It may be unset."""


class Hosted(NamedTuple):
    """An OpenAI-compatible gateway that a prefix selects."""

    base_url: str
    key_env: str | None
    listed_as: str | None
    """Its prefix in the price table."""
    extra_body: dict[str, Json]


GATEWAYS = {
    "vercel": Hosted("https://ai-gateway.vercel.sh/v1", "AI_GATEWAY_API_KEY", "vercel_ai_gateway", {}),
    "openrouter": Hosted(
        "https://openrouter.ai/api/v1",
        "OPENROUTER_API_KEY",
        "openrouter",
        # Otherwise it cuts the middle out of long prompts for endpoints with a small context.
        {"plugins": [{"id": "context-compression", "enabled": False}]},
    ),
    "ollama": Hosted("http://localhost:11434/v1", None, None, {}),
}

# Other providers (bedrock, vertex_ai...) have several ways to sign in, and litellm finds their credentials.
_PROVIDER_KEYS = {
    provider: f"{provider.upper()}_API_KEY"
    for provider in ("anthropic", "cerebras", "deepseek", "gemini", "groq", "mistral", "openai", "xai")
}
_OURS = {
    "model",
    "messages",
    "tools",
    "input",
    "stream",
    "n",
    "temperature",
    "max_tokens",
    "max_completion_tokens",
}


class Retry(Strict):
    attempts: int = Field(default=6, ge=1, le=100)
    """Of one call, the first included. A call that meets rate limits gets twice as many."""
    first_wait: float = Field(default=0.5, ge=0, le=3600)
    """Seconds. Each further wait doubles, up to 64 times this."""
    longest_wait: float = Field(default=300, ge=0, le=86_400)
    """Seconds. If the server asks for a longer wait, the run stops instead."""


class Options(Strict):
    """What models.yaml can set for one model, or for all."""

    temperature: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """Null means not sent. If this key is absent the brief decides; so too for `max_tokens`."""
    max_tokens: int | None = Field(default=None, ge=1)
    max_tokens_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    extra_body: dict[str, Json] = Field(default_factory=dict)
    """Further fields of each request."""
    prompt_cache: Literal["5m", "1h"] | None = None
    replay_reasoning: bool = True
    """Whether the reasoning fields of earlier replies are sent back."""
    stream: bool = True
    deadline: float = Field(default=1800, gt=0, le=86_400)
    """Seconds for one attempt, from connecting to the last byte."""
    max_reply_bytes: int = Field(default=64 * 2**20, ge=1)
    retry: Retry = Retry()
    price: Price | None = None

    @field_validator("extra_body")
    @classmethod
    def _only_adds(cls, fields: dict[str, Json]) -> dict[str, Json]:
        for name in fields:
            if name in _OURS:
                raise ValueError(f'"{name}" is set by graftbench or by a key of its own; remove it here')
        for name in secret_names(fields):
            raise ValueError(f'"{name}" would be stored with the run; name a variable in key_env instead')
        return fields


class Entry(Options):
    model: str | None = Field(default=None, min_length=1)
    """What this name stands for; by default, itself."""
    route: Literal["httpx", "litellm"] | None = None
    key_env: str | None = None
    """The name of the environment variable that holds the key."""
    base_url: str | None = None

    @field_validator("key_env")
    @classmethod
    def _a_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
            raise ValueError("give the name of a variable in capitals, such as MY_API_KEY, and never a key")
        return name

    @field_validator("base_url")
    @classmethod
    def _an_address(cls, url: str | None, entry: ValidationInfo) -> str | None:
        return url and _checked_url(url, entry.data.get("key_env"))

    @model_validator(mode="before")
    @classmethod
    def _alias(cls, data: Json) -> Json:
        if isinstance(data, dict) and any(map(SECRET_NAME.search, data)):
            raise ValueError("a key does not belong in this file; name its variable with key_env")
        return {"model": data} if isinstance(data, str) else data or {}


class ModelsFile(Strict):
    format: int = Field(default=1, ge=1, le=1)
    defaults: Options = Options()
    models: dict[str, Entry] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _readable(cls, data: Json) -> Json:
        if not isinstance(data, dict):
            return {} if data is None else data
        if refusal := too_new(data.get("format"), 1):
            raise ValueError(refusal)
        return {key: value for key, value in data.items() if value is not None}


class Model(Options):
    """A resolved model. It is stored with the run, so it holds the name of the key's variable and no key."""

    name: str
    """As the user calls it."""
    id: str
    """As the route calls it."""
    route: Literal["reader", "httpx", "litellm"]
    base_url: str | None = None
    key_env: str | None = None

    @property
    def is_reader(self) -> bool:
        return self.route == "reader"

    def identity(self) -> dict[str, Json]:
        """What can change a reply, and so must not change when a run is resumed."""
        free = {"key_env", "price", "retry", "deadline", "stream"}
        return {key: value for key, value in self.declared().items() if key not in free}


def resolve_model(name: str, *, lab_root: Path, base_url: str | None = None, settings: Settings) -> Model:
    path = lab_root / "models.yaml"
    declared = read_yaml(path).validated(ModelsFile) if path.exists() else ModelsFile()
    entry = declared.models.get(name, Entry())
    fields = merge(settings.model_dump(), declared.defaults.model_dump(exclude_unset=True))
    fields = merge(fields, entry.model_dump(exclude_unset=True, include=set(Options.model_fields)))
    target = entry.model or name
    prefix, slash, rest = target.partition("/")
    url, key_env, listed_as = entry.base_url or None, entry.key_env, None
    route: str = entry.route or "httpx"

    if base_url is not None:
        given = _given_url("--base-url", base_url, BASE_URL_KEY)
        # A key goes only to the endpoint that it was declared with.
        url, key_env = given, (key_env if given == url else None) or BASE_URL_KEY
    elif target == READER and url is None:
        route, fields["price"] = "reader", fields.get("price") or Price(input=0, output=0)
    elif rest and prefix in GATEWAYS and route == "httpx":
        gateway, target = GATEWAYS[prefix], rest
        fields["extra_body"] = merge(gateway.extra_body, fields.get("extra_body", {}))
        if url is None:
            url, key_env = gateway.base_url, key_env or gateway.key_env
            listed_as = gateway.listed_as and f"{gateway.listed_as}/{rest}"
    elif url is None:
        if not (prefix and slash and rest) or entry.route == "httpx":
            raise InputError(_nowhere(name, [READER, *declared.models]))
        if (own := providers_spelling(target)) != target:
            raise InputError(
                f'"{target}" is how gateways spell that model; use vercel/{target} or '
                f"openrouter/{target}, or {own} for the provider itself."
            )
        route, key_env, listed_as = "litellm", key_env or _PROVIDER_KEYS.get(prefix), target
        url, key_env = _moved_by_environment(prefix, key_env)

    if listed_as and fields.get("price") is None:
        fields["price"] = listed_price(listed_as, fields.get("prompt_cache"))
    if route == "litellm" and prefix == "anthropic" and fields["max_tokens"] is None:
        raise InputError(f"{name} needs max_tokens: Anthropic requires a cap, and litellm would choose one.")
    return Model.model_validate(
        fields | {"name": name, "id": target, "route": route, "base_url": url, "key_env": key_env}
    )


def providers_spelling(name: str) -> str:
    """Briefs name models as gateways do, and two providers call theirs otherwise."""
    prefix, _, rest = name.partition("/")
    spellings = {"anthropic": name.replace(".", "-"), "google": f"gemini/{rest}"}
    return spellings.get(prefix, name)


def key_of(model: Model) -> str:
    """Empty if there is none."""
    return os.environ.get(model.key_env, "").strip() if model.key_env else ""


def check_key(model: Model) -> None:
    key = key_of(model)
    if not key and model.key_env not in (None, BASE_URL_KEY) and not model.is_reader:
        raise InputError(f"{model.name} needs an API key; set {model.key_env} in the environment.")
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError(
            f"{model.key_env} holds a space or a character that no key has; set it to the key alone."
        )


def price_of(model: Model) -> Price | None:
    return model.price


def _nowhere(name: str, known: list[str]) -> str:
    hint = suggest(name, known)
    return f'The model "{name}" has no endpoint; ' + (
        hint
        if hint.startswith("did you mean") and name not in known
        else "give --base-url, name its provider (as in openrouter/NAME or anthropic/NAME), "
        "or give it a base_url in models.yaml."
    )


def _moved_by_environment(provider: str, key_env: str | None) -> tuple[str | None, str | None]:
    """litellm would obey such a variable unseen. As the base URL it is stored, and binds a resume."""
    stem = provider.upper()
    key_name = key_env or f"{stem}_API_KEY"
    if key_env or os.environ.get(key_name):  # Other ways to sign in do not go with a base URL.
        for variable in (f"{stem}_API_BASE", f"{stem}_BASE_URL"):
            if url := os.environ.get(variable):
                return _given_url(variable, url, key_name), key_name
    return None, key_env


def _given_url(where: str, url: str, key_env: str) -> str:
    try:
        return _checked_url(url, key_env)
    except ValueError as error:
        raise InputError(f"{where}: {error}.") from None


def _checked_url(url: str, key_env: str | None) -> str:
    """The URL is never quoted in an error, since what is wrong with it may be a key."""
    try:
        parts = urlsplit(url.strip())
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or not re.fullmatch(r"[!-~]+", url.strip()):
        raise ValueError("this is not an HTTP address; write it like http://localhost:8000/v1")
    key = os.environ.get(key_env or BASE_URL_KEY, "").strip()
    if (
        "@" in parts.netloc
        or any(SECRET_NAME.search(field) for field, _ in parse_qsl(parts.query))
        or (len(key) >= SHORTEST_KEY and key in url)
    ):
        raise ValueError(
            "the address holds a key or password, which would be stored with the run; "
            f"take it out and set {key_env or 'the variable that key_env names'} instead"
        )
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return parts._replace(path=path, fragment="").geturl()
