"""The GMM-UBM recipe behind SMM, ALZ and CST: mean-only MAP, top-component scoring and T-norm."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from engine.features.frames import HOP, RATE, Floats
from engine.features.front_ends import FRONT_ENDS, Cepstral, Detector
from engine.gmm.adaptation import RELEVANCE, adapt
from engine.gmm.fit import MEASURES, measure_fit
from engine.gmm.mixture import Mixture
from engine.gmm.scoring import BATCH, mean_ratios, stack_models
from engine.gmm.statistics import accumulate
from engine.parallel import in_threads
from engine.progress import Progress, stage
from engine.systems.cohorts import LEAST_COHORT, Group, choose_cohort, matched_groups, nearest_group
from engine.systems.recipe import Arrays, Doubles, Indices, Recipe, Scores, Trials, nested, setting, under
from engine.systems.ubm import fingerprint, train_ubm
from engine.systems.voices import Voice

COHORT_STEP = 1 / 32  # cohort shifts are kept as bytes, in steps of this many deviations
MODEL_BYTES = 256 * 2**20  # of speaker models in memory at once
FIT_FRAMES = 3000  # spread over a recording; more would only add time
SEXES = {"f": "female", "m": "male", "": "any sex"}


@dataclass(frozen=True, kw_only=True)
class GmmUbm(Recipe):
    front_end: str = setting("SET3", "The features", choices=tuple(FRONT_ENDS))
    detector: str = setting(
        "own", "A speech detector to replace the front end's own", choices=("own", *get_args(Detector))
    )
    components: int = setting(512, "Gaussians in a background model", least=1, most=8192)
    ubm_per_sex: bool = setting(False, "Train a background model for each sex")
    balance_sources: bool = setting(False, "Train background models on equal amounts of each source")
    speaker_seconds: float = setting(
        60.0, "Most speech that a background model takes from one speaker and source; 0 for all"
    )
    iterations: int = setting(12, "Rounds of EM at the full size", least=1, most=100)
    relevance: float = setting(RELEVANCE, "MAP relevance factor", least=0.1, most=1000)
    top: int = setting(5, "Best components scored in each frame", least=1, most=64)
    t_norm: bool = setting(True, "Standardise each score by the test's scores against a cohort")
    cohort_female: int = setting(200, "Most speakers in a female cohort", least=LEAST_COHORT, most=2000)
    cohort_male: int = setting(200, "Most speakers in a male cohort", least=LEAST_COHORT, most=2000)
    cohort_recordings: int = setting(1, "Recordings behind each cohort model", least=1, most=100)
    cohort_seconds: float = setting(0.0, "Enrol the cohort on excerpts this long; 0 for whole recordings")
    bilateral: bool = setting(False, "Enrol on each side in turn, and average the two scores")

    @property
    def features(self) -> Cepstral:
        changes: dict[str, Any] = {} if self.detector == "own" else {"detector": self.detector}
        return replace(FRONT_ENDS[self.front_end], **changes)

    def front_ends(self) -> tuple[Cepstral]:
        return (self.features,)

    def fit(self, voices: Sequence[Voice], seed: int, progress: Progress) -> "GmmScorer":
        groups = matched_groups(voices)
        sexes = sorted({sex for sex, _ in groups}) if self.ubm_per_sex else [""]
        ubms = {
            sex: train_ubm(
                [voice for voice in voices if sex in ("", voice.sex)],
                self.features,
                self.components,
                iterations=self.iterations,
                speaker_seconds=self.speaker_seconds,
                balance_sources=self.balance_sources,
                seed=seed,
                progress=stage(progress, 0.85 * i / len(sexes), 0.85 * (i + 1) / len(sexes)),
            )
            for i, sex in enumerate(sexes)
        }
        cohorts = {}
        for done, ((sex, source), members) in enumerate(groups.items() if self.t_norm else ()):
            progress(0.85 + 0.15 * done / len(groups), "Enrolling the cohort")
            size = self.cohort_male if sex == "m" else self.cohort_female
            enrol = partial(self.cohort_model, ubms[sex if self.ubm_per_sex else ""])
            cohorts[sex, source] = np.stack(
                list(in_threads(enrol, choose_cohort(members, size, self.cohort_recordings)))
            )
        return GmmScorer(self, ubms, cohorts)

    def speaker_model(self, ubm: Mixture, voice: Voice) -> Floats:
        return adapt(ubm, accumulate(ubm, voice.frames(self.features)), self.relevance)

    def cohort_model(self, ubm: Mixture, voice: Voice) -> NDArray[np.int8]:
        if self.cohort_seconds:
            voice = replace(
                voice, parts=tuple(part.excerpt(self.cohort_seconds, 0.5) for part in voice.parts)
            )
        return np.clip(np.rint(self.speaker_model(ubm, voice) / COHORT_STEP), -127, 127).astype(np.int8)

    def restore(self, arrays: Arrays) -> "GmmScorer":
        ubms = {str(sex): Mixture(**under(f"ubm{i}", arrays)) for i, sex in enumerate(arrays["sexes"])}
        cohorts = {
            (str(sex), str(source)): arrays[f"cohort{i}"] for i, (sex, source) in enumerate(arrays["groups"])
        }
        return GmmScorer(self, ubms, cohorts)


@dataclass(frozen=True, eq=False)
class GmmScorer:
    recipe: GmmUbm
    ubms: dict[str, Mixture]  # by sex
    cohorts: dict[Group, NDArray[np.int8]]  # (speakers, components, dimensions)

    def arrays(self) -> Arrays:
        arrays: Arrays = {"sexes": np.array(list(self.ubms)), "groups": np.array(list(self.cohorts), str)}
        for i, ubm in enumerate(self.ubms.values()):
            arrays |= nested(f"ubm{i}", ubm.arrays())
        return arrays | {f"cohort{i}": cohort for i, cohort in enumerate(self.cohorts.values())}

    def scores(self, trials: Trials, progress: Progress) -> Scores:
        if self.recipe.bilateral:
            scores = self.one_way(trials.both_ways(), progress).reshape(2, -1, 2).mean(axis=0)
        else:
            scores = self.one_way(trials, progress)
        enrolments, tests = self.fits(trials.enrolments), self.fits(trials.tests)
        likeness = trials.likeness(enrolments[:, MEASURES:], tests[:, MEASURES:])
        return Scores(scores[:, :1], scores[:, 1:], likeness, enrolments[:, :MEASURES], tests[:, :MEASURES])

    def fits(self, voices: Sequence[Voice]) -> Doubles:
        """Each voice's `measure_fit`. Any UBM will do, provided that it is the same for both sides."""
        ubm, front_end = next(iter(self.ubms.values())), self.recipe.features
        depends_on = "fit", fingerprint(ubm), front_end

        def fit(voice: Voice) -> Floats:
            frames = voice.frames(front_end)
            return measure_fit(ubm, accumulate(ubm, frames[:: -(-len(frames) // FIT_FRAMES)]))

        return np.array(list(in_threads(lambda v: v.cached(depends_on, partial(fit, v)), voices)), np.float64)

    def one_way(self, trials: Trials, progress: Progress) -> Doubles:
        """(trials, 2) of the score with any T-norm, and without."""
        scores, done = np.empty((len(trials), 2)), 0
        for group, enrolments in self.blocks(trials.enrolments):
            rows = np.flatnonzero(np.isin(trials.enrol, enrolments))
            share = stage(progress, done / len(trials), (done + len(rows)) / len(trials))
            scores[rows] = self.score_block(group, trials.take(rows), share)
            done += len(rows)
        return scores

    def blocks(self, enrolments: Sequence[Voice]) -> Iterator[tuple[Group, list[int]]]:
        """Enrolments that share a UBM and a cohort, no more than fit in memory."""
        groups = self.cohorts or dict.fromkeys((sex, "") for sex in self.ubms)
        members = defaultdict(list)
        for index, voice in enumerate(enrolments):
            members[nearest_group(voice, groups)].append(index)
        size = MODEL_BYTES // max(4 * ubm.means.size for ubm in self.ubms.values())
        for group, indices in members.items():
            for first in range(0, len(indices), size):
                yield group, indices[first : first + size]

    def score_block(self, group: Group, trials: Trials, progress: Progress) -> Doubles:
        recipe, ubm = self.recipe, self.ubms[group[0] if self.recipe.ubm_per_sex else ""]
        cohort = self.cohorts.get(group, ())
        depends_on = fingerprint(ubm), recipe.features, recipe.relevance

        def enrol(voice: Voice) -> Floats:
            return voice.cached(depends_on, partial(recipe.speaker_model, ubm, voice))

        def score(rows: Indices) -> tuple[Indices, Doubles]:
            tests, test = np.unique(trials.test[rows], return_inverse=True)
            wanted, model = np.unique(trials.enrol[rows], return_inverse=True)
            models = stack
            if len(wanted) < 0.8 * len(trials.enrolments):
                models = stack.take(np.append(np.arange(len(cohort)), len(cohort) + wanted), axis=2)
            else:
                model = trials.enrol[rows]
            ratios = mean_ratios(
                ubm, models, [trials.tests[i].frames(recipe.features) for i in tests], recipe.top
            )
            own = plain = ratios[test, len(cohort) + model]
            if len(cohort):
                impostors = ratios[:, : len(cohort)]
                own = (plain - impostors.mean(axis=1)[test]) / (impostors.std(axis=1)[test] + 1e-6)
            return rows, np.column_stack([own, plain])

        cohort_shifts = (model * np.float32(COHORT_STEP) for model in cohort)
        stack = stack_models([*cohort_shifts, *in_threads(enrol, trials.enrolments)])
        scores, done = np.empty((len(trials), 2)), 0
        for rows, batch in in_threads(score, batches(trials)):
            scores[rows] = batch
            done += len(rows)
            progress(done / len(trials), "Scoring")
        return scores

    def describe(self) -> dict[str, str]:
        recipe = self.recipe
        sizes = " and ".join(f"{ubm.components} ({SEXES[sex]})" for sex, ubm in self.ubms.items())
        data = (
            f"at most {recipe.speaker_seconds:g} s of each speaker and source"
            if recipe.speaker_seconds
            else "all the speech"
        )
        data += ", balanced by source" * recipe.balance_sources
        cohorts = ", ".join(
            f"{len(cohort)} ({SEXES[sex]}, {source or 'any source'})"
            for (sex, source), cohort in self.cohorts.items()
        )
        excerpts = f", enrolled on {recipe.cohort_seconds:g} s excerpts" if recipe.cohort_seconds else ""
        return {
            "Front end": f"{recipe.front_end}: {recipe.features}.",
            "Background model": f"{sizes} diagonal Gaussians, from {data}.",
            "Speaker adaptation": f"MAP of the means only, with relevance {recipe.relevance:g}.",
            "Scoring": f"Mean log likelihood ratio over each frame's best {recipe.top} components"
            f"{', both ways round and averaged' * recipe.bilateral}.",
            "Normalisation": f"T-norm by the cohort that matches the enrolment: {cohorts} speakers{excerpts}."
            if cohorts
            else "None.",
        }


def batches(trials: Trials) -> list[Indices]:
    """The trials, grouped so that each group's tests hold about one batch of frames."""
    frames = np.cumsum([voice.seconds for voice in trials.tests]) * RATE / HOP
    batch_of_trial = (frames // BATCH)[trials.test]
    order = np.argsort(batch_of_trial, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(batch_of_trial[order])) + 1)
