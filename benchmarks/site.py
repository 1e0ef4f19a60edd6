"""A real HASR on loopback, with its own data folder, for benchmarks and browser tests."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Self

PROJECT = Path(__file__).resolve().parents[1]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Site:
    """`with Site(folder) as site:` runs `hasr serve`; `site.python(...)` fills or reads its database."""

    def __init__(
        self, folder: Path, environment: Mapping[str, str] | None = None, with_admin: bool = True
    ) -> None:
        self.folder = folder
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        inherited = {
            k: v for k, v in os.environ.items() if k not in ("DATABASE_URL", "REDIS_URL", "HASR_URL")
        }
        self.environment = {
            **inherited,
            "HASR_DATA": str(folder),
            "PYTHONPATH": str(PROJECT),
            **(environment or {}),
        }
        if with_admin:
            self.password = self.hasr("account", "admin").split()[-1]

    def hasr(self, *arguments: object) -> str:
        return self._run("-m", "hasr", *arguments)

    def python(self, code: str) -> str:
        return self._run("-c", f"from hasr.cli import set_up_django; set_up_django()\n{code}")

    def spawn(self, *arguments: object) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-m", "hasr", *map(str, arguments)]
        return subprocess.Popen(command, env=self.environment, stdout=subprocess.DEVNULL)

    def start(self, *options: str) -> None:
        self.process = self.spawn("serve", "--port", self.port, *options)
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
                connection.request("GET", "/static/icon.svg")
                connection.getresponse()
                return
            time.sleep(0.1)
        self.stop()
        raise RuntimeError("the server did not start")

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def _run(self, *arguments: object) -> str:
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(
            command, env=self.environment, check=True, stdout=subprocess.PIPE, text=True
        ).stdout
