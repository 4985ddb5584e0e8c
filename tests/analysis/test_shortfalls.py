import pytest

from graftbench.analysis.shortfalls import shortfall_of, size_warnings
from graftbench.planning import shape
from graftbench.study.briefs.load import load_study
from graftbench.study.briefs.shortfall import Shortfall
from graftbench.study.cells import plan_cells

TIE = "claim: non-inferior, margin: 10, arm: FV, against: F"
EDITS = "generator: edits, options: {count: 10, buckets: [xs]}, sizes: {big: {count: 35}}"
MORE = "generator: edits, options: {count: 25, buckets: [xs]}"
SESSIONS = "generator: sessions, options: {count: 12, buckets: [s]}"


def brief_text(gate=TIE, corpus=EDITS):
    return f"---\nquestion: Q\ncorpus: {{{corpus}}}\narms: [F, FV]\ngates: {{G: {{{gate}}}}}\n---\n"


@pytest.fixture
def study(tmp_path):
    def load(gate=TIE, corpus=EDITS, size=None):
        path = tmp_path / "briefs/BRIEF-own.md"
        path.parent.mkdir(exist_ok=True)
        path.write_text(brief_text(gate, corpus))
        return load_study(path, size=size)

    return load


def warnings(loaded, **options):
    return size_warnings(loaded, plan_cells(loaded.study, ["m", "n"], **options))


def test_too_few_tasks_are_found_with_no_rehearsal(study, monkeypatch):
    monkeypatch.setattr(shape, "rehearse", lambda *_: pytest.fail("a cell was rehearsed"))
    assert warnings(study()) == [
        "Gate G cannot pass with 10 tasks, even on a flawless tie. It needs 35; "
        '"graftbench plan own --size big" checks another size.'
    ]
    assert warnings(study(size="big")) == []


def test_a_pilot_is_told_that_the_corpus_has_enough(study):
    [warning] = warnings(study(size="big"), limit=34)
    assert warning.endswith("with 34 tasks, even on a flawless tie. It needs 35; the corpus has 35.")


def test_tasks_of_a_section_that_the_gate_does_not_use_are_not_offered(tmp_path):
    sections = f"{{main: {{corpus: {{{EDITS}}}, arms: [F, FV]}}, rest: {{corpus: {{{MORE}}}, arms: [FT]}}}}"
    path = tmp_path / "briefs/BRIEF-own.md"
    path.parent.mkdir()
    path.write_text(
        f"---\nquestion: Q\narms: [F, FV, FT]\nsections: {sections}\ngates: {{G: {{{TIE}}}}}\n---\n"
    )
    [warning] = warnings(load_study(path))
    assert warning.endswith('"graftbench plan own --size big" checks another size.')


def test_repeats_do_not_make_up_for_tasks(study):
    assert warnings(study(), repeats=9) == warnings(study()) != []


def test_a_run_without_the_gates_control_is_not_called_too_small(study):
    assert warnings(study(), arms=["FV"]) == []


def test_a_rate_is_not_called_a_tie(study):
    [warning] = warnings(study("claim: rate, at_least: 90, arm: F"))
    assert "even on a flawless run. It needs 35" in warning


def test_a_metric_of_the_last_step_counts_once_for_each_session(study):
    assert shortfall_of(study(corpus=SESSIONS)) is None
    found = shortfall_of(study(f"{TIE}, metric: end_state", SESSIONS))
    assert found == Shortfall(gate="G", tasks=12, needed=35, tie=True)


@pytest.mark.parametrize(("margin", "expected"), [(3, None), (2.8, None), (2.5, (140, 150))])
def test_tasks_beyond_the_first_128_count(study, margin, expected):
    found = shortfall_of(study(TIE.replace("10", str(margin)), EDITS.replace("10", "140")))
    assert (found and (found.tasks, found.needed)) == expected


@pytest.mark.parametrize(
    ("big", "advice"), [(35, "use --size big"), (34, "no size of this brief has enough")]
)
def test_list_and_run_name_the_size_that_could_pass(big, advice, study, cli, tmp_path):
    def listed():
        return next(brief["warning"] for brief in cli("list", "--json").json if brief["name"] == "own")

    sentence = f"Gate G cannot pass with 10 tasks, even on a flawless tie. It needs 35; {advice}."
    path = study(corpus=EDITS.replace("35", str(big))).path
    assert cli("register", "own").status == 0
    assert listed() == sentence
    assert f"Too small: {sentence}" in " ".join(cli("list").out.split())
    assert cli("run", "own", "--model", "reader").err.startswith(f"Warning: {sentence}")
    path.write_text(brief_text(TIE.replace("10", "50")))
    assert listed() is None
