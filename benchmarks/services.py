"""Throw-away PostgreSQL and Redis servers on free loopback ports."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import psycopg
import redis

from benchmarks.site import free_port


def postgres_programs() -> Path | None:
    """Debian keeps the server's programs off PATH."""
    candidates = [
        *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True),
        shutil.which("initdb"),
    ]
    return next((Path(initdb).resolve().parent for initdb in candidates if initdb), None)


def missing_services() -> list[str]:
    found = {"postgresql": postgres_programs(), "redis-server": shutil.which("redis-server")}
    return [name for name, path in found.items() if not path]


class Postgres:
    def __enter__(self) -> Self:
        self.port = free_port()
        self._databases = 0
        self._folder = tempfile.mkdtemp(prefix="hasr-postgres-")
        self._options: dict[str, Any] = {"cwd": self._folder, "check": True, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(self._folder, "nobody")
            self._options["user"] = "nobody"
        self._run("initdb", "--username=hasr", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
        self._run("pg_ctl", "start", "--log=log", "-o", f"-p {self.port} -h 127.0.0.1 -k {self._folder}")
        return self

    def __exit__(self, *error: object) -> None:
        self._run("pg_ctl", "stop", "--mode=immediate")
        shutil.rmtree(self._folder)

    def new_database_url(self) -> str:
        self._databases += 1
        server = f"postgres://hasr@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE hasr{self._databases}")
        return f"{server}/hasr{self._databases}"

    def _run(self, program: str, *arguments: str) -> None:
        subprocess.run(
            [f"{postgres_programs()}/{program}", "-D", f"{self._folder}/data", *arguments], **self._options
        )


class Redis:
    """Keeps nothing on disk, so a restart loses every message: the worst case for jobs."""

    def __init__(self) -> None:
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self) -> None:
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        while self.process.poll() is None:
            try:
                redis.Redis.from_url(self.url).ping()
                return
            except redis.ConnectionError:
                time.sleep(0.05)
        raise RuntimeError("Redis did not start")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.kill()


@contextmanager
def postgres_and_redis() -> Iterator[dict[str, str]]:
    """Gives the environment for a `Site` on both."""
    with Postgres() as postgres, Redis() as broker:
        yield {"DATABASE_URL": postgres.new_database_url(), "REDIS_URL": broker.url}
