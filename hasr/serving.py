"""Running the web server and workers as child processes, and starting again any that die."""

import ctypes
import os
import resource
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from django.core.management import call_command
from django.db import connections

from engine.errors import InputError
from hasr.jobs.broker import create_queues
from hasr.machines.shelf import mark_outdated_models

Command = list[str]

WEB_PROCESSES = min(os.cpu_count() or 1, 4)
WEB_THREADS = 4
# The usual 1,024 is too few for the connections of 500 listeners.
OPEN_FILES = 10240
SECONDS_TO_START = 120
PR_SET_PDEATHSIG = 1


def migrate() -> None:
    call_command("migrate", verbosity=0, skip_checks=True)
    mark_outdated_models()


def web_command(host: str, port: int) -> Command:
    return [
        *(sys.executable, "-m", "granian", "--interface=wsgi", "hasr.wsgi:application"),
        *(f"--host={host}", f"--port={port}", "--log-level=error", "--respawn-failed-workers"),
        *(f"--workers={WEB_PROCESSES}", f"--blocking-threads={WEB_THREADS}", "--workers-kill-timeout=3"),
        # This counts idle keep-alive connections too, of which each listener holds several.
        *("--backpressure=8192", "--backlog=8192"),
    ]


def worker_commands() -> list[Command]:
    """One process takes only short jobs, so that these never wait behind a training."""
    return [[sys.executable, "-m", "hasr", "worker", "--lane", lane] for lane in ("long", "short")]


def serve(host: str, port: int, when_ready: Callable[[], None], *, with_worker: bool = True) -> None:
    """Serve until interrupted. `when_ready` is called once the port accepts connections."""
    check_port_is_free(host, port)
    create_queues()
    _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(OPEN_FILES, hard_limit), hard_limit))

    def wait_for_port() -> None:
        deadline = time.monotonic() + SECONDS_TO_START
        while not accepts_connections(host, port):
            if time.monotonic() > deadline:
                raise InputError("The web server did not start; the messages above say why.")
            time.sleep(0.05)
        when_ready()

    supervise([web_command(host, port), *(worker_commands() if with_worker else [])], wait_for_port)


def check_port_is_free(host: str, port: int) -> None:
    # Granian would share a taken port without complaint, and take half of the other server's visitors.
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {os.strerror(error.errno or 0)}. Try --port."
        ) from error


def supervise(commands: Sequence[Command], when_started: Callable[[], None] = lambda: None) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    children = [_start(command) for command in commands]
    try:
        when_started()
        connections.close_all()
        while True:
            time.sleep(1)
            for index, child in enumerate(children):
                if child.poll() is not None:
                    print(f"hasr: process {child.pid} ended; starting it again", file=sys.stderr)
                    _kill_group(child)
                    children[index] = _start(commands[index])
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        # Answers are committed before they are acknowledged and jobs resume, so nothing needs a slow stop.
        for child in children:
            _kill_group(child)


def _start(command: Command) -> subprocess.Popen[bytes]:
    on_start = _end_with_parent if sys.platform == "linux" else None
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0, preexec_fn=on_start)


def _end_with_parent() -> None:
    """Otherwise a killed supervisor would leave children behind that hold the port."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def _kill_group(child: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()


def accepts_connections(host: str, port: int) -> bool:
    with suppress(OSError), socket.create_connection((host, port), timeout=1):
        return True
    return False
