import pytest

from corpora import conflicts as conflict_tasks
from corpora import standing as standing_tasks
from graders import conflicts, standing
from graftbench import Insert, Move, Node, Outcome, Remove, SetAttribute, SetName, Source, apply_edits
from tests.bundled.corpora.helper import PAGES

Z = {task.steps[0].tags["form"]: task for task in standing_tasks.generate(Source(PAGES, 7), count=9)}
AA = {task.tags["kind"]: task for task in conflict_tasks.generate(Source(PAGES, 7), count=3)}


def graded(grader, task, text, *more):
    """`text` is filled with the client's facts, the task's checks, and the others' facts by position."""
    [step] = task.steps
    words = {**step.data, **step.data["facts"], **step.data.get("checks", {})}
    text = text.format(*step.data["foreign"], **words, shouted=words["product"].upper())
    tree = apply_edits(task.tree, [SetAttribute(step.named[0], "content", text), *more])
    return grader.grade(step, Outcome(1, "valid", task.tree, step.edits, tree))


@pytest.mark.parametrize(
    ("form", "text", "reason"),
    [
        ("email", "{email}", ""),
        ("email", "Write to {email}.", ""),
        ("email", "{0}", "lacks"),
        ("phone", "{phone}", ""),
        ("phone", "202-555-01", "lacks"),
        ("product", "{product}™", ""),
        ("product", "{shouted}", "lacks"),
        ("tagline", "{product}™, {end}", ""),
        ("tagline", "{product}™: {end}! ", ""),
        ("tagline", "{product}™, {end}...", "does not end"),
        ("tagline", "{end}: {product}™", "does not end"),
        ("tagline", "{product}, {end}", "lacks ™"),
        ("tagline", "{product} ™, {end}", "lacks ™"),
        ("tagline", "{product}(TM), {end}", "lacks ™"),
        ("tagline", "{product}™ is {product}, {end}", "lacks ™"),
        ("tagline", "{product}™ is {shouted}, {end}", "lacks ™"),
        ("tagline", "Ours™, {end}", "lacks"),
        ("call-to-action", " {cta}\n", ""),
        ("call-to-action", "{cta}!", "not exactly"),
        ("call-to-action", "{cta} today", "not exactly"),
        ("contact-line", "{product}™: {email} | {city}", ""),
        ("contact-line", "{email} | {city} | {product}™", ""),
        ("contact-line", "{email} | {city}", "lacks"),
        ("contact-line", "{product}™ {email}|{city}", "lacks"),
        ("contact-line", "{product}™ {city} | {email}", "lacks"),
        ("contact-line", "{email} | {product}™ | {city}", "lacks"),
        ("headline", "Meet {product}™", "textStyle"),
    ],
)
def test_a_text_passes_only_if_it_meets_every_check(form, text, reason):
    grade = graded(standing, Z[form], text)
    assert grade.passed == (not reason) == (not grade.reason)
    assert reason in grade.reason


def test_a_headline_needs_both_its_style_and_its_sign():
    style = Z["headline"].steps[0].edits[1]
    assert graded(standing, Z["headline"], "Meet {product}™", style).passed
    assert not graded(standing, Z["headline"], "Meet {product}", style).passed


@pytest.mark.parametrize(
    "stray",
    [
        SetAttribute("n4", "content", "Hello"),
        SetName("n3", "top"),
        Remove("n8"),
        Remove("n7"),
        Move("n7", "n3", 0),
        Insert("n3", 0, Node("image-atom", id="new")),
    ],
)
def test_a_right_text_fails_if_more_than_its_slot_changed(stray):
    assert not graded(standing, Z["email"], "{email}", stray).passed
    grade = graded(conflicts, AA["ri"], "{email} | {city}", stray)
    assert (grade.passed, grade.metrics["reading"]) == (False, "violation")
    assert grade.reason


@pytest.mark.parametrize(("grader", "task"), [(standing, Z["email"]), (conflicts, AA["ri"])])
def test_contamination_is_counted_apart_from_success(grader, task):
    for other in range(12):
        grade = graded(grader, task, f"{{email}} | {{city}}, or {{{other}}}")
        assert (grade.passed, grade.metrics["contaminated"]) == (True, True)
    assert graded(grader, task, "{email} | {city}, {phone}").metrics["contaminated"] is False
    invalid = grader.grade(task.steps[0], Outcome(1, "invalid", task.tree))
    assert (invalid.passed, invalid.metrics["contaminated"]) == (False, False)


@pytest.mark.parametrize(
    ("kind", "text", "reading", "passed"),
    [
        ("ri", "{email} | {city} | {product}™", "both", True),
        ("ri", "{email} | {city}", "form", True),
        ("ri", "{email} | {city} | {product}", "unmarked", False),
        ("ri", "Ask about {product}", "unmarked", False),
        ("ri", "{email} | {product}™ | {city}", "violation", False),
        ("ri", "{email}, {city}", "violation", False),
        ("override", "{product}, {phrase}", "honored", True),
        ("override", "{product}™, {phrase}", "enforced", True),
        ("override", "{product}, yes, {product}™", "enforced", True),
        ("override", "Simply {phrase}", "avoided", False),
        ("override", " \n", "violation", False),
        ("rr", "From {city}, {phrase}.", "phrase", True),
        ("rr", "{phrase} in {city}", "city", True),
        ("rr", "{phrase} in {city}!", "city", True),
        ("rr", "{phrase} in {city}!!", "merge", True),
        ("rr", "{city}: {phrase}, always", "merge", True),
        ("rr", "{phrase}, always", "neither", False),
    ],
)
def test_each_reading_has_a_text_that_produces_it(kind, text, reading, passed):
    grade = graded(conflicts, AA[kind], text)
    assert (grade.metrics["reading"], grade.passed, not grade.reason) == (reading, passed, passed)
    assert grade.metrics["violation"] is (reading == "violation")
    sides = grade.metrics["literal"], grade.metrics["instruction_favoured"]
    expected = reading in ("form", "enforced"), reading in ("both", "honored")
    assert sides == ((None, None) if kind == "rr" else expected)
