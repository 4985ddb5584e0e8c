"""What a timestamp authority signs of a lock, and the seed that is drawn from its signature."""

import base64
import hashlib
import json
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from graftbench.core.errors import InputError
from graftbench.study.briefs.fingerprint import section_of
from graftbench.study.briefs.lockfile import Lock, Witness

if TYPE_CHECKING:
    from cryptography.x509 import Certificate

CLOCK_SKEW = timedelta(minutes=5)
"""How far an author's clock may be behind the authority's."""


def statement(lock: Lock, drawn: Sequence[str]) -> bytes:
    """What is signed: the whole lock, less the token itself and the tasks that will be drawn from it."""
    signed = {key: value for key, value in lock.declared().items() if key != "witness"}
    signed["hashes"] = {key: value for key, value in lock.hashes.items() if section_of(key) not in drawn}
    return json.dumps(signed | {"drawn": list(drawn)}, sort_keys=True, separators=(",", ":")).encode()


def get_witness(url: str, lock: Lock, drawn: Sequence[str]) -> Witness:
    from graftbench.study.briefs.timestamps import host_of, request_timestamp

    authority = host_of(url)
    timestamp = request_timestamp(url, statement(lock, drawn))
    if timestamp.time > datetime.now(UTC) + CLOCK_SKEW:
        raise InputError(
            f"--witness: by {authority} it is already {timestamp.time:%Y-%m-%d %H:%M} UTC, so runs would "
            "seem to precede their registration; set this machine's clock, and register again."
        )
    return Witness(
        authority=authority,
        time=timestamp.time,
        drawn=tuple(drawn),
        seed=_seed(timestamp.signature) if drawn else None,
        token=base64.b64encode(timestamp.der).decode(),
    )


def witness_fault(lock: Lock, trusted: "list[Certificate] | None" = None) -> str | None:
    """Why the lock's token does not vouch for it, as a clause. Only with `trusted` is the signer checked."""
    if (witness := lock.witness) is None:
        return None
    from graftbench.study.briefs.timestamps import BadTimestamp, Timestamp

    message = statement(lock, witness.drawn)
    try:
        timestamp = Timestamp.parse(base64.b64decode(witness.token))
        if not timestamp.is_of(message):
            return "the witness's token is for another lock"
        if trusted:
            timestamp.check_signature(message, trusted)
    except ValueError:
        return "the witness's token is not base64"
    except BadTimestamp as error:
        return f"the witness's token does not hold, since {error}"
    if timestamp.time != witness.time:
        return "the witnessed time is not the one in the token"
    if witness.seed != (_seed(timestamp.signature) if witness.drawn else None):
        return "the seed is not the one that the witness's token gives"
    return None


def _seed(signature: bytes) -> int:
    """52 bits, which any reader of JSON keeps exact."""
    return int(hashlib.sha256(signature).hexdigest()[:13], 16)
