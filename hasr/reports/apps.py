from functools import partial
from typing import Any

from django.apps import AppConfig
from django.db import transaction
from django.db.models.signals import post_delete


class ReportsConfig(AppConfig):
    name = "hasr.reports"

    def ready(self) -> None:
        from hasr.reports.results.storage import forget  # it needs the models, which are ready only now

        def forget_set_of(instance: Any, **_: Any) -> None:
            """Erased answers must not linger in the cache, where a report can put them until the commit."""
            forget(instance.trial_set_id)
            transaction.on_commit(partial(forget, instance.trial_set_id))

        post_delete.connect(forget_set_of, sender="trials.Judge", weak=False)
