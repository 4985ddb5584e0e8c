"""How a request gets its reply. A delivery is one file here and one line in the table."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from graftbench.records.store import Run
from graftbench.runner.delivery.direct import DirectDelivery
from graftbench.runner.delivery.protocol import Delivery, PendingCall

__all__ = ["DELIVERIES", "Delivery", "DeliveryKind", "PendingCall"]


class DeliveryKind(NamedTuple):
    for_runs: Callable[[Sequence[Run], int], Sequence[Delivery]]
    """One for each of the runs that go on together, given the most live calls that may be in flight."""
    in_waves: bool = False
    """Whether all of a command's runs go on together. If not, each ends before the next begins."""


DELIVERIES: Mapping[str, DeliveryKind] = {
    "direct": DeliveryKind(DirectDelivery.for_runs),
}
"""`--reuse` is not among them: it stands in front of whichever is chosen."""
