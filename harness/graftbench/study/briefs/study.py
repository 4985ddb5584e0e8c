"""A study: a brief with everything it refers to, as data. A run stores one, and so needs nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from graftbench.core.editions import NEWEST
from graftbench.episode.judging import Probe
from graftbench.episode.tasks import Task
from graftbench.study.briefs.schema import Brief
from graftbench.trees.grammar import Grammar
from graftbench.trees.replies.own import ApplyReply


@dataclass(frozen=True)
class Study:
    name: str
    text: str
    """The brief's file, prose included, with LF line ends."""
    brief: Brief
    grammar: Grammar
    prompts: Mapping[str, str]
    """The source of each prompt that the brief uses, by its path under briefs/prompts/."""
    tasks: Mapping[str, tuple[Task, ...]]
    """By section."""
    size: str | None = None
    probes: tuple[Probe, ...] = ()
    """The judges' calibration pairs."""
    edition: int = NEWEST.number
    """Of the bundled prompts, tools, generators and graders."""
    own_formats: Mapping[str, ApplyReply] = field(default_factory=dict, compare=False)
    """The code of the lab's own reply formats. A stored study has none."""
