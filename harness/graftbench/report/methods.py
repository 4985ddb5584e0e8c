"""How a run was made and analysed, as a paragraph for a paper, and what to cite for it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from graftbench import __version__
from graftbench.analysis.model import Analysis
from graftbench.core.phrasing import counted
from graftbench.core.stats.clusters import floor_of
from graftbench.core.stats.paired import Comparison
from graftbench.core.stats.rates import Rate
from graftbench.report.answers.spending import reuse
from graftbench.report.answers.subjects import listed
from graftbench.report.blocks import Block, Code, Heading, Text
from graftbench.report.calls import settings_in_words
from graftbench.study.briefs.claims import MARGIN_CLAIMS, PAIRED_CLAIMS
from graftbench.study.briefs.metrics import UNGRADED

TITLE = "graftbench: pre-registered, paired studies of how language models edit typed trees"
AUTHORS = "The graftbench authors"
YEAR = 2026

_ORIGINAL_URL = "https://github.com/kevinpeckham/barkup-bench"
_ORIGINAL = f"Peckham, K. barkup-bench (commit adb6be7) [Software]. {_ORIGINAL_URL}"
_ORIGINAL_BIBTEX = f"""@misc{{barkup-bench,
  author = {{Peckham, Kevin}},
  title = {{barkup-bench}},
  note = {{Commit adb6be7}},
  url = {{{_ORIGINAL_URL}}}
}}"""
_OF_TOOLS = ("tool_choice", "parallel_tool_calls")
_PUBLISHED = re.compile(r"^## Published\s+barkup-bench\b", re.MULTILINE)

_STANDINGS = {
    "rehearsal": "This was a rehearsal: a program stood in for a model, so it reports no model's result.",
    "exploratory": "The run was not held to a registered plan, so all results are exploratory.",
    "pilot": "This was a pilot, which ran only part of the registered study.",
    "replication": "The registration did not name all of the models that we ran.",
}


@dataclass(frozen=True, slots=True)
class Methods:
    paragraph: str
    citations: tuple[str, ...]
    bibtex: str


def methods_of(analysis: Analysis) -> Methods:
    versions = [manifest.versions.get("graftbench", "") for manifest in analysis.manifests]
    versions = list(dict.fromkeys(filter(None, versions))) or [__version__]
    version, replicates = listed(versions), _replicates(analysis)
    sentences = [
        *_software(analysis, version),
        *(["Its design is adapted from barkup-bench (Peckham)."] if replicates else []),
        *_registration(analysis),
        *_models(analysis),
        *_tasks(analysis),
        *_delivery(analysis),
        *_judging(analysis),
        *_statistics(analysis),
        *_shortcomings(analysis),
    ]
    bibtex = (
        f"@misc{{graftbench,\n  author = {{{{{AUTHORS}}}}},\n  title = {{{TITLE}}},\n"
        f"  year = {{{YEAR}}},\n  note = {{Version {version}}}\n}}"
    )
    return Methods(
        paragraph=" ".join(sentences),
        citations=(f"{AUTHORS} ({YEAR}). {TITLE} (version {version}) [Software].", *[_ORIGINAL] * replicates),
        bibtex="\n\n".join([bibtex, *[_ORIGINAL_BIBTEX] * replicates]),
    )


def method_blocks(methods: Methods, *, short: bool) -> Iterator[Block]:
    yield from (Heading("Methods"), Text(methods.paragraph), Heading("Citation"))
    yield from (Text(citation, 1) for citation in methods.citations)
    if not short:
        yield Code(methods.bibtex)


def _replicates(analysis: Analysis) -> bool:
    """As a brief says by opening its section "Published" with that name."""
    return any(_PUBLISHED.search(manifest.brief.text) for manifest in analysis.manifests)


def _software(analysis: Analysis, version: str) -> Iterator[str]:
    size = f" at size {analysis.size}" if analysis.size else ""
    terms = []
    for manifest in analysis.manifests[:1]:
        terms.append(f"edition {manifest.edition}")
        terms += [f"replies read by edition {manifest.reading}"] * (manifest.reading != manifest.edition)
    editions = f" ({', '.join(terms)})" if terms else ""
    later = f", and analysed it with version {__version__}" if version != __version__ else ""
    yield f"We ran study {analysis.study}{size} with graftbench {version}{editions}{later}."


def _registration(analysis: Analysis) -> Iterator[str]:
    locks = [manifest.lock for manifest in analysis.manifests if manifest.lock]
    if locks and not any(manifest.differences for manifest in analysis.manifests):
        lock = max(locks, key=lambda lock: len(lock.amendments))
        first = lock.amendments[0].earlier if lock.amendments else lock
        text = f"Its tasks, prompts and analysis plan were registered on {first.registered:%Y-%m-%d}"
        text += ", when replies to it already existed" if first.had_data else ""
        if lock.amendments:
            late = sum(amendment.had_data for amendment in lock.amendments)
            text += f", with {counted(len(lock.amendments), 'amendment')} since"
            text += f" ({late} after data existed)" if late else ""
        dated = "is self-asserted" if analysis.witness == "self-asserted" else "has an RFC 3161 timestamp"
        yield f"{text}; the registration {dated}."
    if analysis.standing in _STANDINGS:
        yield _STANDINGS[analysis.standing]


def _models(analysis: Analysis) -> Iterator[str]:
    """By what was really sent, and what the replies called themselves. A judge has a sentence of its own."""
    judges = {judge.role for judge in analysis.judges}
    roles = dict.fromkeys(["editor", *(role for arm in analysis.arms for role in arm.calls.settings)])
    for role in (role for role in roles if role not in judges):
        if each := _served(analysis, role):
            noun = "model" if role == "editor" else role
            yield f"The {noun}{'s were' if len(each) > 1 else ' was'} {listed(each)}."
    if agents := list(dict.fromkeys(arm.group.arm for arm in analysis.arms if "agent" in arm.setup)):
        yield f"In {listed(agents)}, our own agent made the calls, through a recording proxy."


def _served(analysis: Analysis, role: str) -> list[str]:
    """Each model that had the role, with its settings."""
    bound = {role: model.name for manifest in analysis.manifests for role, model in manifest.roles.items()}
    own = {(m.editor, m.arm, m.variant): m.model.name for each in analysis.manifests for m in each.arm_models}
    sent: dict[str, dict[str, None]] = {}
    named: dict[str, dict[str, None]] = defaultdict(dict)
    for arm in (arm for arm in analysis.arms if role == "editor" or role in arm.calls.settings):
        editor = arm.group.model or ""
        name = bound.get(role) or own.get((editor, arm.group.arm, arm.group.variant), editor)
        sets = ({k: v for k, v in s.items() if k not in _OF_TOOLS} for s in arm.calls.settings.get(role, ()))
        sent.setdefault(name, {}).update(dict.fromkeys(map(settings_in_words, sets)))
        named[name] |= dict.fromkeys(other for other in arm.calls.models.get(role, ()) if other != name)
    described = []
    for name, settings in sent.items():
        terms = [" or ".join(settings), f"served as {listed(list(named[name]))}" if named[name] else ""]
        described.append(f"{name} ({'; '.join(filter(None, terms))})" if any(terms) else name)
    return described


def _tasks(analysis: Analysis) -> Iterator[str]:
    repeats = max((row["repeat"] for row in analysis.rows), default=1)
    for name, section in analysis.brief.sections.items():
        rows = [row for row in analysis.rows if row["section"] == name]
        if not rows:
            continue
        tasks, steps = len({row["task"] for row in rows}), len({(row["task"], row["step"]) for row in rows})
        what = counted(tasks, "task") + (f" of {steps:,} steps in all" if steps > tasks else "")
        arms = list(dict.fromkeys(row["arm"] for row in rows))
        under = f"{counted(len(arms), 'arm')} ({', '.join(arms)})"
        under += f", crossed with {listed(list(section.variants))}" if section.variants else ""
        whole = len({(row["arm"], row["task"]) for row in rows}) == tasks * len(arms)
        yield (
            f"{f'In section {name}, we' if len(analysis.brief.sections) > 1 else 'We'} ran {what}, "
            f"{_source(analysis, name)}, {'once' if repeats == 1 else f'{repeats} times'} under "
            f"{under}{'' if whole else ', though not every task under every arm'}; the grader was "
            f"{section.grader}."
        )


def _source(analysis: Analysis, section: str) -> str:
    corpus = analysis.brief.sections[section].corpus
    # A run's only record of --corpus is among its differences.
    replaced = ("The tasks come from", f'The tasks of section "{section}" come from')
    differences = (each for manifest in analysis.manifests for each in manifest.differences)
    if not corpus.generator or any(each.startswith(replaced) for each in differences):
        return "read from a file"
    seed = "a seed drawn from the timestamp" if corpus.seed == "witness" else f"seed {corpus.seed}"
    documents = " from our own documents" if corpus.documents else ""
    return f"made by the generator {corpus.generator}{documents} with {seed}"


def _delivery(analysis: Analysis) -> Iterator[str]:
    if batched := analysis.spending.batched:
        yield f"{counted(batched, 'reply', 'replies')} came through a provider's batch API."
    if analysis.spending.reused:
        yield f"{reuse(analysis)}, where the same requests had been answered."


def _judging(analysis: Analysis) -> Iterator[str]:
    judges = [judge for judge in analysis.judges if judge.model]
    if judges and analysis.brief.judging:
        yield f"Each text was judged against that of {analysis.brief.judging.control}, in both orders."
    for judge in judges:
        who = listed(_served(analysis, judge.role)) or judge.model
        passed = "passed" if judge.calibrated else "did not pass"
        yield f"{'The primary' if judge.primary else 'A further'} judge, {who}, {passed} calibration."


def _statistics(analysis: Analysis) -> Iterator[str]:
    level = f"{100 * (1 - analysis.alpha):g}%"
    leaves = [leaf for result in analysis.gates for leaf in result.leaves()]
    pairs = [contrast.found for contrast in (*analysis.comparisons, *analysis.judged) if contrast.found.n]
    estimates: list[Comparison | Rate] = [*pairs]
    estimates += (line.rate for table in analysis.tables for line in table.lines if line.rate)
    yield f"Rates have {level} Wilson intervals."
    if pairs:
        mcnemar = "exact McNemar tests" + (", which for judges are sign tests" if analysis.judged else "")
        tests = [mcnemar] * any(not found.clustered for found in pairs)
        tests += ["exact sign-flip tests on clusters"] * any(found.clustered for found in pairs)
        yield (
            f"Comparisons are paired within tasks, with {level} Tango score intervals and {listed(tests)} "
            f"(two-sided, alpha = {analysis.alpha:g})."
        )
    if any(each.clusters < each.n for each in estimates):
        measures = [*(leaf.claim for leaf in leaves), *(table.measure for table in analysis.tables)]
        floors = sorted({floor_of(measure.icc_floor) for measure in measures})
        units = listed(sorted({measure.cluster_by for measure in measures}, reverse=True), "or")
        yield (
            f"Observations are clustered by {units}, and intervals widened for a correlation within clusters "
            f"of at least {listed([f'{floor:g}' for floor in floors], 'or')}."
        )
    claims = [leaf.claim for leaf in leaves]
    if margins := sorted({claim.margin for claim in claims if claim.claim in MARGIN_CLAIMS and claim.margin}):
        points = listed([f"{margin:g}" for margin in margins], "or")
        yield f"A claim of parity needs the whole interval to clear a margin of {points} percentage points."
    if any(check.family_size > 1 for leaf in leaves for check in leaf.checks):
        yield "Each family of tests is adjusted by Holm's method."
    if any(len(ranking.places) > 1 for own in analysis.by_model for ranking in own.rankings):
        yield "Any ranking of the arms is exploratory, with Bonferroni's correction for all pairs of arms."
    if any(claim.claim not in (*PAIRED_CLAIMS, "rate") for claim in claims):
        yield "Bars on counts, values and ratios apply to the observed figure, with no test."


def _shortcomings(analysis: Analysis) -> Iterator[str]:
    counts = {
        outcome: sum(len(arm.outcomes.get(outcome, ())) for arm in analysis.arms)
        for outcome in ("blocked", *UNGRADED)
    }
    if left_out := [f"{n:,} {outcome}" for outcome, n in counts.items() if n]:
        yield (
            f"Of {counted(len(analysis.rows), 'step')}, {listed(left_out)} are left out of rates; a verdict "
            "stands only if it also holds with them counted."
        )
    if analysis.alerts:
        yield " ".join(analysis.alerts)
    if analysis.deviations:
        yield f"Deviations from the plan: {' '.join(analysis.deviations)}"
