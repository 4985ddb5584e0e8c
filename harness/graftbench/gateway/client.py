"""The one place where a call is sent, tried again or given up."""

import asyncio
import random
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Self

from graftbench.core.chat import Reply, Request
from graftbench.core.phrasing import counted
from graftbench.gateway.attempts import Attempt, reply_of
from graftbench.gateway.bodies import body_of, is_continued
from graftbench.gateway.embeddings import in_pieces, needs_pieces
from graftbench.gateway.exchange import Exchange, attempt_of
from graftbench.gateway.failures import Fault, Halt, Outage, retry_after, retry_delay
from graftbench.gateway.models import Model, key_of, secrets_of
from graftbench.gateway.throttle import Throttle

if TYPE_CHECKING:
    from graftbench.gateway.connections import Connections

OUTAGES_IN_A_ROW = 3
"""So many calls given up with no answer between them mean that the endpoint is down."""

RATE_LIMIT_PATIENCE, FLEX_PATIENCE = 2, 15
"""How many times its `attempts` a call gets while it meets rate limits, or finds the flex tier full."""

_CURES: dict[Fault | None, tuple[str, str]] = {
    "key": ("the key was refused", "check {key}"),
    "money": ("the account is out of credit or over its spending limit", "add credit or raise the limit"),
    "quota": ("the day's quota is used up", "raise it, or run the same command when it is renewed"),
    "account": ("the account is limited or disabled", "ask the provider to restore it"),
    "binding": (
        "the provider refuses earlier thinking in a conversation that has changed",
        "in models.yaml give the model replay_reasoning: false, or extra_body: {{thinking: {{type: adaptive, "
        "block_binding: {{prefix_mismatch_behavior: drop_block}}}}}}, and start a new run with another --out",
    ),
    "model": ("the endpoint does not know this model or path", "check the model's name and the base URL"),
    "parameter": (
        "a parameter was refused",
        "change it in models.yaml, where null means not sent, and run the same command",
    ),
    "redirect": ("the endpoint redirects, and keys never follow", "give the final address as the base URL"),
    "history": ("litellm would have changed the conversation", "reach this model through a gateway instead"),
    "rejected": ("the first call failed", "check the model's name and its settings in models.yaml"),
    "unreachable": ("cannot reach {host}", "check the address and that the server is running"),
}


class Gateway:
    def __init__(self, concurrency: int) -> None:
        self._stopped = asyncio.Event()
        self._throttles: defaultdict[str, Throttle] = defaultdict(
            lambda: Throttle(concurrency, self._stopped)
        )
        self._connections: Connections | None = None
        self._begun: Counter[str | None] = Counter()
        self._ended: Counter[str | None] = Counter()
        """Attempts, by base URL: several models may share a server."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._connections:
            await self._connections.close()

    def prepare(self, models: Iterable[Model]) -> None:
        """Load their routes now. Later, the seconds that this takes would time out other calls' connects."""
        for model in models:
            self._route(model)

    def stop(self) -> None:
        """Send nothing more. Calls that are waiting wake and reach `admit`; those in flight finish."""
        self._stopped.set()
        for throttle in self._throttles.values():
            throttle.wake()

    async def call(
        self,
        model: Model,
        request: Request,
        record: Callable[[Attempt], Awaitable[None]],
        admit: Callable[[], None],
    ) -> Reply:
        """`admit` comes before each attempt and may raise Halt; `record` is awaited after each one."""
        throttle = self._throttles[model.name]
        pieces: list[Attempt] = []
        crowded = False
        with ExitStack() as until_answered:
            for number in count(1):
                async with throttle.turn():
                    admit()
                    if self._stopped.is_set():
                        raise Halt("The run was stopped; the same command resumes it.")
                    started = time.monotonic()
                    attempt, alone = await self._attempt(model, request, pieces)
                    if attempt.fault == "crowded" and crowded and alone:
                        # The server's cache held nothing else, so this conversation is too long for it.
                        attempt = replace(attempt, fault="overflow", answered=True)
                    elif attempt.fault == "crowded" and not crowded:
                        crowded = True
                        until_answered.enter_context(throttle.single_file())
                    wait = _wait(model, attempt, number)
                    # Before the turn passes on, or the next call would run into the same limit.
                    _pace(throttle, attempt, started, min(wait, model.retry.longest_wait))
                await record(attempt)
                if attempt.answered:
                    break
                _raise_if_final(model, request, attempt, number, throttle)
                if (
                    attempt.seconds >= model.idle_timeout
                ):  # Some models reason in silence, and must get to finish.
                    model = model.model_copy(update={"idle_timeout": 2 * model.idle_timeout})
                await throttle.sleep(wait)
        return reply_of(attempt)

    async def _attempt(self, model: Model, request: Request, pieces: list[Attempt]) -> tuple[Attempt, bool]:
        """With it, whether no other call of ours was at that server meanwhile."""
        server, send = model.base_url, partial(self._send, model)
        ended_before = self._ended[server]
        self._begun[server] += 1
        try:
            attempt = await (
                in_pieces(request, send, pieces) if needs_pieces(model, request) else send(request)
            )
        finally:
            self._ended[server] += 1
        return attempt, self._begun[server] == ended_before + 1

    async def _send(self, model: Model, request: Request) -> Attempt:
        exchange = Exchange(body_of(model, request), secrets_of(model))
        send = self._route(model)
        started = time.monotonic()
        await send(model, exchange)
        return attempt_of(exchange, model, request, time.monotonic() - started)

    def _route(self, model: Model) -> Callable[[Model, Exchange], Awaitable[None]]:
        """Each is imported when first needed: httpx takes a tenth of a second, and litellm five seconds."""
        if model.is_reader:
            return _ask_reader
        if self._connections is None:
            from graftbench.gateway.connections import Connections

            self._connections = Connections()
        if model.route == "httpx":
            return self._connections.post
        from graftbench.gateway.native import NativeRoute

        return NativeRoute(self._connections).post


