"""The answer for all the models in a sentence or two, and what keeps a run from being a finding."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graftbench.analysis.model import NO_RIGHT_ANSWER, Analysis, GateResult, ModelResult
from graftbench.core.phrasing import counted
from graftbench.core.stats.verdicts import Verdict
from graftbench.report.answers.checks import HOLDS
from graftbench.report.answers.points import statement
from graftbench.report.answers.subjects import listed

CLAIMS_QUOTED = 2

_PLURAL: dict[Verdict, str] = {"pass": "hold", "fail": "do not hold", "inconclusive": "are not settled"}
_STUDY = {"pass": "passes", "fail": "fails", "inconclusive": "is not settled"}


class Limit(NamedTuple):
    """Why a run is no finding."""

    word: str
    hedge: str
    """Goes before every verdict."""
    headline: str
    caution: str


def limits_of(analysis: Analysis) -> Iterator[Limit]:
    """The gravest first."""
    if analysis.standing == "rehearsal":
        by_rule = (f" {warning}" for warning in analysis.warnings if warning.startswith(NO_RIGHT_ANSWER))
        yield Limit(
            "Rehearsal",
            "In rehearsal",
            "No finding: this is a rehearsal, in which a program stood in for the model.",
            "A rehearsal tries out the study, and is no model's result." + "".join(by_rule),
        )
    if analysis.alerts:
        yield Limit(
            "In doubt",
            "With the fault",
            "No finding: a fault in the run puts its results in doubt.",
            "The figures measure the run's fault too.",
        )
    steps, verdicts = analysis.unfinished
    if steps or verdicts:
        left = [f"{steps:,} of {counted(len(analysis.rows), 'step')}"] if steps else []
        left += [f"{counted(verdicts, 'verdict')} of the judges"] if verdicts else []
        yield Limit(
            "Unfinished",
            "So far",
            f"No finding yet: the run is unfinished, with {listed(left)} to go.",
            "The figures leave out what is unfinished, and may change.",
        )
    if analysis.standing == "pilot":
        yield Limit(
            "Pilot",
            "In the pilot",
            "No finding yet: this is a pilot, which ran only part of the study.",
            "A pilot is a first look, and does not answer the question.",
        )


def leading(analysis: Analysis, results: Sequence[GateResult]) -> list[GateResult]:
    """The claims that answer the question: the gates, or in a study with none the hypotheses."""
    return [result for result in results if result.decides or analysis.verdict is None]


def headline_of(analysis: Analysis) -> str:
    """Of a run that is a finding."""
    claims = leading(analysis, analysis.gates)
    if not (claims and analysis.by_model):
        return " ".join(_leaders(analysis)) or "No step ran."
    if len(claims) <= CLAIMS_QUOTED:
        sentences = list(_quoted(analysis, claims))
    else:
        answered = [own for own in analysis.by_model if leading(analysis, own.gates)]
        sentences = [_tally(analysis, own, quoting=len(answered) == 1) for own in answered]
    if analysis.verdict is None:
        sentences += _best([own for own in analysis.by_model if len(own.rankings) == 1 and not own.gates])
    if analysis.verdict and (len(claims) > 1 or len(analysis.models) > 1):
        sentences.append(f"As a whole, the study {_STUDY[analysis.verdict]}{_despite(analysis)}.")
    return " ".join(sentences)


def _despite(analysis: Analysis) -> str:
    """Why the study's verdict is not what those of its models would suggest."""
    own = {result.verdict for result in analysis.by_model} - {None}
    if analysis.verdict == "pass" and own != {"pass"}:
        return ", since it asks for only a share of the models"
    if analysis.verdict != "pass" and own == {"pass"}:
        return ", since one and the same alternative must hold on every model"
    return ""


def _where(own: ModelResult) -> str:
    return own.model or "the models taken together"


def _quoted(analysis: Analysis, claims: Sequence[GateResult]) -> Iterator[str]:
    """Claims that fared alike on every model share a sentence."""
    alike: dict[tuple[tuple[str, str], ...], list[str]] = defaultdict(list)
    for claim in claims:
        own = ((r.verdict, _where(m)) for m in analysis.by_model for r in m.gates if r.name == claim.name)
        alike[tuple(own)].append(f'"{statement(claim)}"')
    for fates, quoted in alike.items():
        noun, verbs, again = ("claim", HOLDS, "; it ") if len(quoted) == 1 else ("claims", _PLURAL, "; they ")
        models = {verdict: [model for fate, model in fates if fate == verdict] for verdict in HOLDS}
        clauses = [f"{verbs[verdict]} on {listed(names)}" for verdict, names in models.items() if names]
        yield f"The {noun} {listed(quoted)} {again.join(clauses)}."


def _tally(analysis: Analysis, own: ModelResult, *, quoting: bool) -> str:
    results = leading(analysis, own.gates)
    verdicts = Counter(result.verdict for result in results)
    total = verdicts.total()
    if len(verdicts) == 1 and total > 2:
        (verdict,) = verdicts
        said = {"pass": "all {} claims hold", "fail": "none of the {} claims holds"}
        return f"On {_where(own)}, {said.get(verdict, 'none of the {} claims is settled').format(total)}."
    clauses = []
    for verdict in (verdict for verdict in HOLDS if verdict in verdicts):
        quoted = [f'"{statement(result)}"' for result in results if result.verdict == verdict]
        which = f" ({listed(quoted)})" if quoting and len(quoted) <= CLAIMS_QUOTED else ""
        clauses.append(f"{len(quoted)} {(HOLDS if len(quoted) == 1 else _PLURAL)[verdict]}{which}")
    return f"On {_where(own)}, of {counted(total, 'claim')}, {listed(clauses)}."


def _best(results: Sequence[ModelResult]) -> Iterator[str]:
    """Of models that no claim is about, in few words."""
    models: dict[str, list[str]] = defaultdict(list)
    for own in results:
        first, *others = own.rankings[0].places
        if others:
            models[first.group.label if all(o.behind for o in others) else "No arm"].append(_where(own))
    return (f"{arm} clearly solved the most on {listed(names)}." for arm, names in models.items())


def _leaders(analysis: Analysis) -> Iterator[str]:
    for own in analysis.by_model:
        if not own.rankings:
            yield f"On {_where(own)}, no step could be scored."
        for first, *others in (ranking.places for ranking in own.rankings):
            place = _where(own) + (f", in section {first.group.section}" if len(own.rankings) > 1 else "")
            solved = f"{first.group.label} solved {first.rate.successes:,} of {first.rate.n:,}"
            if close := sum(not other.behind for other in others):
                behind = f" and {len(others) - close} clearly behind" if close < len(others) else ""
                rest = f"{counted(close, 'other')} too close to call{behind}"
                yield f"On {place}, no arm is clearly the best: {solved}, with {rest}."
            else:
                yield f"On {place}, {solved}{', clearly more than any other arm' if others else ''}."
