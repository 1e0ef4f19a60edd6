"""Placing the changes of speaker anew, step by step, once the two speakers have models."""

import operator
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from engine.diarisation.clustering import RELEVANCE, Labels
from engine.diarisation.segmentation import STEP
from engine.features.frames import Floats
from engine.gmm.adaptation import adapt
from engine.gmm.mixture import Mixture
from engine.gmm.scoring import align, frame_ratios, stack_models
from engine.gmm.statistics import accumulate

ROUNDS = 2
FOLDS, FOLD_FRAMES = 5, 200
TOP = 3
MOST_FRAME_EVIDENCE = 10  # nats; a click must not outweigh the speech around it


def resegment(ubm: Mixture, frames: Floats, labels: Labels, change_costs: NDArray[np.float64]) -> Labels:
    """`labels` has a speaker, or nobody, for each step, and `change_costs` the price of changing into it.

    A model likes the frames that it was adapted to, and so would keep its mistakes. Each stretch is therefore
    judged by models adapted to the other folds.
    """
    places = np.arange(len(frames))
    fold, alignment = places // FOLD_FRAMES % FOLDS, align(ubm, frames, TOP)
    for _ in range(ROUNDS):
        owner, models = labels[places // STEP], []
        for speaker in 0, 1:
            parts = [accumulate(ubm, frames[(owner == speaker) & (fold == k)]) for k in range(FOLDS)]
            others = (reduce(operator.add, parts[:k] + parts[k + 1 :]) for k in range(FOLDS))
            models += [adapt(ubm, statistics, RELEVANCE) for statistics in others]
        ratios = np.nan_to_num(frame_ratios(alignment, stack_models(models)), posinf=1e3, neginf=-1e3)
        evidence = ratios[places, FOLDS + fold] - ratios[places, fold]
        evidence = evidence.clip(-MOST_FRAME_EVIDENCE, MOST_FRAME_EVIDENCE)
        labels = best_path(np.add.reduceat(evidence, places[::STEP]), change_costs)
    return labels


def best_path(evidence: NDArray[np.floating], change_costs: NDArray[np.float64]) -> Labels:
    """Viterbi for two states: the most `evidence` for speaker 1 over speaker 0, less the costs of changing.

    Only one state's lead over the other matters, and a change caps the lead that is carried forward.
    """
    costs, leads, lead = change_costs.tolist(), [], 0.0
    for gain, cost in zip(evidence.tolist(), costs, strict=True):
        lead = max(-cost, min(cost, lead)) + gain
        leads.append(lead)
    path = [lead > 0]
    for lead, cost in zip(leads[-2::-1], costs[:0:-1], strict=True):
        path.append(lead > 0 if abs(lead) > cost else path[-1])
    return np.array(path[::-1], np.int8)
