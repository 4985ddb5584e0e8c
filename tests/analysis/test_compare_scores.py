from pathlib import Path

import pytest

from tests.analysis.logs.writing import counts, refusal, said

# Student's (1908) hours of extra sleep, which R ships as `sleep`.
DRUG_1 = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
DRUG_2 = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]


@pytest.fixture
def compare(cli):
    def run(first, second, *options, tasks=None, header="task,repeat,score", separator=","):
        for name, scores in (("A", first), ("B", second)):
            ids = tasks or range(len(scores))
            rows = [
                header.split(","),
                *((task, i, score) for i, (task, score) in enumerate(zip(ids, scores, strict=True))),
            ]
            Path(f"{name}.csv").write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))
        return cli("compare", "A.csv", "B.csv", *options)

    return run


def estimates(result):
    return [result.json[key] for key in ("difference", "low", "high", "p")]


def test_numeric_scores_get_the_paired_t_test_that_r_gives(compare):
    result = compare(DRUG_1, DRUG_2, "--json")
    assert estimates(result) == pytest.approx([-1.58, -2.4598858, -0.7001142, 0.002833], abs=1e-6)
    assert [arm["mean"] for arm in result.json["means"]] == pytest.approx([0.75, 2.33])
    assert (counts(result), result.json["verdicts"]) == ((10, 0, 9), {"superiority": "fail"})
    assert said(compare(DRUG_1, DRUG_2)).startswith("B scores higher than A. Over 10 tasks, A averages 0.750")


def test_unequal_clusters_get_the_robust_error_that_statsmodels_gives(compare):
    first = [0.9, 0.8, 0.85, 0.4, 0.55, 0.7, 0.3, 0.2, 0.45, 0.35, 1, 0.65, 0.6]
    second = [0.5, 0.55, 0.6, 0.45, 0.5, 0.2, 0.35, 0.3, 0.4, 0.1, 0.75, 0.4, 0.65]
    result = compare(first, second, "--json", tasks=[0, 0, 0, 1, 1, 2, 3, 3, 3, 3, 4, 5, 5])
    # OLS(first - second, ones).fit(cov_type="cluster", cov_kwds={"groups": tasks}, use_t=True)
    assert estimates(result) == pytest.approx(
        [0.153846153846, -0.020005766116, 0.327698073809, 0.072007139663]
    )


def test_repeating_the_same_scores_makes_nothing_surer(compare):
    often = compare(DRUG_1 * 5, DRUG_2 * 5, "--json", tasks=[*range(10)] * 5)
    assert estimates(often) == pytest.approx(estimates(compare(DRUG_1, DRUG_2, "--json")))


def test_a_margin_is_in_points_from_0_to_1_and_otherwise_on_the_scores_scale(compare):
    def verdict(first, second, margin):
        return compare(first, second, "--margin", margin, "--json").json["verdicts"]["non_inferiority"]

    assert [verdict(DRUG_1, DRUG_2, margin) for margin in (0.5, 2, 3)] == ["fail", "inconclusive", "pass"]
    tenths = [[(hours + 2) / 10 for hours in drug] for drug in (DRUG_1, DRUG_2)]
    assert [verdict(*tenths, margin) for margin in (5, 20, 30)] == ["fail", "inconclusive", "pass"]


def test_missing_scores_could_be_the_worst_and_so_can_unsettle_a_lead(compare):
    result = compare([*DRUG_2, "", "error"], [*DRUG_1, 5, 5], "--json")
    assert (result.json["n"], result.json["verdicts"]) == (10, {"superiority": "inconclusive"})
    assert result.json["missing_against_first"]["difference"] == pytest.approx((15.8 + 2 * (-1.6 - 5)) / 12)
    assert "A is ahead, but the missing" in result.json["summary"]


def test_scores_with_no_spread_show_a_lead_by_their_signs_and_never_a_tie(compare):
    scores = [n / 10 for n in range(8)]
    ahead = compare([score + 0.1 for score in scores], scores, "--json").json
    assert (ahead["p"], ahead["low"], ahead["verdicts"]) == (2 / 2**8, None, {"superiority": "pass"})
    same = compare(scores, scores, "--margin", 5, "--json").json
    assert (same["p"], set(same["verdicts"].values())) == (1, {"inconclusive"})
    assert "Not settled" in compare([0.5], [0.25]).out


def test_decimal_commas_and_percentages_are_numbers_but_thousands_are_not_guessed(compare):
    plain = estimates(compare([0.5, 0.75, 1], [0.25, 0.1, 0], "--json"))
    assert estimates(compare(["0,5", "0,75", 1], ["25%", "10 %", "0%"], "--json", separator=";")) == plain
    assert 'line 2: score is "1,250"' in refusal(compare(["1,250", 900], [800, 700], separator=";"))
    assert '"1e999"' in refusal(compare(["1e999", 900], [800, 700]))


def test_a_stray_number_in_a_success_column_is_a_slip_unless_it_is_called_a_score(compare):
    arms, header = ([1, 0, 1, 0.5], [0, 0, 1, 0]), "task,repeat,success"
    assert "add --score success" in refusal(compare(*arms, header=header))
    assert compare(*arms, "--score", "success", "--json", header=header).json["difference"] == 0.375
    assert compare(DRUG_1, DRUG_2, "--json", header=header).json["difference"] == pytest.approx(-1.58)
