from graftbench import Grade


def grade(step, outcome):
    return Grade(outcome.tree == outcome.expected, metrics={"nodes": len(outcome.after.ids())})


def review(task, outcomes):
    return {"steps": len(outcomes)}
