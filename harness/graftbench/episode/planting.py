"""A planted reply is read as a model's would be, so that its feedback is the real one."""

from functools import partial

from graftbench.trees.extraction import extract
from graftbench.trees.issues import Issue, Rejected
from graftbench.trees.replies import ReplyFormat, Target


def planted_issues(text: str, format: ReplyFormat, target: Target) -> tuple[Issue, ...]:
    """Empty if the reply is valid."""
    if not format.reads_whole_reply:
        text = extract(text, partial(format.is_well_formed, target=target)).text
    result = format.apply(text, target)
    return result.issues if isinstance(result, Rejected) else ()
