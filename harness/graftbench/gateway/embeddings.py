"""Texts that a provider embeds only so many at a time: one call for the episode, several on the wire."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from graftbench.core.chat import Request
from graftbench.gateway.attempts import Attempt, Usage
from graftbench.gateway.models import Model

GEMINI_BATCH = 100


def needs_pieces(model: Model, request: Request) -> bool:
    return len(request.texts) > GEMINI_BATCH and any(
        part.startswith("gemini") for part in model.id.split("/")
    )


async def in_pieces(
    request: Request, send: Callable[[Request], Awaitable[Attempt]], answered: list[Attempt]
) -> Attempt:
    """The first piece that fails, or else all of them as one. `answered` keeps pieces between tries."""
    for start in range(len(answered) * GEMINI_BATCH, len(request.texts), GEMINI_BATCH):
        piece = await send(replace(request, texts=request.texts[start : start + GEMINI_BATCH]))
        if piece.fault:
            return piece
        answered.append(piece)
    return _joined(answered)


def _joined(pieces: list[Attempt]) -> Attempt:
    last = pieces[-1]
    rows = [row for piece in pieces for row in sorted(piece.body["data"], key=lambda r: r.get("index") or 0)]
    tokens = [piece.usage.input for piece in pieces if piece.usage.input is not None]
    costs = [piece.cost for piece in pieces if piece.cost is not None]
    priced = len(costs) == len(pieces)
    return replace(
        last,
        wire=last.wire and {"pieces": [piece.wire for piece in pieces]},
        body={"model": last.body.get("model"), "data": [row | {"index": at} for at, row in enumerate(rows)]},
        native=last.native and [piece.native for piece in pieces],
        usage=Usage(sum(tokens)) if len(tokens) == len(pieces) else Usage(),
        cost=sum(costs) if priced else None,
        cost_source=last.cost_source if priced else None,
        seconds=round(sum(piece.seconds for piece in pieces), 4),
    )
