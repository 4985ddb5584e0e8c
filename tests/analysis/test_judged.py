import pytest

from tests.analysis.grades import analysed, brief, edits, gate

JUDGING = {"control": "B", "judges": ["judge", "second"], "calibration": "rewrites", "bars": {"known": 3}}
VERDICTS = {"w": "win", "l": "loss", "t": "tie", "u": "unreadable", "x": "excluded", "?": "unfinished"}
TIE = "claim: non-inferior, margin: 20, arm: A, metric: judged, original: no-difference"
ROWS = edits("A", "1" * 30) + edits("B", "1" * 30)


def judged(role, marks, right=3):
    base = {
        "judge": role,
        "judge_model": f"{role}-model",
        "forfeit": False,
        "calls": 2,
        "tokens": 50,
        "cost": 0.5,
    }
    cell = {"section": "main", "arm": "A", "variant": "", "model": "m", "repeat": 1, "step": 1}
    probes = [
        base
        | cell
        | {"stage": "calibration", "task": f"p{n}", "kind": "known", "verdict": "win", "correct": n < right}
        for n in range(3)
    ]
    return probes + [
        base | cell | {"stage": "pair", "task": f"t{n}", "verdict": VERDICTS[mark]}
        for n, mark in enumerate(marks)
    ]


def verdicts(first, second=None, right=(3, 3)):
    judgements = judged("judge", first, right[0]) + judged("second", second or first, right[1])
    return gate(TIE, ROWS, judgements, judging=JUDGING)


def test_being_better_than_the_control_fails_only_the_originals_gate():
    result = verdicts("w" * 10 + "ll" + "t" * 18)
    assert (result.verdict, result.original) == ("pass", "fail")
    assert "10 won, 2 lost, 18 tied" in result.checks[0].found
    assert "p = 0.0386" in result.checks[0].found


@pytest.mark.parametrize(
    ("marks", "verdict"), [("l" * 30, "fail"), ("t" * 30, "pass"), ("t" * 20 + "?" * 10, "inconclusive")]
)
def test_judged_verdicts(marks, verdict):
    assert verdicts(marks).verdict == verdict


def test_calibration_is_a_precondition_of_the_primary_judge_alone():
    assert verdicts("w" * 30, right=(2, 3)).reason == "the primary judge has not passed calibration"
    assert verdicts("w" * 30, "l" * 30, right=(3, 2)).verdict == "pass"


def test_a_claim_drops_to_the_weaker_of_two_judges_who_seldom_agree():
    assert verdicts("w" * 30, "l" * 30).verdict == "inconclusive"
    assert verdicts("w" * 30, "t" * 30).verdict == "pass"


def test_judged_numbers_stay_apart_and_agreement_is_over_pairs_that_both_were_asked():
    judgements = judged("judge", "wwllux") + judged("second", "wllltx")
    analysis = analysed(brief(judging=JUDGING), edits("A", "111110") + edits("B", "111110"), judgements)
    assert analysis.comparisons == ()
    assert [
        (c.judge, c.found.first_only, c.found.second_only, c.found.n, c.blocked) for c in analysis.judged
    ] == [
        ("judge", 2, 2, 5, 1),
        ("second", 1, 3, 5, 1),
    ]
    primary, second = analysis.judges
    assert (primary.unreadable, primary.cost) == (1, 4.5)
    assert (second.agreement.raw.rate, second.agreement.kappa) == (0.8, 0.6875)


@pytest.mark.parametrize(("marks", "verdict"), [("u" * 30, "inconclusive"), ("u" + "t" * 29, "pass")])
def test_unreadable_verdicts_do_not_show_a_tie(marks, verdict):
    result = verdicts(marks)
    assert (result.verdict, "unreadable" in result.reason) == (verdict, verdict != "pass")


@pytest.mark.parametrize(
    ("flips", "share", "verdict"),
    [(15, {}, "pass"), (16, {}, "inconclusive"), (16, {"max_flips": 0.6}, "pass")],
)
def test_above_the_registered_share_of_flips_no_margin_claim_passes(flips, share, verdict):
    judgements = judged("judge", "t" * 30)
    for row in judgements[-flips:]:
        row["flipped"] = True
    result = gate(TIE, ROWS, judgements, judging=JUDGING | share)
    assert result.verdict == verdict
    assert f"{30 - flips} tied, {flips} flipped" in result.checks[0].found


def test_a_judges_rerolled_verdicts_are_counted_and_decide_nothing():
    judgements = judged("judge", "t" * 30)
    for row in judgements[-10:]:
        row |= {"rerolled": True, "given_up": {"HTTP 504": 2}}
    analysis = analysed(brief(f"gates: {{G: {{{TIE}}}}}", judging=JUDGING), ROWS, judgements)
    assert (analysis.verdict, analysis.judges[0].given_up, analysis.judges[0].rerolled) == (
        "inconclusive",
        20,
        10,
    )


def test_arms_that_no_judge_compared_say_so():
    assert "in one run" in verdicts("").reason
