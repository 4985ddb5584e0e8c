"""Agents on an application's own documents, and on questions."""

import json

import pytest

from graftbench.study.briefs.load import load_study
from tests.runner.agents.labs import service
from tests.runner.labs import RUN, edit, lines, outcomes, write

REHEARSE = ("run", "t", "--model", "reader", "--out", RUN)


def write_brief(url, rest):
    write("briefs/BRIEF-t.md", f"---\nquestion: Q\narms: {{app: {{agent: {{url: '{url}'}}}}}}\n{rest}\n---\n")


@pytest.mark.parametrize(
    ("generator", "options"), [("edits", "count: 8"), ("sessions", "count: 2, steps: 4")]
)
def test_an_agent_gets_and_returns_documents_as_the_application_stores_them(cli, generator, options):
    for number in range(2):
        texts = ([{"type": "text", "text": f"Words {word} {number}."}] for word in ("one", "two", "three"))
        content = [{"type": "paragraph", "content": text} for text in texts]
        write(f"stored/{number}.json", json.dumps({"type": "doc", "content": content}))
    assert cli("init", ".", "--documents", "stored").status == 0

    def flawless(job):
        given = job["instruction"], job["document"]
        return {"document": next(s["after"] for s in steps if (s["instruction"], s["before"]) == given)}

    with service(flawless) as agent:
        corpus = f"generator: {generator}, documents: corpora/documents, seed: 1, options: {{{options}}}"
        write_brief(agent.url, f"grammar: documents\ncorpus: {{{corpus}}}")
        assert cli("corpus", "t", "--native", "--out", "steps.jsonl").status == 0
        steps = lines("steps.jsonl")
        assert cli(*REHEARSE).status == 0
    assert outcomes() == {"correct": len(steps)} and len(steps) > 4
    assert cli("verify", RUN).status == cli("plan", "t").status == 0


def test_a_question_about_a_tree_takes_an_answer(cli):
    with service(lambda job: {"answer": answers[job["instruction"]]}) as agent:
        write_brief(agent.url, "corpus: {generator: families, seed: 1, options: {count: 6}}")
        edit("briefs/BRIEF-t.md", "{agent:", "{only: {family: reading}, agent:")
        steps = [step for task in load_study("t").study.tasks["main"] for step in task.steps]
        answers = {step.instruction: step.answer for step in steps}
        assert cli(*REHEARSE).status == 0
    assert (
        outcomes() == {"correct": sum(step.answer is not None for step in steps)}
        and cli("plan", "t").status == 0
    )
