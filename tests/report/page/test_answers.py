"""The first screen and the terms, in a browser."""

from dataclasses import replace

from graftbench.analysis.descriptions import p_is
from graftbench.report.answers import answers_of, glossary
from graftbench.report.methods import methods_of
from graftbench.report.page import render_page
from graftbench.report.page.evidence import Budget


def test_the_page_opens_with_each_models_answer_how_sure_it_is_and_what_to_do(visit, wide, way):
    answers, visitor = answers_of(wide.analysis), visit(wide, way)
    assert visitor.texts("#question, h1, #caution") == [answers.question, answers.headline, answers.caution]
    assert visitor.texts("#at-a-glance > span") == [f"{m.title} {m.word}" for m in answers.models]
    glance = visitor.page.evaluate("document.querySelector('#at-a-glance').offsetTop")
    assert glance < visitor.page.viewport_size["height"]
    for card, model in zip(visitor.texts(".answer"), answers.models, strict=True):
        said = [text for point in model.points for text in (point.claim, *(d.text for d in point.details))]
        assert said
        assert [text for text in said if text not in card] == []
    advice = [each.text for own in (answers, *answers.models) for each in own.next]
    assert set(visitor.texts(".next p")) == set(advice) != set()
    assert answers.variants
    assert visitor.texts("#arms dd") == [each.meaning for each in (*answers.arms, *answers.variants)]
    assert methods_of(wide.analysis).paragraph in visitor.text("#methods")


def test_terms_and_arms_are_explained_where_they_stand(visit, study, way):
    meanings, visitor = {term.name: term.meaning for term in glossary()}, visit(study, way)
    places = {
        ".answer .term:text-is('95% interval')": meanings["interval"],
        "#differences th:has(.sort:text-is('p')) .ask": meanings["p"],
    }
    if way.hand != "keyboard":
        places["#rates tbody .term"] = study.analysis.brief.arms["X-history"].description
    for place, meaning in places.items():
        visitor.use(place)
        assert visitor.text(":popover-open").endswith(meaning)
        box, term = (visitor.page.locator(each).first.bounding_box() for each in (":popover-open", place))
        assert 0 <= box["x"] <= way.width - box["width"]
        assert abs(box["y"] - term["y"]) < 120
        visitor.press("Escape")
        assert visitor.texts(":popover-open") == []


def test_the_originals_verdict_stands_beside_its_own_p(visit, study, way):
    (check,) = study.analysis.gates[0].checks
    assert visit(study, way).text("""[data-label="original's rule"]""").endswith(p_is(check.original_p))


def test_a_section_has_an_address_and_back_leaves_it(visit, study, way):
    visitor = visit(study, way)
    visitor.use("nav a:text-is('Failures')")
    assert visitor.page.url.endswith("#failures")
    assert 0 <= visitor.page.locator("#failures h2").bounding_box()["y"] < 120
    visitor.back()
    assert "failures" not in visitor.page.url.partition("#")[2]


def test_a_rehearsal_has_no_verdicts_colour_and_says_not_to_choose_by_it(study):
    gates = tuple(replace(gate, verdict="pass") for gate in study.analysis.gates)
    real, rehearsed = (
        render_page(replace(study.analysis, gates=gates, standing=standing), [study.run], Budget(steps=0))
        for standing in ("confirmatory", "rehearsal")
    )
    assert ('"chip pass"' in real, "Do not choose" in real) == (True, False)
    assert ('"chip pass"' in rehearsed, "Do not choose" in rehearsed) == (False, True)
