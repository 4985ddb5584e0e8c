"""What a request will cost, which the budget must know before the reply can show it."""

import math

from graftbench.gateway.attempts import Attempt
from graftbench.gateway.discounts import discount_of
from graftbench.runner.batches.item import Item

BYTES_PER_TOKEN = 3
REASONING_TOKENS = 4000
"""Until a model has answered, its reply is taken to be as long as its prompt, and this much more."""
MARGIN = 1.1


class Forecast:
    """For one model, by the replies that it has given to this process."""

    def __init__(self) -> None:
        self._replies = self._bytes = self._input = self._output = 0
        self._dollars = 0.0

    def learn(self, item: Item, attempt: Attempt) -> None:
        if attempt.answered and attempt.cost and not attempt.fault:
            self._replies += 1
            self._bytes += len(item.wire.body)
            self._input += attempt.usage.input or 0
            self._output += attempt.usage.output or 0
            self._dollars += attempt.cost

    def cost(self, item: Item) -> float:
        """Infinite while it is unknown."""
        model, size = item.call.model, len(item.wire.body)
        if not self._replies:
            sent = size / BYTES_PER_TOKEN
            guess = discount_of(model).cost(sent, min(sent + REASONING_TOKENS, model.max_tokens or math.inf))
            return math.inf if guess is None else guess
        cost = discount_of(model).cost(size * self._input / self._bytes, self._output / self._replies)
        return MARGIN * (cost or self._dollars / self._replies)

    def least(self, item: Item) -> float:
        """The room that it takes to try one request and learn from it."""
        if self._replies:
            return self.cost(item)
        return discount_of(item.call.model).cost(len(item.wire.body) / BYTES_PER_TOKEN, 0) or 0.0
