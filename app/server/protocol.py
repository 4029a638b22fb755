"""uvicorn's HTTP protocol, with a reply's head and body sent together.

uvicorn writes each on its own. For one house, the second system call and packet cost more than
checking and pricing it.
"""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class HeadHoldingTransport:
    """Holds the head of a 200 reply back until the next write. The order of bytes never changes."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._head = b""
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        if self._head:
            head, self._head = self._head, b""
            self._transport.writelines((head, data))
        elif data[:13] == b"HTTP/1.1 200 ":
            self._head = data
        else:
            self._transport.write(data)

    def flush(self) -> None:
        if self._head:
            self.write(b"")

    def close(self) -> None:
        self.flush()
        self._transport.close()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)


class OneWriteProtocol(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._holding = HeadHoldingTransport(transport)
        super().connection_made(cast(asyncio.Transport, self._holding))

    def on_response_complete(self) -> None:
        self._holding.flush()  # The reply to a HEAD request has no body to wait for.
        super().on_response_complete()

    def send_400_response(self, msg: str) -> None:
        """The usual cause is a column's name typed into a URL, which curl sends as it is."""
        remedy = "Percent-encode spaces and non-ASCII text in the URL, as `curl --url-query` does."
        super().send_400_response(f"{msg} {remedy}")
