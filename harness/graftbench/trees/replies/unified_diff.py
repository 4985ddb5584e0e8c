"""A unified diff of the document's text.

Models miscount, and libraries that parse diffs refuse a wrong count. So, as in aider, a hunk is found by its
lines; and one that is not found whole is applied change by change, with less and less context. A line number
only settles between several matches, or places a hunk that has no old lines.
"""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, product

from graftbench.trees.issues import Rejected, rejected
from graftbench.trees.node import Node
from graftbench.trees.replies.protocol import KnownEdit, ReplyFormat, Target
from graftbench.trees.text_edits import MAX_CHANGES, TOO_MANY, Lines, lines_of, text_of_lines

_HEADER = re.compile(r"@@ *-(\d{1,9})(?:,(\d{1,9}))?")
_FENCE = re.compile(r"(?:```|~~~)[`~]* *(\w*)")
_ABOUT_A_FILE = re.compile(r"--- \S|\+\+\+ \S|diff -|index [0-9a-f]+\.\.|\*\*\* ")
_MOST_CONTEXT = 8
"""Lines on each side of a change that are tried when its hunk is not found whole."""


@dataclass
class _Hunk:
    start: int | None = None
    """The index of its first old line, as its header has it."""
    count: int = 0
    """Of its old lines, as its header has it."""
    lines: list[str] = field(default_factory=list)
    """Each opens with a space, a plus or a minus."""


class UnifiedDiff(ReplyFormat):
    name = "unified-diff"
    title = "unified diff"
    closing = "Reply with the unified diff."
    instructions = """\
## Your reply: a unified diff
Edit the text of the tree with a diff like that of diff -u:

```diff
--- a/tree
+++ b/tree
@@ ... @@
 a line that stays
-a line that goes
+a line that comes
 another line that stays
```

Start each hunk with a line of @@; line numbers are not needed. Copy the lines that stay and go exactly, and \
include enough of them to mark just one place, such as the one with the node's id. Hunks are applied in \
order, and if one fails, none is applied. To move a node, delete it with one hunk and add it with another.
The edited text must be a valid tree. Keep every existing id, and give each new node an id that is not in \
use. Send the diff and nothing else.
"""
    retry = "Nothing was applied. Send a complete new diff for the same text."
    needs_whole_tree = True
    quotes_text = True
    reads_whole_reply = True

    def apply(self, text: str, target: Target) -> Node | Rejected:
        hunks = _hunks(text)
        if not hunks:
            message = (
                'The reply has no hunk. Start one with "@@", and each of its lines with " ", "-" or "+".'
            )
            return rejected("parse-failed", message, "(reply)")
        if sum(len(_runs(hunk.lines)) // 2 or 1 for hunk in hunks) > MAX_CHANGES:
            return TOO_MANY
        document = original = Lines(lines_of(target.text))
        for number, hunk in enumerate(hunks, 1):
            if hunk in hunks[: number - 1]:
                continue
            moved = len(document.lines) - len(original.lines)
            start = None if hunk.start is None else hunk.start + moved
            edited = _applied(document, hunk.lines, start, f"hunk {number}")
            if isinstance(edited, Rejected):
                return edited
            document = edited
        return target.parse(text_of_lines(document.lines))

    def write(self, known: KnownEdit, target: Target) -> str:
        before, after = lines_of(target.text), lines_of(target.text_after(known))
        diff = list(difflib.unified_diff(before, after, "a/tree", "b/tree", lineterm=""))
        return "\n".join(["```diff", *(diff or ["@@ -1 +1 @@", f" {before[0]}"]), "```"])


def _hunks(reply: str) -> list[_Hunk]:
    """Of every diff in the reply, fenced or not."""
    hunks: list[_Hunk] = []
    hunk: _Hunk | None = None
    fenced, old_lines = False, 0
    for line in lines_of(reply):
        opened = None
        if fence := _FENCE.match(line):
            fenced, hunk = bool(fence[1]) or not fenced, None
            opened = _Hunk() if fence[1] in ("diff", "patch", "udiff") else None
        elif line.startswith("@@"):
            opened = _with_header(line)
        elif _ABOUT_A_FILE.match(line):
            hunk, opened = None, _Hunk() if line.startswith("+") else None
        elif hunk is None or line.startswith("\\"):  # "\ No newline at end of file"
            continue
        elif line.startswith((" ", "+", "-")) or fenced or (not line and old_lines < hunk.count):
            hunk.lines.append(line if line.startswith((" ", "+", "-")) else f" {line}")
            old_lines += not line.startswith("+")
        else:
            hunk = None
        if opened:
            hunks.append(hunk := opened)
            old_lines = 0
    for each in hunks:
        while each.lines and each.lines[-1] == " ":
            each.lines.pop()
    # A hunk that changes nothing only shows where the next one is, unless there is no other.
    changing = [each for each in hunks if any(line[0] != " " for line in each.lines)]
    return changing or [each for each in hunks if each.lines and each.start is not None]


def _with_header(line: str) -> _Hunk:
    if not (numbers := _HEADER.match(line)):
        return _Hunk()
    count = int(numbers[2] or 1)
    return _Hunk(int(numbers[1]) - (count > 0), count)  # With no old lines, it names the line before.


def _applied(document: Lines, lines: Sequence[str], start: int | None, path: str) -> Lines | Rejected:
    if not (old := _old(lines)):
        if start is None or not 0 <= start <= len(document.lines):
            return rejected(
                "no-match", "The hunk has no line of the document. Add the lines beside it.", path
            )
        return _spliced(document, start, lines)
    found = document.find(old)
    if start in found or len(found) == 1:
        return _spliced(document, start if start in found else found[0], lines)
    return (None if found else _change_by_change(document, lines)) or document.mismatch(old, path)


def _change_by_change(document: Lines, lines: Sequence[str]) -> Lines | None:
    runs = _runs(lines)
    for index in range(1, len(runs), 2):
        for part in _with_less_context(*runs[index - 1 : index + 2]):
            if _old(part) and len(found := document.find(_old(part))) == 1:
                document = _spliced(document, found[0], part)
                break
        else:
            return None
    return document


def _with_less_context(above: list[str], change: list[str], below: list[str]) -> Iterator[list[str]]:
    sizes = product(*(range(min(len(side), _MOST_CONTEXT), -1, -1) for side in (above, below)))
    for up, down in sorted(sizes, key=sum, reverse=True):
        yield [*above[len(above) - up :], *change, *below[:down]]


def _runs(lines: Sequence[str]) -> list[list[str]]:
    """Context and changes by turns, with context, which may be empty, at both ends."""
    runs = [list(run) for _, run in groupby(lines, lambda line: line[0] == " ")]
    return [[]] * (lines[0][0] != " ") + runs + [[]] * (lines[-1][0] != " ")


def _old(lines: Sequence[str]) -> list[str]:
    return [line[1:] for line in lines if line[0] != "+"]


def _spliced(document: Lines, start: int, lines: Sequence[str]) -> Lines:
    """A line of context stays as the document has it."""
    new, at = [], start
    for line in lines:
        if line[0] != "-":
            new.append(line[1:] if line[0] == "+" else document.lines[at])
        at += line[0] != "+"
    return document.replaced(start, at - start, new)
