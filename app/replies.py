"""Which format a client wants, and sending a reply without copying it whole."""

import asyncio
import re
from collections.abc import Sequence

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from core.tables.media import FILE_TYPES, JSON

ONE_WRITE = 1024**2  # Bytes.
QUALITY = re.compile(r";\s*q=([01](?:\.[0-9]*)?)")

Headers = Sequence[tuple[bytes, bytes]]


def preferred(accept: bytes) -> str | None:
    """The format that an Accept header ranks highest; None if any will do."""
    ranks = {}
    for entry in accept.decode("latin-1").lower().split(","):
        media_type, quality = entry.partition(";")[0].strip(), QUALITY.search(entry)
        if media_type in (JSON, *FILE_TYPES):
            ranks[media_type] = float(quality[1]) if quality else 1.0
    return max((each for each in ranks if ranks[each]), key=ranks.__getitem__, default=None)


async def send_pieces(
    send: Send, pieces: list[bytes], media_type: str, headers: Headers = ()
) -> None:
    """A large body goes out in steps, at the client's pace, so other requests get their turn."""
    size = sum(map(len, pieces))
    headers = [(b"content-type", media_type.encode()), (b"content-length", b"%d" % size), *headers]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    if size <= ONE_WRITE:
        return await send({"type": "http.response.body", "body": b"".join(pieces)})
    for piece in pieces:
        for start in range(0, len(piece), ONE_WRITE):
            body = piece[start : start + ONE_WRITE]
            await send({"type": "http.response.body", "body": body, "more_body": True})
            await asyncio.sleep(0)
    return await send({"type": "http.response.body"})


class PiecesResponse(Response):
    """`send_pieces` for an ordinary route."""

    def __init__(self, pieces: list[bytes], media_type: str, headers: Headers = ()) -> None:
        super().__init__()
        self._pieces, self._media_type, self._more_headers = pieces, media_type, headers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send_pieces(send, self._pieces, self._media_type, self._more_headers)
