"""A tree built from a spec. Ids are the model's to choose, so none is compared."""

from graftbench import Grade, Outcome, Step, diff

from .reasons import no_result, result_of, summary


def grade(step: Step, outcome: Outcome) -> Grade:
    tree = result_of(outcome)
    if tree is None or step.target is None:
        return Grade(False, no_result(outcome))
    differences = diff(step.target, tree, ())
    return Grade(not differences, summary(differences))
