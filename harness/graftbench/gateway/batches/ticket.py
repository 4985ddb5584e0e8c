"""All by which a batch is found again."""

import secrets
from datetime import UTC, datetime
from typing import Self

from pydantic import AwareDatetime, Field

from graftbench.core.canonical import digest
from graftbench.core.schema import Strict
from graftbench.gateway.models import Model, key_of


class Ticket(Strict):
    token: str = Field(pattern=r"^[0-9a-f]{16}$")
    """Random. It labels the batch where the API allows, and begins the id of each of its requests."""
    requests: int = Field(ge=1)
    created: AwareDatetime
    account: str
    """24 bits of a salted hash: enough to notice another key, and too little to reveal one."""
    file: str | None = None
    id: str | None = None
    """Unknown until the provider's answer has come."""

    @classmethod
    def new(cls, model: Model, requests: int) -> Self:
        token = secrets.token_hex(8)
        return cls(token=token, requests=requests, created=datetime.now(UTC), account=_account(token, model))

    def has_key_of(self, model: Model) -> bool:
        return self.account == _account(self.token, model)


def _account(token: str, model: Model) -> str:
    return digest([token, key_of(model)])[:6]
