"""Runs a study on models: refuses what is not registered, resumes what is there, buys the rest, grades it."""

from graftbench.runner.options import Observer, RunOptions
from graftbench.runner.stages import Interrupted, RunResult, execute

__all__ = ["Interrupted", "Observer", "RunOptions", "RunResult", "execute"]
