"""What is said before the first call."""

from graftbench.runner import Proposal
from graftbench.study.briefs.shortfall import DEFAULT_SIZE, size_advice
from graftbench.study.cells import plan_cells


def size_warnings(proposal: Proposal) -> list[str]:
    """The lock already has them for a whole study, and working them out takes a second."""
    manifest, study, scope = proposal.manifest, proposal.loaded.study, proposal.manifest.options
    known, size = manifest.lock.shortfalls if manifest.lock else {}, study.size or DEFAULT_SIZE
    pools = any("model" in leaf.pool for gate in study.brief.gates.values() for leaf in gate.leaves())
    if size in known and not (manifest.differences or scope.arms or scope.limit or pools):
        return [shortfall.sentence(size_advice(known)) for shortfall in [known[size]] if shortfall]

    from graftbench.analysis import shortfalls

    names = [model.name for model in manifest.models]
    return shortfalls.size_warnings(proposal.loaded, plan_cells(study, names, scope.arms, scope.limit))
