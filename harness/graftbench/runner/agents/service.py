"""An agent that is a service: one POST for each step."""

import httpx

from graftbench.gateway.failures import Halt, Outage
from graftbench.runner.agents.output import Output

_BUSY = (429, 503)
_WRONG_ADDRESS = (401, 403, 404, 405)


def service_client() -> httpx.AsyncClient:
    """No connection is reused, so one that breaks was broken by this step."""
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
    return httpx.AsyncClient(timeout=httpx.Timeout(None, connect=10), limits=limits, trust_env=False)


async def post_step(client: httpx.AsyncClient, url: str, payload: bytes, output: Output) -> None:
    """A service that never took the step on has not failed it. An error's body is its standard error."""
    try:
        async with client.stream(
            "POST", url, content=payload, headers={"content-type": "application/json"}
        ) as reply:
            status = reply.status_code
            if status in _BUSY:
                raise Outage(
                    f"The agent at {url} is busy (HTTP {status}); resume with a lower --concurrency."
                )
            if status in _WRONG_ADDRESS or 300 <= status < 400:
                raise Halt(f"The agent at {url} answers HTTP {status}; check that it takes a POST there.")
            async for data in reply.aiter_bytes():
                (output.add_answer if reply.is_success else output.add_stderr)(data)
                if output.failure:
                    break
            if not reply.is_success:
                output.fail(f"answered HTTP {status}")
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL):
        raise Halt(
            f"Cannot reach the agent at {url}; start it, and run the same command to resume."
        ) from None
    except httpx.HTTPError:
        output.fail("hung up before its answer was complete")
