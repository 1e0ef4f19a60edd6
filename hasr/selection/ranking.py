"""Starting a selection, and the job that ranks a collection's pairs and takes the first candidates."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
from django.conf import settings
from django.db import transaction

from engine.errors import InputError
from engine.evaluation.selection.choosing import choose, choose_small
from engine.evaluation.selection.plan import Plan
from engine.evaluation.selection.pool import Indices, Pool
from engine.evaluation.selection.ranking import Ranking, rank_pairs
from engine.progress import Progress, stage
from engine.systems.model import Model
from hasr.accounts.models import User
from hasr.corpus.models import Collection, Recording
from hasr.jobs.attempt import Attempt
from hasr.jobs.queue import enqueue
from hasr.machines.models import TrainedModel
from hasr.machines.shelf import open_model
from hasr.selection.finishing import write_set
from hasr.selection.models import Candidate, Selection, Shortlist
from hasr.selection.pools import candidate_at, pool_of

# Not the default for runs, which would then be judged on its own worst errors.
CHOOSING_SYSTEM = "uws-smm"
MAX_RECORDINGS = 5000  # the full matrix has 25 million scores
MAX_TRIALS = 1_000_000
MAX_SCREENED = 2000


@transaction.atomic
def start_selection(
    name: str,
    collection: Collection,
    plan: Plan,
    model: TrainedModel | None,
    *,
    min_seconds: float = 0,
    with_excerpts: bool = False,
    owner: User | None = None,
) -> Selection:
    selection = Selection.objects.create(
        name=name,
        collection=collection,
        settings_chosen=asdict(plan),
        model=model if plan.needs_scores else None,
        min_seconds=min_seconds,
        with_excerpts=with_excerpts,
    )
    title = f"Choose trials for {name}"
    selection.job = enqueue(rank, {"selection_id": selection.pk}, title=title, lane="long", owner=owner)
    selection.save()
    return selection


def rank(attempt: Attempt, selection_id: int) -> str:
    selection = Selection.objects.filter(pk=selection_id).first()
    if not selection:
        raise InputError("The selection was deleted.")
    if selection.findings:
        return selection.get_absolute_url()
    plan, model = selection.plan, open_model(selection.model) if selection.model else None
    recordings, left_out = _usable_recordings(selection, model)
    pool = pool_of(recordings)

    def score_matrix(rows: Indices, columns: Indices, progress: Progress) -> np.ndarray:
        assert model
        enrol, test = ([recordings[index].for_engine() for index in side] for side in (rows, columns))
        return model.score_matrix(enrol, test, cache=settings.CACHE_DIR, progress=progress)

    ranking = rank_pairs(pool, plan, score_matrix, stage(attempt.progress, 0, 0.9))
    attempt.progress(0.95, "Choosing trials")
    shortlist, ids = ranking.shortlist, np.array([recording.pk for recording in recordings])
    chosen = choose(pool, plan, shortlist)
    if len(chosen) > MAX_TRIALS:
        raise InputError(f"That would be {len(chosen):,} trials, and the limit is {MAX_TRIALS:,}.")
    small = set(choose_small(pool, plan, shortlist, chosen, []) if plan.small else [])
    selection.findings = _findings(pool, ranking, left_out)
    if len(chosen) > MAX_SCREENED:
        pairs = [(recordings[shortlist.enrol[place]], recordings[shortlist.test[place]]) for place in chosen]
        return write_set(attempt, selection, pairs, [place in small for place in chosen], kept=0)
    selection.packed_shortlist = Shortlist(ids, pool, shortlist).pack()
    with attempt.exclusively():
        selection.save(update_fields=["findings", "packed_shortlist"])
        Candidate.objects.bulk_create(candidate_at(selection, place, place in small) for place in chosen)
    return selection.get_absolute_url()


def _usable_recordings(selection: Selection, model: Model | None) -> tuple[list[Recording], list[str]]:
    """The recordings to choose from, and a phrase for each reason that others were left out."""
    plan = selection.plan
    found = selection.collection.recordings.exclude(audio=None).order_by("pk")
    if plan.enrol_source and plan.test_source:
        found = found.filter(source__in=[plan.enrol_source, plan.test_source])
    recordings, left_out = list(found), []
    excerpts = set() if selection.with_excerpts else _excerpts(recordings)
    for reason, unfit in {
        "without a speaker": lambda each: not each.speaker,
        "that are excerpts of longer ones": lambda each: each.pk in excerpts,
        f"shorter than {selection.min_seconds:g} s": lambda each: each.seconds < selection.min_seconds,
        "that the model was trained on": lambda each: model and model.trained_on(each.for_engine()),
    }.items():
        fit = [each for each in recordings if not unfit(each)]
        if len(fit) < len(recordings):
            left_out.append(f"{len(recordings) - len(fit):,} {reason}")
        recordings = fit
    if len(recordings) < 2:
        raise InputError(
            f"Too few recordings are left to make trials. Left out: {'; '.join(left_out) or 'none'}."
        )
    if len(recordings) > MAX_RECORDINGS:
        left_out.append(
            f"{len(recordings) - MAX_RECORDINGS:,} at random, past the limit of {MAX_RECORDINGS:,}"
        )
        recordings = _sample(recordings, plan.seed)
    return recordings, left_out


def _excerpts(recordings: Sequence[Recording]) -> set[int]:
    """Ids of recordings that lie within another. Being short, they would pass for the hardest trials."""
    reached: dict[tuple[str | None, int], float] = defaultdict(float)
    inside = set()
    for each in sorted(recordings, key=lambda each: (each.start or 0, -(each.end or np.inf))):
        track, end = (each.audio_id, each.channel or 0), each.end or np.inf
        if end <= reached[track]:
            inside.add(each.pk)
        reached[track] = max(reached[track], end)
    return inside


def _sample(recordings: list[Recording], seed: int) -> list[Recording]:
    """A few recordings from each of many speakers; a plain sample would leave few same-speaker pairs."""
    random = np.random.default_rng(seed)
    by_speaker = defaultdict(list)
    for index in random.permutation(len(recordings)):
        by_speaker[recordings[index].speaker].append(index)
    groups = list(by_speaker.values())
    rounds = [
        (turn // 8, place, index) for place, group in enumerate(groups) for turn, index in enumerate(group)
    ]
    return [recordings[index] for index in sorted(index for *_, index in sorted(rounds)[:MAX_RECORDINGS])]


def _findings(pool: Pool, ranking: Ranking, left_out: list[str]) -> list[tuple[str, str]]:
    _, same, different = ranking.funnel.steps[-1]
    findings = {
        "Recordings": f"{len(pool.speaker):,} of {len(np.unique(pool.speaker)):,} speakers",
        "Left out": "; ".join(left_out),
        "Possible trials": f"{same:,} same-speaker and {different:,} different-speaker",
    }
    if ranking.confusable_by_rule or ranking.confusable_by_rank:
        findings["Confusable speaker pairs"] = (
            f"{ranking.confusable_by_rule:,} by NIST's rule of six scores in the top 1%, "
            f"and {ranking.confusable_by_rank:,} more by the rank of their mean score"
        )
    return [(heading, text) for heading, text in findings.items() if text]
