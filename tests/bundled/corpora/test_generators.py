"""What holds of every generator."""

import os
import subprocess
import sys

import pytest

from graftbench import Grammar, Node, Source
from graftbench.core.canonical import digest
from graftbench.study.taskfile import check_task, task_from_data, task_to_data
from tests.bundled.corpora.helper import CORPORA, FORMS, PAGES, broken, corpus, generate, signup_form
from tests.conftest import ROOT

# A change here changes what every bundled brief registered.
DIGESTS = {
    "main": "2f716f6a9f63101b",
    "G": "2e8cf203df0e2a54",
    "H": "d7f500ed7b2b8223",
    "L": "477efd17d0fae853",
    "Q": "d402dfa884d01308",
    "U": "ec50807af1b5a8bb",
    "K": "08d34bfb7127ba2a",
    "S": "c5af60c789d628bb",
    "T": "f820875258f01998",
    "W": "c83ff5ea664be8ee",
    "X": "05267dbf04c82e83",
    "V": "764ad93e9c2b6278",
}

FORM_RULE = {"rule": ["field", "width", 33]}
ANY_GRAMMAR = [study for study in CORPORA if study != "V"]


def fingerprint(tasks):
    return digest([task_to_data(task) for task in tasks])[:16]


def on_forms(study, source, **options):
    return generate(study, source, **options, **(FORM_RULE if study in "TW" else {}))


@pytest.mark.parametrize("study", CORPORA)
def test_every_task_can_be_done_and_keeps_its_invariants(study):
    tasks = corpus(study)
    assert [p for task in tasks for p in (*check_task(task, PAGES), *broken(study, task))] == []
    assert len({task.id for task in tasks}) == len(tasks)


@pytest.mark.parametrize("study", CORPORA)
def test_the_bytes_are_pinned(study):
    assert fingerprint(corpus(study)) == DIGESTS[study]


def test_the_bytes_do_not_depend_on_the_hash_seed():
    script = (
        "from tests.bundled.corpora.test_generators import *;"
        "print(*(fingerprint(generate(study, count=5)) for study in CORPORA))"
    )
    environment = {**os.environ, "PYTHONHASHSEED": "12345"}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=environment, text=True)
    assert printed.split() == [fingerprint(corpus(study)[:5]) for study in CORPORA]


@pytest.mark.parametrize("study", CORPORA)
def test_a_larger_corpus_starts_with_the_smaller_one(study):
    assert generate(study, count=3) == corpus(study)[:3]
    assert generate(study, Source(PAGES, 8), count=1) != corpus(study)[:1]


@pytest.mark.parametrize("study", CORPORA)
def test_a_task_survives_being_stored(study):
    assert [task_from_data(task_to_data(task)) for task in corpus(study)[:4]] == corpus(study)[:4]


@pytest.mark.parametrize("study", ANY_GRAMMAR)
def test_another_grammar_works(study):
    buckets = {} if study == "main" else {"buckets": ["s", "m"]}
    tasks = on_forms(study, Source(FORMS, 1), count=16, **buckets)
    assert [p for task in tasks for p in (*check_task(task, FORMS), *broken(study, task, FORMS))] == []


@pytest.mark.parametrize("study", ANY_GRAMMAR)
def test_a_labs_own_document_works(study):
    document = signup_form()
    tasks = on_forms(study, Source(FORMS, 1, (document,)), count=30)
    assert [p for task in tasks for p in (*check_task(task, FORMS), *broken(study, task, FORMS))] == []
    assert all(task.tree is document for task in tasks if task.tags["family"] != "construction")
    assert {task.tags["bucket"] for task in tasks} == {"xs"}


@pytest.mark.parametrize("study", ["main", "G", "Q", "U", "X"])
def test_a_document_that_admits_no_such_task_is_named(study):
    bare = Grammar.model_validate({"root": "list", "types": {"list": {"children": ["item"]}, "item": {}}})
    document = Node("list", None, "a", {}, (Node("item", None, "b"),))
    with pytest.raises(ValueError, match=r"^task \S+ needs .*, and document 1 has none$"):
        generate(study, Source(bare, 1, (document,)))


@pytest.mark.parametrize(
    ("study", "options", "sentence"),
    [
        ("X", {"count": 0}, '"count" must be a whole number from 1 to 100000, not 0'),
        ("main", {"count": True}, '"count" must be a whole number'),
        ("V", {"count": "9"}, 'not "9"'),
        ("H", {"buckets": ["huge"]}, '"buckets" must be one or more of xs, s, m'),
        ("Q", {"buckets": []}, '"buckets" must be'),
        ("H", {"ids": "no"}, '"ids" must be true or false'),
        ("K", {"steps": 1.5}, '"steps" must be a whole number'),
        ("T", {"steps": 13}, '"steps" must be 12 or 36'),
        ("T", {"rule": ["block", "colour", "red"]}, '"rule" must be'),
        ("T", {"rule": ["block", "featured", "red"]}, '"rule" must be'),
        ("G", {"fillers": -1}, '"fillers" must be'),
    ],
)
def test_a_bad_option_is_one_sentence(study, options, sentence):
    with pytest.raises(ValueError, match=sentence):
        generate(study, **options)


def test_rewrites_say_that_they_need_the_pages_grammar():
    with pytest.raises(ValueError, match='"pages" grammar'):
        generate("V", Source(FORMS, 1))
