"""What is said about a run: its system description, and the warnings that go with its results."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from engine.systems.description import describe_threshold
from engine.systems.model import Model
from engine.systems.verdicts import counted_note
from hasr.machines.effort import Effort, describe_effort
from hasr.machines.models import Run
from hasr.machines.shelf import facts_of
from hasr.plurals import counted
from hasr.trials.models import Judge

TRIALS_LISTED = 50
THRESHOLDS = {
    "default": "Even odds: right for sets with about as many trials of each kind",
    "min-dcf": "Minimum DCF on the model's development trials: assumes that same-speaker trials are rare, "
    "so it misses more of them",
}


class Scored(NamedTuple):
    trial_id: int
    score: float | None
    cause: str
    shared_speaker: bool
    enrol_seconds: float
    test_seconds: float
    notes: Sequence[str] = ()


def summarise(run: Run, as_run: Model, rows: Sequence[Scored], efforts: Sequence[Effort]) -> None:
    """Fill in the run's description and figures, without saving."""
    model, decided = run.model, [row for row in rows if row.score is not None]
    run.shared_trials = [row.trial_id for row in rows if row.shared_speaker]
    noted = defaultdict(list)
    for row in rows:
        for note in row.notes:
            noted[note].append(row.trial_id)
    run.notes = [[note, len(ids), ids[:TRIALS_LISTED]] for note, ids in noted.items()]
    threshold = describe_threshold(model.thresholds.get(run.threshold))
    if model.thresholds:
        threshold += f" {THRESHOLDS[run.threshold]}."
    description = {
        "Model": f"{model.name}, file {model.content_hash[:12]}",
        **dict(model.description),
        **dict(facts_of(as_run)["description"]),  # a run may add summed calls and a reference
        "Threshold of this run": threshold,
        "Trials": f"{len(rows):,} of “{run.trial_set}”, with no score for {len(rows) - len(decided):,}",
    }
    if decided:
        run.enrol_speech_seconds = fmean(row.enrol_seconds for row in decided)
        run.test_speech_seconds = fmean(row.test_seconds for row in decided)
        description["Speech used"] = (
            f"On average {run.enrol_speech_seconds:.1f} s to enrol "
            f"and {run.test_speech_seconds:.1f} s to test"
        )
    description |= describe_effort(efforts, "Processing")
    run.description = list(description.items())


def judge_for(run: Run) -> Judge:
    """The unsaved judge of a summarised run."""
    caveats = [run.model.caveat]
    caveats += [counted_note(note, count) for note, count, _ in run.notes]
    if run.reference:
        caveats.append(
            f"Its scores are normalised against {run.reference_name}, without a key or labels, so each "
            "depends on more than its own pair."
        )
    if run.used_other_trials:
        caveats.append("That uses the audio of other trials, which NIST's rules forbid.")
    if run.shared_trials:
        caveats.append(
            f"In {counted(len(run.shared_trials), 'trial')} a speaker has the label of one whom "
            "this model was trained on. If they are the same person, those results are not of an unseen "
            "speaker."
        )
    return Judge(
        trial_set=run.trial_set.root,
        name=run.judge_name,
        kind=Judge.Kind.MACHINE,
        score_kind=Judge.ScoreKind.LLR if run.model.thresholds else Judge.ScoreKind.RAW,
        attributes={"system": run.model.system, "model": run.model.name},
        provenance=dict(run.description),
        caveat=" ".join(filter(None, caveats)),
        # Another model of the same system makes much the same errors, so it suffers the same bias.
        chose_trials=run.trial_set.root.provenance.get("chosen_by") == run.model.system,
    )


def as_text(run: Run) -> str:
    """The description in the plain style of those that sites sent to NIST."""
    title = f"System description: {run.judge_name}"
    sections = [*run.description, ("Caveat", run.judge.caveat if run.judge else "")]
    return f"{title}\n{'=' * len(title)}\n" + "".join(
        f"\n{name}\n    {text}\n" for name, text in sections if text
    )
