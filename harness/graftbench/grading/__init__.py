"""From raw records to grades, offline. Everything here can be deleted and computed again."""

from graftbench.grading.compute import Grades, grade_run
from graftbench.grading.saved import load_grades
from graftbench.grading.steps import Row

__all__ = ["Grades", "Row", "grade_run", "load_grades"]
