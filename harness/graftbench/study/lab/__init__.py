"""A lab is a folder of briefs with their prompts, grammars, generators and graders."""

from graftbench.study.lab.graders import Grader, load_grader
from graftbench.study.lab.grammars import load_grammar
from graftbench.study.lab.places import BUNDLED, Lab, current_lab

__all__ = ["BUNDLED", "Grader", "Lab", "current_lab", "load_grader", "load_grammar"]
