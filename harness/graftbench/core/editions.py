"""An edition is what graftbench itself contributes to a study, so that a lock can outlive a release.

A lock fixes the edition of what is sent. A run also fixes the edition by which its replies are read: the
newest when it began. All that differs between editions is in this table, or among the files in
study/lab/editions/. Tests pin what each one means.
"""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field


@dataclass(frozen=True, slots=True)
class Edition:
    number: int
    nested_tool_values: bool
    """The schema of the mutation tools allows arrays and objects inside each other."""
    sorts_document_keys: bool
    """The order of keys in a lab's documents makes no difference to its tasks."""
    lenient_reading: bool
    """Reasoning is dropped, fences are CommonMark's, and a tool's arguments take their declared types."""


EDITIONS = {
    1: Edition(1, nested_tool_values=False, sorts_document_keys=False, lenient_reading=False),
    2: Edition(2, nested_tool_values=True, sorts_document_keys=True, lenient_reading=True),
}
NEWEST = EDITIONS[max(EDITIONS)]

EditionNumber = Annotated[int, Field(ge=1, le=NEWEST.number)]
