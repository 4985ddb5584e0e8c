"""What an agent has written so far, within limits."""

from dataclasses import dataclass, field

MAX_ANSWER_BYTES = 16 * 2**20
KEPT_STDERR = 8000
"""Characters, from the end."""

_HELD_STDERR = 2**16


@dataclass
class Output:
    answer: bytearray = field(default_factory=bytearray)
    stderr: bytearray = field(default_factory=bytearray)
    failure: str = ""

    def add_answer(self, data: bytes) -> None:
        if len(self.answer) + len(data) > MAX_ANSWER_BYTES:
            self.fail(f"answered with more than {MAX_ANSWER_BYTES // 2**20} MB")
        else:
            self.answer += data

    def add_stderr(self, data: bytes) -> None:
        self.stderr += data
        del self.stderr[:-_HELD_STDERR]

    def fail(self, failure: str) -> None:
        """The first is the cause of any others."""
        self.failure = self.failure or failure
