"""Giving an agent its step and the proxy, and telling its own failures from the provider's."""

import asyncio
import json
import time
from collections.abc import Collection
from contextlib import AsyncExitStack
from pathlib import Path

from graftbench.episode.agent import Agent
from graftbench.episode.agent_editor import AgentResult, Assignment
from graftbench.gateway.attempts import reply_of
from graftbench.gateway.failures import Outage
from graftbench.gateway.keys import SHORTEST_KEY, scrub
from graftbench.gateway.models import Model, secrets_of
from graftbench.gateway.proxy import Proxy
from graftbench.runner.agents.calls import MAX_CALLS, StepCalls
from graftbench.runner.agents.command import environment_for, run_command
from graftbench.runner.agents.output import KEPT_STDERR, Output
from graftbench.runner.agents.service import post_step, service_client

_LEAST_WAIT = 0.02


class AgentHost:
    def __init__(self, lab_root: Path, models: Collection[Model]) -> None:
        self._lab_root, self._environment = lab_root, environment_for(models)
        self._secrets = [key for model in models for key in secrets_of(model) if len(key) >= SHORTEST_KEY]
        self._proxy, self._client, self._open = Proxy(), service_client(), AsyncExitStack()
        self._open.enter_context(self._proxy.server.running())
        self._open.push_async_callback(self._client.aclose)

    async def aclose(self) -> None:
        await self._open.aclose()

    async def run(self, agent: Agent, session: str, assignment: Assignment, calls: StepCalls) -> AgentResult:
        """Raises Outage or Halt if one of its calls did, whatever the agent made of that."""
        output = Output()
        try:
            with self._proxy.admitting(calls.answer) as key:
                llm = {"base_url": self._proxy.server.url, "api_key": key, "model": calls.model.id}
                payload = json.dumps({"session": session, **assignment.to_data(), "llm": llm}) + "\n"
                await self._supervise(agent, payload.encode(), calls, output)
            gave_up = await calls.land()
        finally:
            calls.cancel()
        if calls.error:
            raise calls.error
        if gave_up:
            raise Outage(
                f"{calls.model.name}: the agent stopped waiting while a call was tried again; "
                "the same command resumes its step."
            )
        # An agent may print its input, or a key that it has read from a file of its own.
        texts = [output.answer.decode("utf-8-sig", "replace"), output.stderr.decode(errors="replace")]
        answer, stderr = scrub(texts, [key, *self._secrets])
        # Stack traces name the user's folders, and runs get published.
        for folder, short in ((self._lab_root, "."), (Path.home(), "~")):
            stderr = stderr.replace(f"{folder}/", f"{short}/")
        seen = tuple((call.request, reply_of(call.attempt)) for call in calls.answered)
        return AgentResult("" if output.failure else answer, output.failure, stderr[-KEPT_STDERR:], seen)

    async def _supervise(self, agent: Agent, payload: bytes, calls: StepCalls, output: Output) -> None:
        working = asyncio.create_task(
            post_step(self._client, agent.url, payload, output)
            if agent.url
            else run_command(agent.command, self._lab_root, self._environment, payload, output)
        )
        tasks, deadline = (working, asyncio.create_task(calls.over.wait())), time.monotonic() + agent.timeout
        try:
            while not any(task.done() for task in tasks):
                if (left := deadline + calls.seconds - time.monotonic()) <= 0:
                    output.fail(f"ran past its time limit of {agent.timeout:g} s")
                    break
                await asyncio.wait(tasks, timeout=max(left, _LEAST_WAIT), return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        if calls.too_many:
            output.failure = f"made more than {MAX_CALLS} calls in one step"
        if not working.cancelled():
            working.result()
