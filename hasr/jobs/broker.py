"""The Celery app. Its one task carries a job's id, and a lost or doubled message does no harm."""

import logging
import sqlite3
from contextlib import closing

from celery import Celery
from django.conf import settings
from kombu.transport import sqlalchemy as sql_transport

logger = logging.getLogger(__name__)

TASK = "hasr.run_job"
LANES = ("short", "long")

app = Celery("hasr", broker=settings.REDIS_URL or f"sqla+sqlite:///{settings.BROKER_FILE}", fixups=[])
app.conf.update(
    task_ignore_result=True,
    task_publish_retry=False,
    # With late acknowledgement a busy worker reserves no second job that an idle one could take.
    task_acks_late=True,
    worker_prefetch_multiplier=1,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_connection_timeout=1,
)
# As a transport option this would be passed on to SQLAlchemy, which refuses it.
sql_transport.Transport.polling_interval = 0.2


def create_queues() -> None:
    """On SQLite the first use makes the tables, and workers that start together would race to."""
    if not settings.REDIS_URL:
        with app.connection_for_write() as connection:
            for lane in LANES:
                connection.default_channel.queue_declare(lane)


def announce(job_id: int, lane: str) -> None:
    try:
        with app.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
            app.send_task(TASK, args=[job_id], queue=lane, connection=connection)
    except Exception as error:
        # The row is queued all the same, and an idle worker will announce it again.
        logger.warning("Could not announce job %s: %s", job_id, error)


def prune_consumed_messages() -> None:
    """The SQLite transport only marks messages as consumed."""
    if not settings.REDIS_URL:
        with closing(sqlite3.connect(settings.BROKER_FILE, timeout=5)) as database, database:
            database.execute("DELETE FROM kombu_message WHERE NOT visible")
