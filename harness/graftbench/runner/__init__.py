"""Runs a study on models: refuses what is not registered, resumes what is there, buys the rest, grades it."""

from graftbench.runner.job import RunResult
from graftbench.runner.observer import Observer
from graftbench.runner.options import Execution, ModelNames
from graftbench.runner.preflight import Proposal, propose
from graftbench.runner.runs import Interrupted, execute, execute_all

__all__ = [
    "Execution",
    "Interrupted",
    "ModelNames",
    "Observer",
    "Proposal",
    "RunResult",
    "execute",
    "execute_all",
    "propose",
]
