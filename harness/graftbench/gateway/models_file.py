"""What models.yaml can hold. All of it is stored with a run, so whatever may be a secret is refused."""

import os
import re
from typing import Annotated, Literal, TypeAlias
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from graftbench.core.canonical import Json
from graftbench.core.credentials import SECRET_NAME, secret_in_url, secrets_in
from graftbench.core.phrasing import too_new
from graftbench.core.request_fields import check_added_field
from graftbench.core.schema import Strict
from graftbench.gateway.keys import SHORTEST_KEY
from graftbench.gateway.prices import Price

BASE_URL_KEY = "GRAFTBENCH_API_KEY"
"""The key of the endpoint that --base-url names. It may be unset."""

BatchWay: TypeAlias = Literal["api", "flex", "live"]
"""Through a batch API, live in the flex tier, or live at the full price."""


def _a_variable(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        raise ValueError("give the name of a variable in capitals, such as MY_API_KEY, and never a key")
    return name


Variable: TypeAlias = Annotated[str, AfterValidator(_a_variable)]


class Retry(Strict):
    attempts: int = Field(default=6, ge=1, le=100)
    """Of one call, the first included. A call that meets rate limits gets twice as many."""
    first_wait: float = Field(default=0.5, ge=0, le=3600)
    """Seconds. Each further wait doubles, up to 64 times this."""
    longest_wait: float = Field(default=300, ge=0, le=86_400)
    """Seconds. If the server asks for a longer wait, the run stops instead."""


class CallSettings(Strict):
    """How a model is called."""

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
    idle_timeout: float = Field(default=300, gt=0, le=86_400)
    """Seconds of silence after which a reply that has begun is given up. It doubles for each retry."""
    max_reply_bytes: int = Field(default=64 * 2**20, ge=1)
    retry: Retry = Retry()
    price: Price | None = None
    batch: BatchWay | None = None
    """How its calls go under --batch. By default, as its route allows."""


class Options(CallSettings):
    """What models.yaml can set for one model, or for all. A stored run's models are not checked like this."""

    @field_validator("extra_body")
    @classmethod
    def _only_adds(cls, fields: dict[str, Json]) -> dict[str, Json]:
        for name, value in fields.items():
            check_added_field(name, value)
        for secret, setting in secrets_in(fields):
            raise ValueError(f"{secret} would be stored with the run; name a variable in {setting} instead")
        return fields


class Entry(Options):
    model: str | None = Field(default=None, min_length=1)
    """What this name stands for; by default, itself."""
    route: Literal["httpx", "litellm"] | None = None
    key_env: Variable | None = None
    """The name of the environment variable that holds the key."""
    base_url: str | None = None
    headers_env: dict[str, Variable] = Field(default_factory=dict)
    """Further headers, each with the name of the environment variable that holds its value."""
    query_env: dict[str, Variable] = Field(default_factory=dict)
    """Parameters of the address's query, each with the name of the variable that holds its value."""
    aws_signing: bool = False
    """Whether `base_url` may be sent requests that are signed with your AWS credentials."""

    @field_validator("headers_env")
    @classmethod
    def _header_names(cls, headers: dict[str, str]) -> dict[str, str]:
        if not all(re.fullmatch(r"[A-Za-z0-9_.-]+", name) for name in headers):
            raise ValueError("give each header's name alone, as in {X-Gateway-Key: MY_GATEWAY_KEY}")
        return headers

    @field_validator("base_url")
    @classmethod
    def _an_address(cls, url: str | None, entry: ValidationInfo) -> str | None:
        return url and checked_url(url, entry.data.get("key_env"))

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


def checked_url(url: str, key_env: str | None) -> str:
    """The URL is never quoted in an error, since what is wrong with it may be a key."""
    try:
        parts = urlsplit(url.strip())
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or not re.fullmatch(r"[!-~]+", url.strip()):
        raise ValueError("this is not an HTTP address; write it like http://localhost:8000/v1")
    key = os.environ.get(key_env or BASE_URL_KEY, "").strip()
    if "@" in parts.netloc or (len(key) >= SHORTEST_KEY and key in url):
        raise ValueError(
            "the address holds a key or password, which would be stored with the run; "
            f"take it out and set {key_env or 'the variable that key_env names'} instead"
        )
    if secret_in_url(url):
        raise ValueError(
            "the address has a query, which may hold a key and would be stored with the run; "
            f"take it out and set {key_env or 'the variable that key_env names'} instead, or name a "
            "variable for each parameter with query_env in models.yaml"
        )
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return parts._replace(path=path, fragment="").geturl()
