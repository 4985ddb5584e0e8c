import json
import shutil

import pytest

from graftbench import reader
from graftbench.episode.prompting import PromptWriter
from graftbench.study.briefs.load import load_study
from graftbench.study.briefs.lock import registration, stored_differences
from graftbench.study.briefs.lockfile import read_lock
from graftbench.study.lab import BUNDLED, code, places, released
from tests.loopback import loopback
from tests.study.own_code import add_study

BRIEF, LOCK = "briefs/BRIEF-own.md", "briefs/BRIEF-own.lock"


@pytest.fixture
def registered(lab, cli):
    add_study(lab)
    assert cli("register", "own").status == 0
    lab.commit()
    return lab


def differences(**options):
    return registration(load_study("own", **options)).differences


def run(cli, server, *options):
    return cli("run", "own", "--model", "mock", "--base-url", server.url, "--out", "runs/one", *options)


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        (BRIEF, "We expect a tie.", "We expected a win.", "the brief's prose changed"),
        (BRIEF, "margin: 10", "margin: 20", "the analysis plan (tables and gates) changed"),
        (BRIEF, "seed: 1", "seed: 2", "the models, settings or sections changed"),
        (BRIEF, "[mock]", "[mock]  # or any", "the brief's front matter changed"),
        ("briefs/arms.yaml", "  prompts", "  corrections: 9\n  prompts", 'the arm "view" changed'),
        (
            "briefs/prompts/form-builder.md",
            "web",
            "paper",
            "the prompt briefs/prompts/form-builder.md changed",
        ),
        ("corpora/grammars/forms.yaml", "multiple: boolean", "multiple: json", "the grammar changed"),
        ("corpora/forms/bicycle-repair.html", "Gears", "Speeds", 'the tasks of section "main" changed'),
        ("corpora/renames.py", "def generate", "# Tidied.\ndef generate", 'the generator "renames" changed'),
        ("corpora/words.py", "draft", "final", 'the generator "renames" changed'),
        ("graders/strict.py", "<=", "<", 'the grader "strict" changed'),
        ("graders/limits.py", "1", "2", 'the grader "strict" changed'),
    ],
)
def test_each_change_is_refused_by_name_before_any_call(registered, cli, file, old, new, named):
    registered.edit(old, new, file)
    registered.commit()
    with loopback("[]") as server:
        result = run(cli, server)
    assert (result.status, server.requests) == (1, [])
    assert named in result.err
    assert not (registered.root / "runs/one").exists()


def test_another_seed_is_other_tasks(lab, cli):
    cli("register", "forms")
    lab.edit("  seed: ", "  seed: 7")
    assert 'the tasks of section "main" changed' in registration(load_study("forms")).differences


def test_a_new_prompt_that_hides_a_bundled_one_is_a_change(registered):
    registered.write("briefs/prompts/feedback.md", "Try again.")
    assert differences() == ["the prompt briefs/prompts/feedback.md changed"]


def test_a_harness_that_renders_differently_is_a_change(registered, monkeypatch):
    request = PromptWriter.request
    monkeypatch.setattr(PromptWriter, "request", lambda *args, **options: request(*args, **options) + "!")
    assert differences() == ['the first requests of section "main" changed']


def test_every_size_is_locked(registered):
    assert differences() == differences(size="large") == []
    registered.edit("range(count)", "range(min(count, 2))", "corpora/renames.py")
    assert 'the tasks of section "main" at size "large" changed' in differences(size="large")


def test_a_checkout_with_crlf_in_another_folder_is_no_change(registered, tmp_path_factory, monkeypatch):
    clone = tmp_path_factory.mktemp("windows")
    registered.git("clone", "--config", "core.autocrlf=true", ".", clone)
    assert all(b"\r\n" in (clone / name).read_bytes() for name in (BRIEF, LOCK, "corpora/words.py"))
    monkeypatch.chdir(clone)
    assert differences() == []
    assert str(registered.root) not in registered.read(LOCK)


def test_what_decides_nothing_is_no_change(registered):
    registered.edit("Our way", "The house style", "briefs/arms.yaml")
    registered.write("briefs/prompts/unused.md", "Unused.")
    registered.write("corpora/unused.py", "")
    registered.commit()
    assert differences() == []


def test_a_brief_runs_only_once_it_is_registered_and_committed(lab, cli):
    add_study(lab)
    assert differences() == ["it is not registered"]
    cli("register", "own")
    assert "not in a git repository" in differences()[0]
    lab.git("init")
    lab.git("add", "--", ".", ":!graders/limits.py", f":!{LOCK}")
    lab.git("commit", "-m", "Most of it")
    assert differences() == [f"{LOCK}, graders/limits.py are not committed"]
    lab.commit()
    assert registration(load_study("own")).commit == lab.git("rev-parse", "HEAD").stdout.strip()
    with loopback("[]") as server:
        assert run(cli, server).status == 0
    assert json.loads(lab.read("runs/one/run.json"))["standing"] == "confirmatory"


