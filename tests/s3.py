"""A real S3 server for tests: SeaweedFS, on this machine only."""

import json
import subprocess
from pathlib import Path

import httpx

from tests.servers import eventually, free_port

BUCKET = "models"
KEY = "not-a-secret"


class S3Server:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        parts = ("master", "volume", "filer", "s3")
        flags = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
        self._ports = dict(zip(flags, {free_port() for _ in range(20)}, strict=False))
        self.url = f"http://127.0.0.1:{self._ports['s3.port']}"
        self.environment = {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ALLOW_HTTP": "true",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": KEY,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def start(self) -> None:
        credentials = [{"accessKey": KEY, "secretKey": KEY}]
        identities = [
            {"name": "housefit", "credentials": credentials, "actions": ["Admin"]},
            {"name": "anonymous", "actions": ["Admin"]},  # To make the bucket unsigned, below.
        ]
        (self._folder / "s3.json").write_text(json.dumps({"identities": identities}))
        flags = self._ports | {
            "dir": self._folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 64,
            "master.peers": "none",
            "volume.max": 30,
            "volume.minFreeSpace": 0,
            "filer.localSocket": "filer.sock",
            "s3": "true",
            "s3.config": "s3.json",
            "s3.localSocket": "s3.sock",
            "s3.port.iceberg": 0,
        }
        with (self._folder / "weed.log").open("ab") as log:
            self._process = subprocess.Popen(
                ["weed", "server", *(f"-{flag}={value}" for flag, value in flags.items())],
                cwd=self._folder,
                stdout=log,
                stderr=log,
            )

    def wait_until_writable(self) -> None:
        """That takes 15 s: SeaweedFS makes a first write, and then holds the rest to warm up."""
        with httpx.Client(base_url=self.url, trust_env=False, timeout=30) as client:

            def put(path: str, content: bytes = b"") -> bool:
                assert self._process.poll() is None, (self._folder / "weed.log").read_text()
                return client.put(path, content=content).status_code in (200, 409)

            eventually(lambda: put(f"/{BUCKET}"))
            for _ in range(2):
                eventually(lambda: put(f"/{BUCKET}/probe", b"up"))

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        for port in self._ports.values():  # It has no flag for where these go.
            for leftover in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                leftover.unlink()
