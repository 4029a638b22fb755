"""Real servers for tests, each on a free port of this machine.

with running_server(tmp_path / "store", demo=True) as server:
    server.client.post("/predict", json=house)
"""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import httpx

T = TypeVar("T")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(check: Callable[[], T], seconds: float = 60) -> T:
    """The first true result of `check`, which may fail to connect until then."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if result := check():
                return result
        time.sleep(0.02)
    raise TimeoutError(f"Still not true after {seconds} s.")


@dataclass(frozen=True)
class Server:
    url: str
    client: httpx.Client  # Knows the URL, and sends no key.
    process: subprocess.Popen[bytes]  # Leads a process group of its own.
    log: Path  # All that the server has printed.

    def is_ready(self) -> bool:
        assert self.process.poll() is None, self.log.read_text()
        return self.client.get("/ready").is_success

    def kill(self) -> None:
        """`kill -9` the server with its workers and trainers."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


@contextmanager
def running_server(
    store: Path | str,
    *,
    workers: int = 1,
    command: Sequence[str] = (),
    env: Mapping[str, str] | None = None,
    **settings: object,
) -> Iterator[Server]:
    """Serve `store` with the given `Settings` fields, under plain uvicorn or another `command`."""
    port = free_port()
    settings |= {"store": store, "port": port, "workers": workers}
    uvicorn = [sys.executable, "-m", "uvicorn", "app.main:app", "--no-access-log"]
    url = f"http://127.0.0.1:{port}"
    with (
        tempfile.TemporaryDirectory() as scratch,
        httpx.Client(base_url=url, timeout=120, trust_env=False) as client,
    ):
        log = Path(scratch, "server.log")
        with log.open("wb") as output:
            process = subprocess.Popen(
                command or [*uvicorn, f"--port={port}", f"--workers={workers}"],
                env={k: v for k, v in os.environ.items() if not k.startswith("HOUSEFIT_")}
                | {f"HOUSEFIT_{name.upper()}": str(value) for name, value in settings.items()}
                | dict(env or {}),
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        server = Server(url, client, process, log)
        try:
            eventually(server.is_ready)
            yield server
        finally:
            client.close()
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            server.kill()
