"""What a study would do and cost, found by rehearsing it in memory with the reader."""

from graftbench.planning.models import PlanOptions
from graftbench.planning.plan import Plan, plan_study

__all__ = ["Plan", "PlanOptions", "plan_study"]
