"""Write a rehearsal's conversations, for the server to answer from and for inspect-ai to send.

Usage: python script.py RUN FILE
"""

import json
import sys
from pathlib import Path

from graftbench.records.store import open_run


def write_script(folder: Path, file: Path) -> None:
    """One conversation a line, in the shape of an inspect-ai dataset."""
    run = open_run(folder)
    with file.open("w") as lines:
        for number, calls in enumerate(run.calls(run.cells).values(), 1):
            first, *later = (call.request.messages for call in calls)
            replies = [call.reply.text for call in calls if call.reply]
            # Each later turn is what it keeps of the conversation so far, and what it adds.
            turns, held = [], [*first, {"role": "assistant", "content": replies[0]}]
            for messages, reply in zip(later, replies[1:], strict=True):
                turns.append([held.index(message) if message in held else message for message in messages])
                held = [*messages, {"role": "assistant", "content": reply}]
            sample = {"id": number, "input": first, "target": replies[-1], "turns": turns, "replies": replies}
            lines.write(json.dumps(sample) + "\n")


if __name__ == "__main__":
    write_script(*map(Path, sys.argv[1:]))
