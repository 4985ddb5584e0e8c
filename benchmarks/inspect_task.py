"""inspect-ai's side: it sends ready-made prompts, and compares the last reply with a string.

This file runs in inspect-ai's own environment.
"""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample, json_dataset
from inspect_ai.model import ChatMessageAssistant, ChatMessageSystem, ChatMessageUser
from inspect_ai.scorer import match
from inspect_ai.solver import solver

ROLES = {"system": ChatMessageSystem, "user": ChatMessageUser, "assistant": ChatMessageAssistant}


def message_of(data):
    return ROLES[data["role"]](content=data["content"])


@solver
def converse(turns):
    async def solve(state, generate):
        state = await generate(state)
        for turn in turns(state.sample_id):
            held = state.messages
            state.messages = [held[part] if isinstance(part, int) else message_of(part) for part in turn]
            state = await generate(state)
        return state

    return solve


@task
def replay(script):
    # Not in the samples' metadata, which inspect-ai would have to copy and log.
    turns = {}

    def sample_of(data):
        turns[data["id"]] = data["turns"]
        return Sample(id=data["id"], input=list(map(message_of, data["input"])), target=data["target"])

    return Task(json_dataset(script, sample_of), solver=converse(turns.get), scorer=match("exact"))
