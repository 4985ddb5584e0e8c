import os
import py_compile

import pytest

from graftbench.core.errors import InputError
from graftbench.study.briefs.load import load_study
from graftbench.study.lab import load_grammar
from tests.study.conftest import BRIEF
from tests.study.own_code import add_study

GRAMMAR = "corpora/grammars/forms.yaml"
JUDGING = "judging: {control: history, calibration: rewrites, bars: {known: 1}}\ngrammar: forms"


def refusal(name="forms", **options):
    with pytest.raises(InputError) as raised:
        load_study(name, **options)
    return str(raised.value)


@pytest.mark.parametrize("name", ["forms", "FORMS", "BRIEF-forms", "BRIEF-forms.md", BRIEF, f"./{BRIEF}"])
def test_a_brief_is_found_by_name_or_path(lab, name):
    assert load_study(name).study.name == "forms"


def test_a_brief_is_found_from_a_folder_inside_the_lab(lab, monkeypatch):
    monkeypatch.chdir(lab.root / "corpora" / "forms")
    assert load_study("forms").lab.root == lab.root.resolve()


def test_a_missing_brief_or_size_gets_a_suggestion(lab):
    assert refusal("froms") == 'there is no brief "froms"; did you mean "forms"?'
    assert refusal("X", size="power") == '--size: X has no size "power"; did you mean "powered"?'
    assert 'no section "mian"; did you mean "main"?' in refusal(corpus={"mian": lab.root})


@pytest.mark.parametrize(
    ("old", "new", "ending"),
    [
        ("carry: {history: all}", "carrry: {history: all}", 'unknown key "carrry"; did you mean "carry"?'),
        ("extends: history", "extend: history", 'did you mean "extends"?'),
        ("extends: history", "extends: histroy", 'did you mean "history"?'),
        ("corpus:", "corpse:", 'did you mean "corpus"?'),
        ("{what: view}", "{what: veiw}", 'arms.history.show.what cannot be "veiw"; did you mean "view"?'),
        ("{what: view}", "{what:view}", "put a space after the colon."),
        ("{what: skeleton}", "{waht: skeleton}", 'did you mean "what"?'),
        ("{kind: anaphora}, show", "{knid: anaphora}, show", 'did you mean "kind"?'),
        ("{kind: anaphora}, find", "{kind: anafora}, find", 'did you mean "anaphora"?'),
        ("against: history", "against: hstory", 'did you mean "history"?'),
        ("margin: 10", "margin: ten", "make it a number."),
        ("Follow-ups, where: {kind:", "Follow-ups, where: {kinds:", 'did you mean "kind"?'),
        ("generator: anaphora", "generator: anafora", 'did you mean "anaphora"?'),
        ("{count: 1}", "{cuont: 1}", 'did you mean "count"?'),
        ("{count: 1}", "{count: many}", "make it a whole number."),
        ("options: {count: 1}", "sizes: {big: {cuont: 9}}", 'did you mean "count"?'),
        ("documents: corpora/forms", "documents: corpora/form", 'did you mean "corpora/forms"?'),
        ("grammar: forms", "grammar: form", 'did you mean "forms"?'),
        ("grammar: forms", "grader: standrd\ngrammar: forms", 'did you mean "standard"?'),
        ("grammar: forms", "roles: {judge: m}\ngrammar: forms", 'list the editors under "models".'),
        ("grammar: forms", "format: 2\ngrammar: forms", "upgrade graftbench."),
        ("grammar: forms", "variants: {v: {a: {arms: [ecco]}}}\ngrammar: forms", 'did you mean "echo"?'),
        ("grammar: forms", "variants: {v: {a: {set: {repy: x}}}}\ngrammar: forms", 'did you mean "reply"?'),
        ("grammar: forms", JUDGING.replace("history", "histor"), 'did you mean "history"?'),
        ("    carry: {history: all}", "\tcarry: {history: all}", "use plain spaces."),
        ("carry: {history: all}", "reply: tree", 'use reply "patch" with a view or a skeleton.'),
        ("prompts: [form-builder]", "prompts: [form-bilder]", 'did you mean "form-builder"?'),
    ],
)
def test_a_mistake_is_refused_with_its_line_and_a_suggestion(lab, old, new, ending):
    line = lab.line_of(old)
    lab.edit(old, new)
    sentence = refusal()
    assert sentence.startswith(f"{BRIEF}, line {line}: ")
    assert sentence.endswith(ending)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("---\nquestion", "question", 'open it with "---"'),
        ("---\n\n#", "\n#", 'close it with "---"'),
        ("question:", "# question:", 'needs the key "question"'),
        (
            "  history:\n",
            "  history:\n    extends: echo\n",
            "circle or past 20 arms (history > echo > history)",
        ),
        ("  seed:", "  file: tasks.jsonl\n  seed:", 'either "generator" or "file"'),
        ("corpus:", "sections: {a: {corpus: {generator: edits}}}\ncorpus:", "move it into a section"),
        ("{count: 1}", "{count: 0}", "corpora/anaphora.py: "),
    ],
)
def test_a_brief_that_cannot_run_is_refused(lab, old, new, words):
    lab.edit(old, new)
    assert words in refusal()


