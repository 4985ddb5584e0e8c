"""The answers as blocks, for the terminal and for Markdown."""

from collections.abc import Iterator, Sequence

from graftbench.report.answers.model import Advice, Answers, Term
from graftbench.report.answers.terms import terms_in
from graftbench.report.blocks import Block, Code, Heading, Text


def answer_blocks(answers: Answers, *, short: bool) -> Iterator[Block]:
    """What follows the headline."""
    blocks = list(_said(answers, short=short))
    yield from (*blocks, *_explained("Arms", answers.arms))
    yield from _explained("Variants, named after an arm", answers.variants)
    yield from _explained("Terms", terms_in(["arm", *(block.text for block in blocks)], answers.terms))


def _said(answers: Answers, *, short: bool) -> Iterator[Heading | Text | Code]:
    """Advice that is the same for every model is given once."""
    shared = answers.models[0].next if len({model.next for model in answers.models}) == 1 else ()
    for model in answers.models:
        yield Heading(f"{model.title}: {model.word.lower()}")
        for point in model.points:
            yield Text(f"{point.word}: {point.claim}", 1)
            figures = [detail for detail in point.details if detail.check][:1] or point.details[:1]
            yield from (
                Text(each.text, 2) for each in (figures if short and not point.leads else point.details)
            )
        if model.next and not shared:
            yield Text("What to do next:", 1)
            yield from _advice(model.next, 2)
    if advice := (*shared, *answers.next):
        yield Heading("What to do next")
        yield from _advice(advice, 1)


def _advice(advice: Sequence[Advice], depth: int) -> Iterator[Text | Code]:
    for each in advice:
        yield Text(each.text, depth)
        if each.command:
            yield Code(each.command, depth + 1)


def _explained(title: str, terms: Sequence[Term]) -> Iterator[Block]:
    if terms:
        yield Heading(title)
        yield from (Text(f"{term.name}: {term.meaning}", 1) for term in terms)
