"""How a request gets its reply. A delivery is one file here and one line in the table."""

from collections.abc import Callable, Mapping

from graftbench.records.store import Run
from graftbench.runner.delivery.direct import DirectDelivery
from graftbench.runner.delivery.protocol import Delivery, PendingCall

__all__ = ["DELIVERIES", "Delivery", "PendingCall"]

DELIVERIES: Mapping[str, Callable[[Run, int], Delivery]] = {
    "direct": DirectDelivery,
}
"""Each is made from the run and the most live calls that may be in flight."""
