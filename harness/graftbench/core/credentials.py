"""Telling a credential from a setting, so that none is declared where it would be stored."""

import re
from collections.abc import Iterator

from graftbench.core.canonical import Json

SECRET_NAME = re.compile(
    r"^(key|sig|token|auth)$|authorization|api.?key|secret|password|credentials"
    r"|(access|auth|private|security|subscription).?(key|token)|(session|_ad).?token",
    re.IGNORECASE,
)
"""The name of a header, query parameter or field whose value is a credential."""

_PUBLIC_HEADER = re.compile(r"(anthropic|openai)-(beta|version)|http-referer|x-title", re.IGNORECASE)
_PUBLIC_QUERY = re.compile(r"(api[-_]version=[\w.-]*)?")
_SCHEMA = re.compile(r"schema$|^guided_json$", re.IGNORECASE)


def secrets_in(value: Json) -> Iterator[tuple[str, str]]:
    """What may be a credential in these request fields, and the setting that takes it from the environment.

    Any name can be that of a secret header or query parameter, so only those known to be public pass.
    """
    if isinstance(value, str) and re.match("https?://", value) and secret_in_url(value):
        yield "an address with a password or a query", "query_env"
    for item in value if isinstance(value, list) else ():
        yield from secrets_in(item)
    for name, item in value.items() if isinstance(value, dict) else ():
        name = str(name)
        if SECRET_NAME.search(name):
            yield f'"{name}"', "key_env"
        elif name.lower().endswith("headers") and item:
            if not isinstance(item, dict) or not all(_PUBLIC_HEADER.fullmatch(str(each)) for each in item):
                yield f'the headers in "{name}"', "key_env or headers_env"
        elif name in ("extra_query", "default_query") and item:
            yield f'the parameters in "{name}"', "query_env"
        elif not (_SCHEMA.search(name) or name == "properties"):  # A schema's names are the user's own.
            yield from secrets_in(item)


def secret_in_url(url: str) -> bool:
    address, _, query = url.strip().partition("#")[0].partition("?")
    return "@" in address.partition("//")[2].partition("/")[0] or not _PUBLIC_QUERY.fullmatch(query)
