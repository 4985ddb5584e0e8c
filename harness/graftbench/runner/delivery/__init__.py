"""How a request gets its reply. A delivery is one file here and one line in the table."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from graftbench.records.store import Run
from graftbench.runner.delivery.batch import BatchDelivery, check_batchable
from graftbench.runner.delivery.direct import DirectDelivery
from graftbench.runner.delivery.protocol import Delivery, PendingCall
from graftbench.runner.preflight import Proposal

__all__ = ["COLLECTING", "DELIVERIES", "Delivery", "DeliveryKind", "PendingCall"]


class DeliveryKind(NamedTuple):
    for_runs: Callable[[Sequence[Run], int], Sequence[Delivery]]
    """One for each of the runs that go on together, given the most live calls that may be in flight."""
    in_waves: bool = False
    """Whether all of a command's runs go on together. If not, each ends before the next begins."""
    check: Callable[[Proposal], None] = lambda proposal: None
    """Refuses a run that cannot be delivered in this way."""


DELIVERIES: Mapping[str, DeliveryKind] = {
    "direct": DeliveryKind(DirectDelivery.for_runs),
    "batch": DeliveryKind(BatchDelivery.for_runs, in_waves=True, check=check_batchable),
}
"""`--reuse` is not among them: it stands in front of whichever is chosen."""

COLLECTING = DeliveryKind(partial(BatchDelivery.for_runs, submits=False), in_waves=True)
"""Stands in for "direct" where a run has batches out: it collects them, and then calls live."""