async def _ask_reader(model: Model, exchange: Exchange) -> None:
    from graftbench import reader

    exchange.status = 200
    exchange.body = (reader.embed if "input" in exchange.request else reader.respond)(exchange.request)


def _pace(throttle: Throttle, attempt: Attempt, started: float, wait: float) -> None:
    if attempt.answered:
        throttle.succeed()
        return
    if attempt.fault in ("rate_limit", "crowded"):
        throttle.narrow(started)
    if attempt.fault == "rate_limit" or _asked_wait(attempt):
        throttle.pause(wait)


def _asked_wait(attempt: Attempt) -> float | None:
    asked = retry_after(attempt.headers)
    return retry_delay(attempt.body) if asked is None else asked


def _wait(model: Model, attempt: Attempt, number: int) -> float:
    """Never less than the server asks for, and jittered so that calls do not come back together."""
    if attempt.answered:
        return 0
    step = model.retry.first_wait
    if (asked := _asked_wait(attempt)) is not None:
        return asked + random.uniform(0, step / 2)
    return min(random.uniform(0.5, 1) * step * (1 << min(number - 1, 6)), model.retry.longest_wait)


def _raise_if_final(
    model: Model, request: Request, attempt: Attempt, number: int, throttle: Throttle
) -> None:
    fault, attempts = attempt.fault, model.retry.attempts
    if fault == "unreachable":
        # An address that has never answered is more likely wrong than busy. One timeout may be our own load.
        hopeless = not throttle.answered and number >= (2 if attempt.seconds > 3 else 3)
        if number < attempts and not hopeless:
            return
    elif fault in ("transient", "rate_limit", "crowded"):
        if (asked := _asked_wait(attempt) or 0) > model.retry.longest_wait:
            raise Halt(
                f"{model.name}: the server asks for a wait of {asked:,.0f} s ({attempt.error}); "
                "run the same command after that to resume."
            )
        patience = FLEX_PATIENCE if attempt.sent.get("service_tier") == "flex" else RATE_LIMIT_PATIENCE
        if number < attempts * (patience if fault == "rate_limit" else 1):
            return
        throttle.outages += 1
        failure = Halt if throttle.outages >= OUTAGES_IN_A_ROW else Outage
        raise failure(
            f"{model.name}: no answer in {counted(number, 'attempt')} ({attempt.error}); "
            "run the same command later to resume."
        )
    elif fault == "rejected" and (throttle.answered or is_continued(request)):
        # It may be this conversation alone, which must not stop every resume at its first call.
        raise Outage(f"{model.name}: a call failed ({attempt.error}); the same command tries it again.")
    raise halt_for(model, fault, attempt.error, attempt.host)


def halt_for(model: Model, fault: Fault | None, error: str | None, host: str | None) -> Halt:
    """For a fault that only the user can mend."""
    what, cure = _CURES[fault]
    key = model.key_env or "the provider's credentials, or name a variable with key_env in models.yaml"
    if model.key_env and not key_of(model):
        key += ", which is not set"
    return Halt(f"{model.name}: {what.format(host=host)} ({error}); {cure.format(key=key)}.")
