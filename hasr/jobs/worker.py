"""One Celery worker process, with a thread that keeps its heartbeat and recovers others' jobs."""

import itertools
import logging
import os
import socket
import threading
import time
import warnings
from collections.abc import Sequence

from celery.exceptions import SecurityWarning
from django.db import close_old_connections
from django.urls import get_resolver
from django.utils import timezone

from hasr.jobs import broker
from hasr.jobs.attempt import Attempt
from hasr.jobs.models import Worker
from hasr.jobs.recovery import announce_overlooked_job, recover_abandoned_jobs

logger = logging.getLogger(__name__)

SECONDS_PER_BEAT = 1
BEATS_PER_SIGN_OF_LIFE = 5
BEATS_PER_PRUNING = 600
# Listeners come first when the web server shares the machine.
NICENESS = 10


class WorkerProcess:
    def __init__(self, lanes: Sequence[str]) -> None:
        self.lanes = lanes
        self.attempt: Attempt | None = None

    def serve(self) -> None:
        os.nice(NICENESS)
        # A handler's first reverse() would import every view, perhaps while it holds the write lock.
        get_resolver().check()
        # An earlier process may have had this pid, as after a container's restart.
        Worker.objects.filter(host=socket.gethostname(), pid=os.getpid()).delete()
        self._sign_of_life()

        def run_job(job_id: int) -> None:
            self._run(job_id)

        broker.app.task(name=broker.TASK, shared=False, lazy=False)(run_job)
        threading.Thread(target=self._keep_watch, daemon=True).start()
        # Containers run as root, and the worker has no more rights than the server that started it.
        warnings.simplefilter("ignore", SecurityWarning)
        options = ["--pool=solo", "--without-gossip", "--without-mingle", "--without-heartbeat"]
        broker.app.worker_main(["--quiet", "worker", f"--queues={','.join(self.lanes)}", *options])

    def _run(self, job_id: int) -> None:
        close_old_connections()
        self.attempt = Attempt.claim(job_id, self._sign_of_life())
        try:
            if self.attempt:
                self.attempt.run()
        finally:
            self.attempt = None

    def _sign_of_life(self) -> Worker:
        state = {"seen": timezone.now(), "lanes": ", ".join(self.lanes)}
        return Worker.objects.update_or_create(host=socket.gethostname(), pid=os.getpid(), defaults=state)[0]

    def _keep_watch(self) -> None:
        for beat in itertools.count(1):
            time.sleep(SECONDS_PER_BEAT)
            try:
                close_old_connections()
                if attempt := self.attempt:
                    attempt.beat()
                else:
                    announce_overlooked_job(self.lanes)
                if beat % BEATS_PER_SIGN_OF_LIFE == 0:
                    self._sign_of_life()
                if beat % BEATS_PER_PRUNING == 0:
                    broker.prune_consumed_messages()
                recover_abandoned_jobs()
            except Exception as error:
                # The watch has to outlive a database restart or a full disk.
                logger.warning("Missed a heartbeat: %s", error)