def test_a_grammars_mistake_has_its_line(lab):
    lab.edit("children: [option]", "children: [opton]", GRAMMAR)
    sentence = refusal()
    assert sentence.startswith(f"{GRAMMAR}, line {lab.line_of('[opton]', GRAMMAR)}: ")
    assert sentence.endswith('did you mean "option"?')


def test_a_grammar_loads_by_name_or_path(lab):
    assert load_grammar().root == "document"
    assert load_grammar("forms") == load_grammar(GRAMMAR) == load_grammar(lab.root / GRAMMAR)


def test_arms_come_from_the_brief_then_its_lab_then_the_bundled_lab(lab):
    lab.write("briefs/arms.yaml", "FT: {extends: FT, corrections: 1}\nunused: {nonsense: 1}\n")
    arms = "{FT: {extends: FT, reply: patch, show: {format: html}}, FV: shared, B: }"
    corpus = "{generator: edits, options: {count: 1, buckets: xs}}"
    lab.write("briefs/BRIEF-a.md", f"---\nquestion: Q\narms: {arms}\ncorpus: {corpus}\ngates:\n---\n")
    found = load_study("a").study.brief.arms
    assert (found["FT"].show.format, found["FT"].corrections, found["FT"].show.what) == ("html", 1, "view")
    assert (found["FV"].show.mode, found["B"].reply) == ("focused", "tree")


def test_a_labs_prompt_hides_the_bundled_one_for_its_own_briefs_only(lab):
    lab.write("briefs/prompts/role/editor.md", "Ours.")
    prompts = load_study("forms").study.prompts
    assert prompts["role/editor.md"] == "Ours."
    assert "reply/tools.md" not in prompts
    assert load_study("X").study.prompts["role/editor.md"] != "Ours."


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("documents: corpora/forms", "documents: ../outside"),
        ("documents: corpora/forms", "documents: /outside"),
        ("documents: corpora/forms", "documents: corpora\\..\\..\\outside"),
        ("grammar: forms", "grammar: ../../../outside"),
        ("generator: anaphora", "generator: ../../outside"),
        ("[form-builder]", "[../../../outside]"),
    ],
)
def test_a_name_cannot_leave_the_lab(lab, old, new):
    lab.edit(old, new)
    assert "leads out of the lab" in refusal()


@pytest.mark.parametrize(
    "name", ["briefs/prompts/form-builder.md", "corpora/forms/expense-claim.json", "corpora/words.py"]
)
def test_a_link_cannot_leave_the_lab(lab, name, tmp_path_factory):
    add_study(lab)
    (lab.root / name).symlink_to((lab.root / name).rename(tmp_path_factory.mktemp("outside") / "file"))
    assert "leads out of the lab" in refusal("own")


def test_the_source_that_is_hashed_runs_and_never_a_stale_pyc(lab):
    add_study(lab)
    words = lab.root / "corpora/words.py"
    assert "draft-0" in load_study("own").study.tasks["main"][0].steps[0].instruction
    py_compile.compile(words)
    before = words.stat()
    lab.edit("draft", "final", "corpora/words.py")
    os.utime(words, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "final-0" in load_study("own").study.tasks["main"][0].steps[0].instruction


@pytest.mark.parametrize(
    ("old", "new", "sentence"),
    [
        ("words.STEM", "words.STEAM", "line 8: AttributeError"),
        ("range(count):", "range(count)", "line 7: this is not valid Python"),
        ("from . import words", "import words", 'line 3: .* as in "from . import words"'),
        ("def generate", "def make", "has no function generate"),
        ('f"rename-{number}"', '"same"', 'the id "same" twice'),
        ("SetName(tree.id", 'SetName("gone"', 'in task "rename-0", step 1 cannot be done'),
        ("yield Task", "yield 1, Task", "yield a graftbench.Task"),
    ],
)
def test_a_fault_in_a_labs_generator_is_one_sentence(lab, old, new, sentence):
    add_study(lab)
    lab.edit(old, new, "corpora/renames.py")
    with pytest.raises(InputError, match=rf"^corpora/renames\.py.*{sentence}"):
        load_study("own")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [("return Grade(", "return (", "grade returned True"), (".rounds", ".round", "line 7: AttributeError")],
)
def test_a_fault_in_a_labs_grader_is_one_sentence(lab, cli, old, new, words):
    add_study(lab)
    lab.edit(old, new, "graders/strict.py")
    result = cli("plan", "own")
    assert (result.status, result.err.startswith("graders/strict.py"), words in result.err) == (2, True, True)
