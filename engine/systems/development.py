"""Choosing the speakers that calibration learns from, and sampling their scored trials."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from engine.errors import InputError
from engine.features.survey import LEVEL
from engine.parallel import in_threads
from engine.systems.cohorts import LEAST_COHORT
from engine.systems.development_trials import DevelopmentTrials, Meeting
from engine.systems.observations import Observations
from engine.systems.recipe import Doubles, Indices, Scores
from engine.systems.voices import Voice

LEAST_SPEAKERS = 4  # with several sessions
MOST_SPEAKERS = 100
MOST_RECORDINGS = 8  # of one speaker
TRIALS_PER_WEIGHT = 30_000  # sampled for a weight of 1; more cuts of the same recordings tell nothing new
# Most trials involve a very short cut, and most real ones do not.
LENGTH_EDGES, LENGTH_WEIGHTS = (1.5, 4, 25), np.array([0.3, 1, 1, 1])

Speakers = list[list[Voice]]  # each one's recordings, from two sessions or more


@dataclass(frozen=True)
class Development:
    """A sample of scored trials whose answers are known."""

    trials: Observations
    is_same: NDArray[np.bool_]
    weights: Doubles
    meeting: Indices
    cast: Indices  # 0 for the recordings themselves

    @classmethod
    def sampled(
        cls, made: DevelopmentTrials, scores: Scores, sources: Sequence[str], shares: dict[Meeting, float]
    ) -> "Development":
        """Each kind of meeting gets its share of the weight, half for each answer."""
        trials, random = made.trials, np.random.default_rng(0)
        enrol, test = (np.array([v.seconds for v in side]) for side in (trials.enrolments, trials.tests))
        length = np.digitize(np.minimum(enrol[trials.enrol], test[trials.test]), LENGTH_EDGES)
        chosen, weights = [np.empty(0, np.intp)], [np.empty(0)]
        for meeting, share in shares.items():
            kinds = [(made.meeting == meeting) & (made.is_same == answer) for answer in (True, False)]
            lengths = np.intersect1d(*(length[kind] for kind in kinds))
            for each in lengths:
                weight = share / 2 * LENGTH_WEIGHTS[each] / LENGTH_WEIGHTS[lengths].sum()
                for kind in kinds:
                    rows = random.permutation(np.flatnonzero(kind & (length == each)))
                    chosen.append(rows[: round(weight * TRIALS_PER_WEIGHT)])
                    weights.append(np.full(len(chosen[-1]), weight / len(chosen[-1])))
        rows = np.concatenate(chosen)
        observed = Observations.of(trials, scores, sources, rows)
        return cls(observed, made.is_same[rows], np.concatenate(weights), made.meeting[rows], made.cast[rows])

    @classmethod
    def joined(cls, parts: Sequence["Development"]) -> "Development":
        firsts = np.cumsum([0, *(part.cast.max(initial=0) for part in parts[:-1])])
        return cls(
            Observations.joined([part.trials for part in parts]),
            np.concatenate([part.is_same for part in parts]),
            np.concatenate([part.weights for part in parts]),
            np.concatenate([part.meeting for part in parts]),
            np.concatenate(
                [np.where(p.cast, p.cast + first, 0) for p, first in zip(parts, firsts, strict=True)]
            ),
        )

    def __getitem__(self, rows: NDArray[np.bool_]) -> "Development":
        return Development(
            self.trials[rows], self.is_same[rows], self.weights[rows], self.meeting[rows], self.cast[rows]
        )

    @property
    def as_recorded(self) -> "Development":
        return self[self.meeting == Meeting.AS_RECORDED]


def same_words(first: Voice, second: Voice) -> bool:
    """Whether two recordings rise and fall together, as one session does through two microphones."""
    surveys = [voice.parts[0].survey() for voice in (first, second)]
    grid = np.arange(surveys[0].times[0], min(survey.times[-1] for survey in surveys), surveys[0].step)
    if len(grid) < 20:
        return False
    levels = [np.interp(grid, survey.times, survey.values[:, LEVEL]) for survey in surveys]
    return bool(np.corrcoef(levels)[0, 1] > 0.6)


def with_sessions(own: Sequence[Voice]) -> list[Voice]:
    """One speaker's recordings. Those without a session get one for each file that holds new words."""
    labelled: list[Voice] = []
    for voice in own:
        if not voice.session:
            part = voice.parts[0]
            twins = (other.session for other in labelled if same_words(voice, other))
            voice = replace(voice, session=next(twins, part.recording.origin or part.content[0]))
        labelled.append(voice)
    return labelled


def spread_over_sessions(own: Sequence[Voice]) -> list[Voice]:
    """A few of one speaker's recordings: the longest of each session and source before any second one."""
    seen: Counter[tuple[str, str]] = Counter()
    ranked: list[tuple[int, str, int, Voice]] = []
    for voice in sorted(own, key=lambda voice: -voice.seconds):
        place = voice.session or voice.parts[0].content[0], voice.source
        ranked.append((seen[place], place[0], len(ranked), voice))
        seen[place] += 1
    return [voice for *_, voice in sorted(ranked)[:MOST_RECORDINGS]]


def by_speaker(voices: Sequence[Voice]) -> Speakers:
    found = defaultdict(list)
    for voice in voices:
        found[voice.speaker].append(voice)
    return list(found.values())


def returning_speakers(voices: Sequence[Voice], seed: int) -> Speakers:
    """Some of the speakers who have several sessions, in a random order within each sex."""
    candidates = in_threads(lambda own: with_sessions(spread_over_sessions(own)), by_speaker(voices))
    eligible = [own for own in candidates if len({voice.session for voice in own}) > 1]
    shuffled = [eligible[i] for i in np.random.default_rng(seed).permutation(len(eligible))[:MOST_SPEAKERS]]
    return sorted(shuffled, key=lambda own: own[0].sex)


def enough_returning_speakers(voices: Sequence[Voice], seed: int) -> Speakers:
    speakers = returning_speakers(voices, seed)
    if len(speakers) < LEAST_SPEAKERS:
        raise InputError(
            f"calibration needs at least {LEAST_SPEAKERS} speakers who were each recorded in two or more "
            f"sessions, and this background has {len(speakers)}. Check its speaker and session columns, "
            "or give these recordings to a starter model as its reference"
        )
    return speakers


def choose_folds(voices: Sequence[Voice], seed: int) -> list[Speakers]:
    """The speakers to hold out in turn, dealt evenly by sex."""
    speakers, everyone = enough_returning_speakers(voices, seed), len(by_speaker(voices))
    # A system fitted on half of the background would score quite unlike the final one.
    count = 4 if len(speakers) >= max(4 * LEAST_SPEAKERS, everyone / 2) else 2
    if everyone - len(speakers[::count]) < LEAST_COHORT:
        raise InputError(
            f"{everyone} speakers are too few to hold some out for calibration and keep "
            f"{LEAST_COHORT} for a cohort; {2 * LEAST_COHORT} are always enough"
        )
    return [speakers[fold::count] for fold in range(count)]


def session_count(speakers: Speakers) -> int:
    return len({(voice.speaker, voice.session) for own in speakers for voice in own})


def as_takes(voices: Sequence[Voice]) -> list[Voice]:
    """For a corpus with one sitting a speaker: the longest stretch of each file, as a session of its own."""
    longest = {(v.speaker, v.parts[0].content[:2]): v for v in sorted(voices, key=lambda v: v.seconds)}
    return [replace(voice, session=repr(file)) for (_, file), voice in longest.items()]
