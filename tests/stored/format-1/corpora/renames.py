from graftbench import Rng, SetName, Step, Task


def generate(source, count=1):
    for number in range(1, count + 1):
        tree = source.documents[0]
        node = Rng(source.seed, "rename", number).choice(list(tree.walk()))
        step = Step(f'Rename the {node.type} with id "{node.id}" to "new".', (SetName(node.id, "new"),))
        yield Task(f"rename-{number}", tree, (step,))


def check(task, grammar):
    if task.tree.find(task.steps[0].named[0]).name == "new":
        yield "the node has that name already"