def test_a_lab_can_be_a_folder_of_a_larger_repository(registered, monkeypatch):
    inner = registered.root / "research" / "a lab"
    for folder in ("briefs", "corpora", "graders"):
        shutil.copytree(registered.root / folder, inner / folder)
    monkeypatch.chdir(inner)
    assert "not committed" in differences()[0]
    registered.commit()
    assert differences() == []


def test_registering_again_changes_nothing_and_never_hides_a_change(registered, cli):
    before = registered.read(LOCK)
    assert "unchanged" in cli("register", "own").out
    assert "unchanged" in cli("register", "own", "--amend", "No reason").out
    registered.edit("margin: 10", "margin: 20", BRIEF)
    result = cli("register", "own")
    assert (result.status, "--amend REASON" in result.err) == (1, True)
    assert cli("register", "own", "--amend", " ").status == 2
    assert registered.read(LOCK) == before


@pytest.mark.parametrize(("reply", "had_data"), [(reader.respond, False), ("[]", True)])
def test_an_amendment_keeps_the_earlier_lock_and_says_if_a_model_had_answered(
    registered, cli, reply, had_data
):
    first = read_lock(registered.root / BRIEF)
    with loopback(reply) as server:
        assert run(cli, server).status == 0
    registered.edit("margin: 10", "margin: 20", BRIEF)
    assert cli("register", "own", "--amend", "A typo").status == 0
    assert differences() == [f"{LOCK}, {BRIEF} are not committed"]
    [amendment] = read_lock(registered.root / BRIEF).amendments
    assert (amendment.reason, amendment.had_data) == ("A typo", had_data)
    assert (amendment.earlier.hashes, amendment.earlier.registered) == (first.hashes, first.registered)
    assert "the analysis plan (tables and gates) changed" in amendment.changes


def test_a_stored_study_is_held_to_its_lock_without_the_labs_code(registered):
    study, lock = load_study("own").study, read_lock(registered.root / BRIEF)
    shutil.rmtree(registered.root / "corpora")
    assert stored_differences(study, lock) == []
    study.prompts["request.md"] += "Hint."
    assert stored_differences(study, lock) == ["the prompt briefs/prompts/request.md changed"]


@pytest.fixture
def release(tmp_path_factory, monkeypatch):
    """A copy of the bundled lab that stands in for the installed one."""
    root = tmp_path_factory.mktemp("release")
    for folder in ("briefs", "corpora", "graders"):
        shutil.copytree(
            BUNDLED.root / folder, root / folder, ignore=shutil.ignore_patterns("*.lock", "*.pyc")
        )
    for module in (places, code, released):
        monkeypatch.setattr(module, "BUNDLED", places.Lab(root))
    return root


def test_a_comment_in_a_bundled_grader_changes_no_lock_but_a_grader_added_to_a_clone_is_hashed(
    lab, cli, release
):
    add_study(lab)
    shutil.copy(release / "graders/standard.py", release / "graders/mine.py")
    for grader, differences in (("standard", []), ("mine", ['the grader "mine" changed'])):
        lab.write("briefs/BRIEF-g.md", lab.read(BRIEF).replace("grader: strict", f"grader: {grader}"))
        (lab.root / "briefs/BRIEF-g.lock").unlink(missing_ok=True)
        assert cli("register", "g").status == 0
        lab.commit()
        with (release / f"graders/{grader}.py").open("a") as source:
            source.write("# A comment.\n")
        assert registration(load_study("g")).differences == differences


def test_a_bundled_brief_counts_as_committed_and_cannot_be_amended_from_a_lab(lab, cli, release, monkeypatch):
    shutil.copytree(lab.root, release, dirs_exist_ok=True)
    (lab.root / "briefs/BRIEF-forms.md").unlink()
    assert "graftbench new NAME --from forms" in cli("register", "forms").err
    monkeypatch.chdir(release)
    assert cli("register", "forms").status == 0
    monkeypatch.chdir(lab.root)
    assert registration(load_study("forms")).differences == []


@pytest.mark.parametrize(
    ("old", "new", "status", "words"),
    [('"format": 1', '"format": 2', 2, "upgrade"), ('"hashes"', "<<<<<<< HEAD", 1, "restore it from git")],
)
def test_a_newer_or_damaged_lock_is_refused_and_kept(registered, cli, old, new, status, words):
    registered.edit(old, new, LOCK)
    result = cli("register", "own")
    assert (result.status, words in result.err, new in registered.read(LOCK)) == (status, True, True)


def test_a_generator_that_cannot_repeat_itself_is_not_registered(lab, cli):
    add_study(lab)
    lab.write("corpora/words.py", "from itertools import count\n\nSTEMS = count()\n")
    lab.edit("words.STEM", "next(words.STEMS)", "corpora/renames.py")
    result = cli("register", "own")
    assert (result.status, "other tasks each time" in result.err) == (1, True)


def test_a_linked_file_must_be_committed_where_it_really_is(registered):
    prompt = registered.root / "briefs/prompts/form-builder.md"
    prompt.rename(registered.root / "real.md")
    prompt.symlink_to("../../real.md")
    assert differences() == ["real.md is not committed"]
    registered.commit()
    assert differences() == []
