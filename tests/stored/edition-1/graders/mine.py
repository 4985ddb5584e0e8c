from graftbench.bundled.graders import standard


def grade(step, outcome):
    return standard.grade(step, outcome)
