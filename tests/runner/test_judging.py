import shutil

import pytest

from tests.loopback import error, loopback
from tests.runner.labs import JUDGED, RUN, costing, flawless, journals, lines, make_lab, on, outcomes


def judgements(stage, run=RUN):
    return [row for row in lines(f"{run}/judgements.jsonl") if row["stage"] == stage]


def by_model(**scripts):
    return lambda body: scripts.get(body["model"], flawless)(body)


def test_judges_are_calibrated_first_and_see_each_pair_in_both_orders(cli):
    make_lab(JUDGED.replace("V-doc-view1", "V-doc-view2"))
    with loopback(costing(0.5)) as server:
        result = cli(*on(server, "--concurrency", 1, "--json"))
    models = [body["model"] for body in server.bodies]
    assert models == ["first"] * 6 + ["second"] * 6 + ["m"] * 4 + ["first", "first", "second", "second"] * 2
    assert {body["max_tokens"] for body in server.bodies if body["model"] != "m"} == {2000}
    assert all(row["correct"] for row in judgements("calibration"))
    assert [(row["calls"], row["cost"], row["forfeit"]) for row in judgements("pair")] == [(2, 1, False)] * 4
    assert result.json["cost"] == 12


def test_a_side_that_fails_the_mechanical_check_forfeits_with_no_call(cli):
    make_lab(JUDGED)
    with loopback(flawless) as server:
        cli(*on(server))
    assert [(row["verdict"], row["forfeit"], row["calls"]) for row in judgements("pair")] == [
        ("loss", True, 0)
    ] * 4
    assert cli("verify", RUN).status == 0


@pytest.mark.parametrize("answer", ['{"winner": 1}', "I like both."])
def test_a_primary_judge_that_fails_calibration_stops_the_study_before_any_edit(cli, answer):
    make_lab(JUDGED)
    with loopback(by_model(first=lambda _: answer)) as server:
        results = [cli(*on(server)), cli(*on(server))]
    assert [result.status for result in results] == [1, 1]
    assert "first failed calibration" in results[0].err
    assert [body["model"] for body in server.bodies] == ["first"] * 6
    assert outcomes() == {"unfinished": 4} and cli("verify", RUN).status == 0


def test_a_second_judge_that_fails_calibration_becomes_descriptive(cli):
    make_lab(JUDGED)
    with loopback(by_model(second=lambda _: '{"winner": 1}')) as server:
        result = cli(*on(server, "--json"))
    assert result.status == 0 and "only descriptive" in result.json["deviations"][-1]


def test_judging_resumes_between_the_two_orders_and_regrades_offline(cli):
    make_lab(JUDGED.replace("V-doc-view1", "V-doc-view2"))
    with loopback(*[flawless] * 17, error(402), flawless) as server:
        assert cli(*on(server, "--concurrency", 1)).status == 3
        assert {row["verdict"] for row in judgements("pair")} == {"unfinished"}
        assert cli(*on(server, "--json")).json["new_replies"] == 7
    before = judgements("pair")
    for options in ((), ("--replay",)):
        (RUN / "judgements.jsonl").unlink()
        assert cli("regrade", RUN, *options).status == 0
        assert judgements("pair") == before and "unfinished" not in {row["verdict"] for row in before}


def test_joined_shards_count_each_calibration_pair_once(cli):
    make_lab(JUDGED)
    with loopback(flawless) as server:
        cli(*on(server, "--shard", "1/2"))
        cli(*on(server, "--shard", "2/2", out="other"))
    shutil.copy(journals("other")[0], RUN / "journal")
    result = cli("regrade", RUN, "--json")
    assert len(judgements("calibration")) == 6 and result.json["deviations"] == [
        "The brief is not registered."
    ]


def test_the_reader_plays_every_role_of_a_rehearsal(cli):
    make_lab(JUDGED)
    assert cli("run", "t", "--model", "reader", "--out", RUN).status == 0
    assert {row["judge_model"] for row in judgements("calibration")} == {"reader"}
