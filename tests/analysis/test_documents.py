from tests.study.test_stored_documents import start, write
from tests.trees.documents.test_documents import doc, run


def test_tasks_of_one_document_are_one_cluster_only_if_the_brief_says_so(cli):
    write("in/b.json", doc(run("four five six")))
    tables = "tables:\n  - {title: By task}\n  - {title: By document, cluster_by: document}\n"
    start(cli, doc(run("one two three")), ("count: 140", "count: 12"), ("tables:\n", tables))
    assert cli("run", "interfaces", "--model", "reader", "--arm", "patch", "--out", "runs/r").status == 0
    assert "12 tasks came from 2 documents" in " ".join(cli("analyze", "runs/r").out.split())
    by_task, by_document, *_ = (t["lines"][0] for t in cli("analyze", "runs/r", "--json").json["tables"])
    assert by_document["low"] < by_task["low"]
