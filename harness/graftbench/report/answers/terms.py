"""The terms that reports use, each in a sentence that needs no other."""

import re
from collections.abc import Iterable

from graftbench.report.answers.model import Term


def glossary(alpha: float = 0.05) -> tuple[Term, ...]:
    level = f"{100 * (1 - alpha):g}%"
    return (
        Term("arm", "one way of putting the tasks to a model"),
        Term("gate", "a claim that decides whether the study passes"),
        Term("hypothesis", "a claim that is tested, but does not decide the study", ("hypotheses",)),
        Term("brief", "the file that defines a study"),
        Term("registered", "fixed, with a dated record, so that the plan cannot change unnoticed"),
        Term("control", "the arm that the others are compared with"),
        Term("variant", "a setting that is tried with each arm, and named after the arm"),
        Term("bucket", "a range of document sizes, from xs, the smallest, up to xxxl"),
        Term("task", "a starting document, and one or more requests about it"),
        Term("step", "one request within a task"),
        Term("editing session", "a task of several requests, each made on what the last one left"),
        Term("pair", "the same step under two arms"),
        Term("point", "a percentage point, as in 85% being 5 points below 90%"),
        Term("interval", f"a range that holds the true value in {level} of runs", (f"{level} interval",)),
        Term("p", "how often chance alone gives so large a gap between equal arms"),
        Term("significant", f"with p at most {alpha:g}; a gap can be real without being so"),
        Term("margin", 'the largest gap that still counts as "as good", fixed before the run'),
        Term("token", "the unit of text that providers bill by; about four characters"),
        Term("median", "the middle value, with half above it and half below"),
        Term("judge", "a model that picks the better of two texts, once in each order", ("judged",)),
        Term("calibration", "a test of a judge on pairs of texts whose right answer is known"),
        Term("forfeit", "a loss, with no judge asked, for failing the mechanical check", ("forfeited",)),
        Term("flip", "a verdict that changed when the two texts swapped places", ("flipped",)),
        Term("kappa", "how far two judges agree beyond chance: 0 is not at all, and 1 is always"),
        Term("blocked", "not sent, because an earlier mistake made the request meaningless"),
        Term("ablation", "an arm that is damaged on purpose, to measure what that costs"),
        Term("node", "one element of a document's tree, such as a page, a block or a text"),
        Term("correlation", "how far a task's steps succeed or fail together, from 0 to 1"),
        Term("design effect", "how many steps that share a task are worth one independent step"),
        Term("Holm", "a correction for making several tests, each of which could pass by luck"),
        Term("rehearsal", "a run in which a program stands in for the model; it is no model's result"),
        Term("exploratory", "not planned before the run, so a lead and not a confirmation"),
        Term("pilot", "a run of only part of a registered study"),
        Term("replication", "the registered study, on other models than it was registered for"),
        Term("confirmatory", "the registered study, on models that it was registered for"),
    )


def terms_in(texts: Iterable[str], terms: Iterable[Term]) -> tuple[Term, ...]:
    text = " ".join(texts)

    def is_used(term: Term) -> bool:
        spellings = "|".join(map(re.escape, (term.name, *term.spellings)))
        return re.search(rf"(?<![\w-])(?:{spellings})s?(?![\w-])", text, re.IGNORECASE) is not None

    return tuple(filter(is_used, terms))
