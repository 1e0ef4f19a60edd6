"""Made-up listeners, so that the dashboard has something to show before anyone has listened."""

import numpy as np

from hasr.trials.judging import Answer, save_judge
from hasr.trials.keys import current_answers
from hasr.trials.models import Judge, TrialSet

LISTENERS = 10
CAVEAT = "Nobody listened: these answers were drawn at random around the key."


def simulate_panel(trial_set: TrialSet) -> None:
    """Listeners differ in skill and bias, and tend to err on the same trials."""
    random = np.random.default_rng(0)
    trial_ids = list(trial_set.trials().values_list("pk", flat=True))
    truth = np.where(current_answers(trial_set) == 1, 1, -1)
    misleading = random.normal(0, 0.7, len(trial_ids))
    for number in range(1, LISTENERS + 1):
        skill, bias = random.uniform(0.5, 1.3), random.normal(0, 0.25)
        impressions = skill * truth + bias + misleading + random.normal(0, 0.8, len(trial_ids))
        confidences = np.ceil(2 * np.abs(impressions)).clip(1, 5)
        scores = (np.sign(impressions) * (confidences - 0.5)).tolist()
        judge = Judge(
            trial_set=trial_set,
            name=f"Panellist {number}",
            kind=Judge.Kind.LISTENER,
            score_kind=Judge.ScoreKind.ORDINAL,
            attributes={"study": "Simulated panel"},
            caveat=CAVEAT,
            simulated=True,
        )
        save_judge(judge, (Answer(pk, score > 0, score) for pk, score in zip(trial_ids, scores, strict=True)))
