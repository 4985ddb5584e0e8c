"""The brief's question, answered for each model in plain words: how sure that is, and what to do next."""

from collections.abc import Iterator

from graftbench.analysis.model import Analysis, ModelResult
from graftbench.report.answers.advice import for_a_model, for_the_run
from graftbench.report.answers.figures import key_figure
from graftbench.report.answers.headline import Limit, headline_of, leading, limits_of
from graftbench.report.answers.model import Answers, ModelAnswer, Term
from graftbench.report.answers.points import WORDS, point_of, ranked
from graftbench.report.answers.spending import spending
from graftbench.report.answers.subjects import Subjects
from graftbench.report.answers.terms import glossary, terms_in
from graftbench.report.answers.variants import variants_of

__all__ = ["answers_of", "glossary", "spending", "terms_in"]

_EXPLORATORY = "This run was not held to a registered plan, so take it as a lead and not as a confirmation."
_DEVIATED = "The run departed from its registered plan; see Deviations."
_EXPLAINED_ALREADY = ("task", "rehearsal", "pilot")


def answers_of(analysis: Analysis) -> Answers:
    limits = list(limits_of(analysis))
    limit = next(iter(limits), None)
    if limit:
        headline, caution = limit.headline, " ".join(each.caution for each in limits)
    elif analysis.standing == "exploratory":
        headline, caution = f"Exploratory. {headline_of(analysis)}", _EXPLORATORY
    else:
        headline, caution = headline_of(analysis), _DEVIATED if analysis.deviations else ""
    models = tuple(_answer(analysis, own, limit) for own in analysis.by_model)
    ran = dict.fromkeys(arm.group.arm for arm in analysis.arms)
    described = ((label, analysis.brief.arms[label].description) for label in ran)
    terms = (term for term in glossary(analysis.alpha) if term.name not in _EXPLAINED_ALREADY)
    return Answers(
        question=analysis.question,
        alerts=analysis.alerts,
        caution=caution,
        is_finding=limit is None,
        headline=headline,
        models=models,
        next=tuple(for_the_run(analysis)),
        arms=tuple(Term(label, description) for label, description in described if description),
        variants=variants_of(analysis),
        terms=terms_in(["arm", *(text for model in models for text in _texts(model))], terms),
    )


def _answer(analysis: Analysis, own: ModelResult, limit: Limit | None) -> ModelAnswer:
    subjects, hedge = Subjects(analysis), limit.hedge if limit else ""
    leads = leading(analysis, own.gates)
    # Beside claims, a ranking is of use only where the brief's own headline is success.
    rankings = own.rankings if not own.gates or analysis.tables[0].measure.metric == "success" else ()
    points = [point_of(subjects, result, hedge, leads=True) for result in leads]
    points += (ranked(subjects, ranking, hedge) for ranking in rankings)
    points += (point_of(subjects, r, hedge, leads=False) for r in own.gates if r not in leads)
    verdicts = {own.verdict} if own.verdict else {result.verdict for result in leads}
    word = "Mixed" if len(verdicts) > 1 else WORDS[verdicts.pop()] if verdicts else "Measured"
    return ModelAnswer(
        model=own.model,
        title=own.model or "All models together",
        verdict=own.verdict,
        word=limit.word if limit else word,
        points=tuple(points),
        next=() if limit else tuple(for_a_model(analysis, own)),
        figure=key_figure(subjects, own),
    )


def _texts(model: ModelAnswer) -> Iterator[str]:
    for point in model.points:
        yield from (point.claim, *(detail.text for detail in point.details))
    yield from (advice.text for advice in model.next)
