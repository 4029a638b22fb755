"""A request's body, raw or multipart, plain or gzipped: in memory if small, else on disk."""

import gzip
import io
import mmap
import re
import tempfile
import zlib
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from python_multipart.multipart import parse_options_header
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope

from app.operations.scratch import own_folder
from core.errors import InputError, StoreError, TooLargeError
from core.limits import MAX_BYTES
from core.options import FileOptions
from core.tables.media import JSON

if TYPE_CHECKING:
    from core.tables.table import Table

MAX_IN_MEMORY = 16 * 1024**2  # Bytes of one body.
CHUNK = 1024**2
GZIP = b"\x1f\x8b"
CURL_DEFAULT = "application/x-www-form-urlencoded"
SAYS_NOTHING = {"", CURL_DEFAULT, "application/octet-stream", "application/gzip", "text/plain"}
JSON_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\{|\[\s*[{\[\]"\d])')

Read = Callable[[], Awaitable[bytes]]  # The next chunk of a body, and b"" at its end.


class Upload(NamedTuple):
    source: bytes | Path
    media_type: str | None = None  # None where the client's type says nothing of the format.
    charset: str | None = None
    fields: Sequence[tuple[str, str]] | None = None  # The rest of the form, if it came in one.

    def table(self, options: FileOptions) -> "Table":
        from core.tables.reading import read_table  # pyarrow is loaded only once a file comes.

        encoding = options.encoding or self.charset
        return read_table(self.source, options.model_copy(update={"encoding": encoding}))

    def content(self) -> bytes | mmap.mmap:
        """A file is mapped, so that it is never copied whole."""
        if isinstance(self.source, bytes):
            return self.source
        with self.source.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def is_json(self) -> bool:
        if self.media_type is None:
            return JSON_START.match(self.content(), 0, CHUNK) is not None
        return self.media_type == JSON

    def discard(self) -> None:
        if not isinstance(self.source, bytes):
            self.source.unlink(missing_ok=True)


class Body:
    """The chunks of a request's body as they arrive, up to the size limit."""

    def __init__(self, receive: Receive) -> None:
        self.receive, self.size, self.has_more = receive, 0, True

    async def read(self) -> bytes:
        chunk = b""
        while self.has_more and not chunk:
            message = await self.receive()
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            chunk, self.has_more = message.get("body", b""), message.get("more_body", False)
        self.size += len(chunk)
        _check_size(self.size)
        return chunk


async def receive_upload(scope: Scope, receive: Receive) -> Upload:
    """Take in the body. The caller must `discard` it."""
    headers = dict(scope["headers"])
    _check_size(int(headers.get(b"content-length", 0)))
    if headers.get(b"content-encoding", b"gzip").lower() not in (b"gzip", b"x-gzip", b"identity"):
        raise InputError("That Content-Encoding is not supported. Use gzip, or none.")
    declared, charset = _content_type(headers.get(b"content-type", b""))
    body = Body(receive)
    if declared == "multipart/form-data":
        upload = await _attached_file(scope, _form_chunks(body))
    else:
        first = await body.read()
        source = await _spool(body.read, first) if body.has_more else first
        upload = Upload(source, None if declared in SAYS_NOTHING else declared, charset)
    if upload.content()[:2] == GZIP:
        upload = await _inflated(upload)
    if not upload.source:
        raise InputError("The body is empty. Send JSON, or a file as in `--data-binary @file.csv`.")
    if declared == CURL_DEFAULT and _is_one_line(upload):
        raise InputError(
            "The body is one line of text that is not JSON. `curl -d @file` drops line ends: use "
            "`--data-binary @file`. For JSON, send `Content-Type: application/json`."
        )
    return upload


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise TooLargeError(
            f"The body is over {MAX_BYTES // 1024**2:,} MB, as sent or once decompressed. Send it "
            "in parts, or give a folder of files to `housefit train` or `housefit predict`."
        )


@lru_cache(maxsize=64)
def _content_type(header: bytes | str) -> tuple[str, str | None]:
    """The media type and charset in a Content-Type."""
    media_type, parameters = parse_options_header(header)
    declared = media_type.decode("latin-1").lower()
    charset = parameters.get(b"charset", b"").decode("latin-1") or None
    return JSON if declared.endswith("+json") else declared, charset


def _is_one_line(upload: Upload) -> bool:
    if upload.is_json() or isinstance(upload.source, Path):
        return False
    return re.search(rb"[\r\n\0]", upload.source) is None


@contextmanager
def _temporary_path() -> Iterator[Path]:
    """A new private file, which is kept only if the block succeeds."""
    try:
        with tempfile.NamedTemporaryFile(dir=own_folder(), delete=False) as file:
            path = Path(file.name)
        try:
            yield path
        except BaseException:
            path.unlink()
            raise
    except OSError as error:
        raise _no_room(error) from error


def _no_room(error: OSError) -> StoreError:
    return StoreError(
        f"The upload could not be written to the temporary folder: {error.strerror}. "
        "Free some space there, or set TMPDIR to another folder."
    )


async def _spool(read: Read, first: bytes = b"") -> bytes | Path:
    chunks, size = [first], len(first)
    while size <= MAX_IN_MEMORY:
        if not (chunk := await read()):
            return b"".join(chunks)
        chunks.append(chunk)
        size += len(chunk)
    with _temporary_path() as path, path.open("wb") as file:
        while chunks:
            await run_in_threadpool(file.writelines, chunks)
            chunks, written = [], size
            while size < written + 4 * CHUNK and (chunk := await read()):
                chunks.append(chunk)
                size += len(chunk)
            _check_size(size)
    return path


async def _inflated(upload: Upload) -> Upload:
    packed = io.BytesIO(upload.source) if isinstance(upload.source, bytes) else upload.source

    def inflate(file: gzip.GzipFile) -> bytes:
        try:
            return file.read(CHUNK)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError("The gzip data is damaged or cut short. Send it again.") from None

    try:
        with gzip.open(packed) as file:
            return upload._replace(source=await _spool(partial(run_in_threadpool, inflate, file)))
    finally:
        upload.discard()


async def _form_chunks(body: Body) -> AsyncGenerator[bytes, None]:
    if (chunk := await body.read()).startswith(GZIP):  # The whole form, not only its file.
        form = await _inflated(Upload(await _spool(body.read, chunk)))
        content = form.content()
        form.discard()  # A mapped file outlives its name.
        for start in range(0, len(content), CHUNK):
            yield content[start : start + CHUNK]
        return
    while chunk:
        yield chunk
        chunk = await body.read()


async def _attached_file(scope: Scope, chunks: AsyncGenerator[bytes, None]) -> Upload:
    remedy = "Send one file in the field `file`, as in `curl -F file=@sales.csv`."
    try:
        form = await MultiPartParser(Headers(scope=scope), chunks, max_files=1).parse()
    except MultiPartException as error:
        raise InputError(f"The form cannot be read. {error.message} {remedy}") from None
    except OSError as error:
        raise _no_room(error) from error
    try:
        file = next((part for _, part in form.multi_items() if isinstance(part, UploadFile)), None)
        if file is None:
            raise InputError(f"The form has no file. {remedy}")
        declared, charset = _content_type(file.content_type or "")
        return Upload(
            await _spool(partial(file.read, CHUNK)),
            None if declared in SAYS_NOTHING else declared,
            charset,
            # A browser sends every field of its form, filled in or not.
            [(name, part) for name, part in form.multi_items() if part and isinstance(part, str)],
        )
    finally:
        await form.close()
