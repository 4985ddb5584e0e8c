"""An agent as a brief declares it: a lab's own program, which does each step in place of our conversation."""

from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from graftbench.core.credentials import secret_in_url
from graftbench.core.schema import Strict


class Agent(Strict):
    command: tuple[str, ...] = ()
    """The program and its arguments. It is started in the lab's folder for each step, without a shell."""
    url: str | None = None
    """The address to which each step is posted."""
    files: tuple[str, ...] = ()
    """The files of the lab that make up the agent. The lock covers them."""
    timeout: float = Field(default=600, gt=0, le=86_400)
    """Seconds for one step."""

    @field_validator("url")
    @classmethod
    def _is_a_plain_address(cls, url: str | None) -> str | None:
        if url is not None and not (urlsplit(url).scheme in ("http", "https") and urlsplit(url).hostname):
            raise ValueError("give a whole address, such as http://127.0.0.1:8000/edit")
        if url is not None and secret_in_url(url):
            raise ValueError("a password or a query would be stored with the run; leave it out")
        return url

    @model_validator(mode="after")
    def _has_one_way_in(self) -> Self:
        if bool(self.command) == (self.url is not None):
            raise ValueError('an agent needs either "command" or "url"; give exactly one')
        return self
