"""What is different about a brief whose documents are in an application's own format."""

import re

from graftbench.study.briefs.schema import Brief
from graftbench.study.files.document import Document
from graftbench.study.lab.places import BUNDLED, LabFile
from graftbench.trees.grammar import Grammar

_ABOUT_IDS = re.compile(
    r"Keep every existing id, and give each new node an id that is not in use\. ?|, such as the node's id"
)


def check_arms_fit(brief: Brief, grammar: Grammar, document: Document) -> None:
    if grammar.format is None:
        return
    for condition in brief.conditions():
        arm = condition.arm
        refusals = {
            'is shown HTML; set show.format to "json"': arm.show.format == "html",
            "numbers the nodes of a view; leave out show.positions": any(s.positions for s in arm.shows),
            f'replies with "{arm.reply}"; use reply "patch"': not arm.reply_format.edits_stored,
            "has worked examples; put them in a prompt instead": arm.carry.examples,
            'has the protocol "decompose"; leave it out': arm.protocol == "decompose",
        }
        for sentence in (sentence for sentence, applies in refusals.items() if applies):
            fault, _, advice = sentence.partition("; ")
            raise document.at("arms", condition.label).error(
                f'the arm "{condition.label}" {fault}, which {grammar.format.name} documents '
                f"do not allow; {advice}."
            )


def stored_prompt(path: str, found: LabFile) -> LabFile:
    """A bundled prompt gives way to its namesake under stored/. A lab's own stands."""
    namesake = LabFile(BUNDLED, f"briefs/prompts/stored/{path}")
    return namesake if found.lab.origin == "bundled" and namesake.path.is_file() else found


def without_ids(instructions: str) -> str:
    """A format over the text asks for ids, which a stored document need not have."""
    return _ABOUT_IDS.sub("", instructions)
