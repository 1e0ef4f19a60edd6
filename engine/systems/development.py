"""Development trials among background speakers, each scored by a system fitted without those speakers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from engine.errors import InputError
from engine.features.survey import LEVEL, SURVEY
from engine.parallel import in_threads
from engine.progress import Progress, stage
from engine.systems.calibration import Circumstances
from engine.systems.cohorts import LEAST_COHORT
from engine.systems.recipe import Recipe, Trials
from engine.systems.voices import Voice, VoiceReader, excerpt

FOLDS = 2
LEAST_SPEAKERS = 2 * FOLDS  # with several sessions
MOST_SPEAKERS = 100
MOST_RECORDINGS = 8  # of one speaker
EXCERPT_SECONDS = (30, 10, 4)


@dataclass(frozen=True)
class Development:
    scores: NDArray[np.float64]  # (trials, streams)
    circumstances: Circumstances
    is_same: NDArray[np.bool_]
    speakers: int
    sessions: int


def same_words(first: Voice, second: Voice) -> bool:
    """Whether two recordings rise and fall together, as one session does through two microphones."""
    surveys = [voice.parts[0].features(SURVEY) for voice in (first, second)]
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


def choose_folds(voices: Sequence[Voice], seed: int) -> list[list[Voice]]:
    """The recordings to hold out in turn: speakers with several sessions, dealt evenly by sex."""
    by_speaker = defaultdict(list)
    for voice in voices:
        by_speaker[voice.speaker].append(voice)
    candidates = in_threads(lambda own: with_sessions(spread_over_sessions(own)), by_speaker.values())
    eligible = [own for own in candidates if len({voice.session for voice in own}) > 1]
    if len(eligible) < LEAST_SPEAKERS:
        raise InputError(
            f"calibration needs at least {LEAST_SPEAKERS} speakers who were each recorded in two or more "
            f"sessions, and this background has {len(eligible)}. "
            "Check its speaker and session columns, or use a starter model"
        )
    shuffled = [eligible[i] for i in np.random.default_rng(seed).permutation(len(eligible))[:MOST_SPEAKERS]]
    shuffled.sort(key=lambda own: own[0].sex)
    if len(by_speaker) - len(shuffled[::FOLDS]) < LEAST_COHORT:
        raise InputError(
            f"{len(by_speaker)} speakers are too few to hold some out for calibration and keep "
            f"{LEAST_COHORT} for a cohort; {2 * LEAST_COHORT} are always enough"
        )
    return [[voice for own in shuffled[fold::FOLDS] for voice in own] for fold in range(FOLDS)]


def fold_trials(
    held_out: Sequence[Voice], reader: VoiceReader, seed: int
) -> tuple[Trials, NDArray[np.bool_]]:
    """Whole recordings and excerpts against each other, within a sex and never within a session."""

    def cuts(item: tuple[Voice, NDArray[np.float64]]) -> list[Voice]:
        voice, positions = item
        parts = [excerpt(voice.parts[0], *cut) for cut in zip(EXCERPT_SECONDS, positions, strict=True)]
        excerpts = [reader.narrowed(voice, [part]) for part in parts]
        return [voice, *(cut for cut in excerpts if not cut.cause and cut.seconds < 0.8 * voice.seconds)]

    positions = np.random.default_rng(seed).random((len(held_out), len(EXCERPT_SECONDS)))
    voices = [cut for own in in_threads(cuts, zip(held_out, positions, strict=True)) for cut in own]
    speaker, session, sex = (
        np.equal.outer(*[np.unique([getattr(voice, label) for voice in voices], return_inverse=True)[1]] * 2)
        for label in ("speaker", "session", "sex")
    )
    impostors = ~speaker & sex if (~speaker & sex).any() else ~speaker
    enrol, test = np.nonzero(impostors | (speaker & ~session))
    return Trials(voices, voices, enrol, test).compacted(), speaker[enrol, test]


def cross_fit(
    recipe: Recipe,
    voices: Sequence[Voice],
    reader: VoiceReader,
    sources: Sequence[str],
    seed: int,
    progress: Progress,
) -> Development:
    folds = choose_folds(voices, seed)
    scores, circumstances, answers = [], [], []
    for number, held_out in enumerate(folds):
        share = stage(progress, number / FOLDS, (number + 1) / FOLDS)
        speakers = {voice.speaker for voice in held_out}
        scorer = recipe.fit(
            [voice for voice in voices if voice.speaker not in speakers], seed, stage(share, 0, 0.6)
        )
        trials, is_same = fold_trials(held_out, reader, seed)
        scores.append(scorer.scores(trials, stage(share, 0.6, 1)))
        circumstances.append(Circumstances.of(trials, sources))
        answers.append(is_same)
    sessions = {(voice.speaker, voice.session) for fold in folds for voice in fold}
    return Development(
        np.concatenate(scores),
        Circumstances(
            np.concatenate([c.seconds for c in circumstances]),
            np.concatenate([c.sources for c in circumstances]),
        ),
        np.concatenate(answers),
        speakers=len({speaker for speaker, _ in sessions}),
        sessions=len(sessions),
    )
