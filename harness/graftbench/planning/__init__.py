"""What a study would do and cost, found by rehearsing it in memory with the reader."""

from graftbench.planning.plan import Plan, plan_study

__all__ = ["Plan", "plan_study"]
