"""From a model's name to everything that decides where its calls go and what they carry."""

import os
import re
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import Field

from graftbench.core.canonical import Json
from graftbench.core.errors import InputError, nearest, suggest
from graftbench.core.schema import merge
from graftbench.gateway.adjustments import adjustments
from graftbench.gateway.catalog import providers_spelling
from graftbench.gateway.models_file import BASE_URL_KEY, CallSettings, Entry, ModelsFile, checked_url
from graftbench.gateway.prices import Price, estimated_price, listed_price
from graftbench.study.briefs.schema import Settings
from graftbench.study.files.yaml import read_yaml

READER = "reader"


class Hosted(NamedTuple):
    """An OpenAI-compatible gateway that a prefix selects."""

    base_url: str
    key_env: str | None
    listed_as: str | None
    """Its prefix in the price table."""
    extra_body: dict[str, Json]
    has_flex: bool = True


GATEWAYS = {
    "vercel": Hosted("https://ai-gateway.vercel.sh/v1", "AI_GATEWAY_API_KEY", "vercel_ai_gateway", {}),
    "openrouter": Hosted(
        "https://openrouter.ai/api/v1",
        "OPENROUTER_API_KEY",
        "openrouter",
        # Otherwise it cuts the middle out of long prompts for endpoints with a small context.
        {"plugins": [{"id": "context-compression", "enabled": False}]},
    ),
    "ollama": Hosted("http://localhost:11434/v1", None, None, {}, has_flex=False),
}

# Other providers (bedrock, vertex_ai...) have several ways to sign in, and litellm finds their credentials.
_PROVIDER_KEYS = {
    provider: f"{provider.upper()}_API_KEY"
    for provider in ("anthropic", "cerebras", "deepseek", "gemini", "groq", "mistral", "openai", "xai")
}
_ACCESS = {"headers_env", "query_env", "aws_signing"}
_FREE_TO_CHANGE = {"key_env", "price", "batch", "retry", "deadline", "idle_timeout", "stream", *_ACCESS}


class Model(CallSettings):
    """A resolved model. It is stored with the run, so it holds the name of the key's variable and no key."""

    name: str
    """As the user calls it."""
    id: str
    """As the route calls it."""
    route: Literal["reader", "httpx", "litellm"]
    base_url: str | None = None
    key_env: str | None = None
    headers_env: dict[str, str] = Field(default_factory=dict)
    query_env: dict[str, str] = Field(default_factory=dict)
    aws_signing: bool = False
    asked: dict[str, Json] = Field(default_factory=dict)
    """The settings that were adjusted because the model refuses them, with the values that were asked for."""

    @property
    def is_reader(self) -> bool:
        return self.route == "reader"

    def identity(self) -> dict[str, Json]:
        """What the user chose that can change a reply, and so must not change when a run is resumed."""
        declared = self.as_asked().declared()
        return {key: value for key, value in declared.items() if key not in _FREE_TO_CHANGE}

    def as_asked(self) -> Self:
        """Without its adjustments."""
        return self.model_validate(self.declared() | self.asked | {"asked": {}})

    def continuing(self, stored: "Model") -> Self:
        """With the adjustments that a run began with, so that a newer table changes nothing in mid-run."""
        begun = {name: getattr(stored, name) for name in ("asked", *self.asked, *stored.asked)}
        return self.model_copy(update=begun)


