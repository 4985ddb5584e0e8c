"""A command that SIGKILL ends at a chosen moment. It runs in a fork, which need not import litellm again."""

import gc
import os
import signal
import sys
from functools import wraps

from graftbench.cli import main
from graftbench.gateway.batches.anthropic import AnthropicBatches
from graftbench.gateway.batches.api import BatchApi
from graftbench.gateway.batches.openai import OpenAiBatches
from graftbench.records.batches import OpenBatches
from graftbench.records.journal.writing import CellWriter

STEPS = {
    "the intent": [(OpenBatches, "add")],
    "the upload": [(OpenAiBatches, "upload"), (BatchApi, "upload")],
    "the create": [(OpenAiBatches, "create"), (AnthropicBatches, "create")],
    "a file's or batch's id": [(OpenBatches, "update")],
    "the results": [(OpenAiBatches, "results"), (AnthropicBatches, "results")],
    "a reply's record": [(CellWriter, "attempt")],
    "forgetting the batch": [(OpenBatches, "remove")],
}
MOMENTS = [(when, step) for step in STEPS for when in ("before", "after")]


def killed(arguments, when, step, passing=0):
    """Whether the command lived to that moment. `passing` such moments go by first."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    try:
        gc.disable()  # It would copy every page that the fork shares.
        left = iter(range(passing))

        def reach(now):
            if now == when and next(left, None) is None:
                os.kill(os.getpid(), signal.SIGKILL)

        for owner, name in STEPS[step]:
            setattr(owner, name, _watched(getattr(owner, name), reach))
        sys.argv = ["graftbench", *map(str, arguments)]
        main()
    finally:
        os._exit(0)


def _watched(method, reach):
    async def awaited(pending):
        result = await pending
        reach("after")
        return result

    @wraps(method)
    def watched(*arguments):
        reach("before")
        if hasattr(result := method(*arguments), "__await__"):
            return awaited(result)
        reach("after")
        return result

    return watched
