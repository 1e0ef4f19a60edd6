"""The two steps of every import, for pages and commands alike: read it, then store it whole or not at all."""

from collections.abc import Callable

from engine.errors import InputError
from engine.progress import Progress
from hasr.accounts.models import User
from hasr.corpus.models import Collection
from hasr.corpus.staging import Staging
from hasr.trials.deleting import discard_staged
from hasr.trials.importing.corpora import plan_collection
from hasr.trials.importing.draft import Draft, Plan
from hasr.trials.importing.reissues import plan_key
from hasr.trials.importing.scores import plan_scores
from hasr.trials.importing.sets import plan_set
from hasr.trials.models import Exposure, TrialSet
from hasr.trials.staged import reveal

PLANNERS = {"set": plan_set, "collection": plan_collection, "key": plan_key, "scores": plan_scores}


def read(kind: str, draft: Draft) -> Plan | None:
    """Read and check everything, noting what is found in the draft. Nothing is stored."""
    with draft.problems.gathering():
        return PLANNERS[kind](draft)
    return None


def store(
    draft: Draft,
    plan: Plan | None,
    user: User | None,
    staging: Staging,
    progress: Progress,
    when_revealed: Callable[[TrialSet | Collection], object] = lambda result: None,
) -> TrialSet | Collection:
    if plan is None or draft.obstacles():
        raise InputError(draft.obstacles())
    try:
        result = plan.write(staging, progress)
        with staging.transaction():
            reveal(staging)
            plan.conclude(user)
            if user and draft.shows_key and isinstance(result, TrialSet):
                Exposure.note(result, user.pk, "uploaded its key")
            when_revealed(result)
    except BaseException:
        discard_staged(staging.token)
        raise
    return result