def resolve_model(
    name: str,
    *,
    lab_root: Path,
    base_url: str | None = None,
    settings: Settings,
    arm_settings: dict[str, Json] | None = None,
) -> Model:
    """models.yaml overrides the brief's `settings`, but never an arm's, which are what a study compares."""
    path = lab_root / "models.yaml"
    declared = read_yaml(path).validated(ModelsFile) if path.exists() else ModelsFile()
    entry = declared.models.get(name, Entry())
    fields = merge(settings.model_dump(), declared.defaults.model_dump(exclude_unset=True))
    fields = merge(fields, entry.model_dump(exclude_unset=True, include=set(CallSettings.model_fields)))
    by_arm = as_call_settings(arm_settings or {})
    fields = merge(fields, by_arm)
    target = entry.model or name
    prefix, slash, rest = target.partition("/")
    url, key_env, listed_as = entry.base_url or None, entry.key_env, None
    route: str = entry.route or "httpx"
    access = entry.model_dump(include=_ACCESS)

    if base_url is not None:
        given = _given_url("--base-url", base_url, BASE_URL_KEY)
        # A key goes only to the endpoint that it was declared with.
        if given != url:
            key_env, access = None, {}
        url, key_env = given, key_env or BASE_URL_KEY
    elif target == READER and url is None:
        route, fields["price"] = "reader", fields.get("price") or Price(input=0, output=0)
    elif rest and prefix in GATEWAYS and route == "httpx":
        gateway, target = GATEWAYS[prefix], rest
        fields["extra_body"] = merge(gateway.extra_body, fields.get("extra_body", {}))
        if url is not None and gateway.has_flex:  # At another address, nothing else would show it.
            fields["batch"] = fields.get("batch") or "flex"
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
        cache = fields.get("prompt_cache")
        fields["price"] = listed_price(listed_as, cache) or (
            estimated_price(target, cache) if route == "httpx" else None
        )
    if route == "litellm" and prefix == "anthropic" and fields["max_tokens"] is None:
        raise InputError(f"{name} needs max_tokens: Anthropic requires a cap, and litellm would choose one.")
    place = {"name": name, "id": target, "route": route, "base_url": url, "key_env": key_env}
    return _adjusted(Model.model_validate(fields | access | place), {*entry.model_fields_set, *by_arm})


def as_call_settings(fields: dict[str, Json]) -> dict[str, Json]:
    """Fields of a request, under the keys that a `Model` holds them by."""
    known = {name: value for name, value in fields.items() if name in Settings.model_fields}
    extra = {name: value for name, value in fields.items() if name not in known}
    return known | ({"extra_body": extra} if extra else {})


def _adjusted(model: Model, chosen: set[str]) -> Model:
    """What an arm or a model's own entry sets is sent as it is, because the table can be wrong."""
    changes = adjustments(model, model.id, model.route)
    for name in chosen - {"extra_body"}:
        changes.pop(name, None)
    return model.model_copy(update=changes | {"asked": {name: getattr(model, name) for name in changes}})


def key_of(model: Model) -> str:
    """Empty if there is none."""
    return _value(model.key_env) if model.key_env else ""


def values_of(variables: dict[str, str]) -> dict[str, str]:
    """A model's `headers_env` or `query_env`, with each variable's value in place of its name."""
    return {name: _value(variable) for name, variable in variables.items()}


def secrets_of(model: Model) -> set[str]:
    """All that must be hidden if a server echoes it. A header may be echoed without its "Bearer"."""
    values = [*values_of(model.headers_env).values(), *values_of(model.query_env).values()]
    return {key_of(model), *values, *(value.rpartition(" ")[2] for value in values)}


def _value(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def check_key(model: Model) -> None:
    """Refuse a model that could not sign in."""
    key = key_of(model)
    if not key and model.key_env not in (None, BASE_URL_KEY) and not model.is_reader:
        raise InputError(f"{model.name} needs an API key; set {model.key_env} in the environment.")
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError(
            f"{model.key_env} holds a space or a character that no key has; set it to the key alone."
        )
    for name, variable in (*model.headers_env.items(), *model.query_env.items()):
        if not re.fullmatch(r"[ -~]+", _value(variable)):
            raise InputError(f'{model.name} needs a value for "{name}"; set {variable} to one line of ASCII.')
    if model.route == "litellm":
        _check_cloud(model)


def _check_cloud(model: Model) -> None:
    on_aws = model.id.startswith(("bedrock", "sagemaker"))
    if on_aws and model.base_url and not (key_of(model) or model.aws_signing):
        raise InputError(
            f"{model.name} would send requests signed with your AWS credentials to {model.base_url}; allow "
            "that with aws_signing: true in models.yaml, or name a Bedrock API key's variable with key_env."
        )
    if model.id.startswith("vertex_ai") and not (find_spec("google") and find_spec("google.auth")):
        raise InputError(
            f"{model.name} signs in with Google's libraries, which are not installed; "
            'install graftbench with its "vertex" extra.'
        )


def _nowhere(name: str, known: list[str]) -> str:
    return f'The model "{name}" has no endpoint; ' + (
        suggest(name, known)
        if nearest(name, known) and name not in known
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
        return checked_url(url, key_env)
    except ValueError as error:
        raise InputError(f"{where}: {error}.") from None
