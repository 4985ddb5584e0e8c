"""What the reply formats that quote a document's text share: finding lines, and choosing lines to quote."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property

from graftbench.trees.issues import Rejected, quote, rejected

MAX_CHANGES = 1000
"""Blocks, or runs of changed lines, in one reply."""

TOO_MANY = rejected("too-large", f"The reply has more than {MAX_CHANGES:,} changes.", "(reply)")


def lines_of(text: str) -> list[str]:
    """Only a line feed ends a line: `splitlines` would also cut at characters that a value can hold."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")


def text_of_lines(lines: Sequence[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


class Lines:
    """A text in which whole lines are looked for."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines

    def find(self, wanted: Sequence[str]) -> list[int]:
        """Each index at which they stand; if there is none, each at which only their margins differ."""
        return _indexes(self._exact, wanted) or _indexes(self._stripped, [line.strip() for line in wanted])

    def replaced(self, start: int, count: int, new: Sequence[str]) -> "Lines":
        return Lines([*self.lines[:start], *new, *self.lines[start + count :]])

    def mismatch(self, wanted: Sequence[str], path: str) -> Rejected:
        """Why the lines do not mark one place."""
        if found := self.find(wanted):
            return several_matches([index + 1 for index in found], path)
        present = {line.strip() for line in self.lines}
        absent = next((line.strip() for line in wanted if line.strip() not in present), None)
        problem = (
            "These lines do not follow each other in the document"
            if absent is None
            else f"The document has no whole line {quote(absent)}"
        )
        return rejected("no-match", f"{problem}. Copy the lines exactly, and skip none.", path)

    @cached_property
    def _exact(self) -> str:
        return "\n" + text_of_lines(self.lines)

    @cached_property
    def _stripped(self) -> str:
        return "\n" + text_of_lines([line.strip() for line in self.lines])


def several_matches(line_numbers: Sequence[int], path: str) -> Rejected:
    listed = ", ".join(map(str, line_numbers[:5])) + (", ..." if len(line_numbers) > 5 else "")
    message = f"This matches in several places (lines {listed}). Include more of what is around it."
    return rejected("several-matches", message, path)


def replacements(before: str, after: str) -> Iterator[tuple[str, str]]:
    """Old and new lines that lead from one text to the other. Each old text occurs once, in its turn."""
    lines, wanted = lines_of(before), lines_of(after)
    groups = list(SequenceMatcher(None, lines, wanted).get_grouped_opcodes(1))
    spans = [(group[0][3], group[-1][2] - group[0][1], group[-1][4]) for group in groups] or [(0, 1, 1)]
    for start, count, new_end in spans:  # Everything above `start` is already as it is wanted.
        text, end, margin = text_of_lines(lines), start + count, 0
        while True:
            above, below = lines[max(start - margin, 0) : start], lines[end : end + margin]
            old = text_of_lines([*above, *lines[start:end], *below])
            if text.find(old) == text.rfind(old):
                break
            margin += 1 + margin // 4
        yield old, text_of_lines([*above, *wanted[start:new_end], *below])
        lines = [*wanted[:new_end], *lines[end:]]


def _indexes(text: str, wanted: Sequence[str]) -> list[int]:
    needle, found, index, counted = "\n" + text_of_lines(wanted), [], 0, 0
    at = text.find(needle)
    while at >= 0:
        index, counted = index + text.count("\n", counted, at), at
        found.append(index)
        at = text.find(needle, at + 1)
    return found
