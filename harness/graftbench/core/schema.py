"""The base of everything that is declared in a file."""

from typing import Self

from pydantic import BaseModel, ConfigDict

from graftbench.core.canonical import Json


class Strict(BaseModel):
    """Frozen, and a misspelt key is an error. `editor_schema` makes attribute docstrings the help."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    def declared(self) -> dict[str, Json]:
        """As JSON without defaults, so that a later release's new setting changes no hash."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def merged(self, changes: dict[str, Json]) -> Self:
        return self.model_validate(merge(self.declared(), changes))


def merge(base: dict[str, Json], changes: dict[str, Json]) -> dict[str, Json]:
    """Mappings merge key by key; anything else, a list included, is replaced."""
    result = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merge(base[key], value) if nested else value
    return result
