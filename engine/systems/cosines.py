"""Scoring for systems that turn a voice into vectors: cosines, normalised against matched cohorts.

Vectors are rounded to whole numbers, with lengths under 2¹², so every float32 product of two is exact.
A score therefore cannot depend on which other trials shared its matrix product.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import product
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from engine.features.frames import Floats
from engine.parallel import in_threads
from engine.progress import Progress, stage
from engine.systems.cohorts import Group, choose_cohort, matched_groups, nearest_group
from engine.systems.recipe import Arrays, Doubles, Indices, Scores, Trials
from engine.systems.voices import Voice

Embed = Callable[[Voice], Floats]  # gives (streams, dimensions)

LENGTH = 3900  # leaves room for rounding below 2¹²
VOICES_AT_ONCE = 1024
LEAST_DEVIATION = 1e-6
NEAREST = 10


def rounded(vectors: Floats, length: float = LENGTH) -> Floats:
    """Each vector, along the last axis, at about this length and in whole numbers."""
    return np.rint(vectors * (length / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-20)))


@dataclass(frozen=True, eq=False)
class Vectors:
    values: Floats  # (streams, voices, dimensions) of whole numbers

    @cached_property
    def lengths(self) -> Doubles:
        return np.sqrt(np.maximum(np.einsum("svd,svd->sv", self.values, self.values), 1), dtype=np.float64)

    def cosines(self, other: "Vectors", portion: Indices | slice = slice(None)) -> Doubles:
        """(voices, other voices, streams), or what a portion of the dimensions adds to them."""
        first, second = (np.ascontiguousarray(each.values[:, :, portion]) for each in (self, other))
        products = first @ second.transpose(0, 2, 1)
        return (products / self.lengths[:, :, None] / other.lengths[:, None]).transpose(1, 2, 0)


@dataclass(frozen=True, eq=False)
class Cohort:
    """Background voices in groups of one sex and source."""

    levels: NDArray[np.int8]  # (streams, members, dimensions)
    labels: NDArray[np.str_]  # (groups, 2) of sex and source
    bounds: Indices  # group g has members bounds[g] to bounds[g + 1]
    means: Doubles  # (members, groups, streams) of each member's cosines with a group's other speakers
    deviations: Doubles

    @classmethod
    def fit(cls, voices: Sequence[Voice], embed: Embed, size: int, typical_level: float) -> "Cohort":
        """A lower `typical_level`, the root mean square of the stored bytes, makes a smaller model file."""

        def levels_of(voice: Voice) -> NDArray[np.int8]:
            vectors = embed(voice)
            length = min(typical_level * np.sqrt(vectors.shape[1]), LENGTH)
            return np.clip(rounded(vectors, length), -127, 127).astype(np.int8)

        groups = {group: choose_cohort(own, size) for group, own in matched_groups(voices).items()}
        members = [voice for own in groups.values() for voice in own]
        levels = np.stack(list(in_threads(levels_of, members)), axis=1)
        bounds = np.cumsum([0, *map(len, groups.values())])
        vectors, speakers = Vectors(levels.astype(np.float32)), [voice.speaker for voice in members]
        among = vectors.cosines(vectors)
        among[np.array(speakers)[:, None] == speakers] = np.nan
        by_group = np.split(among, bounds[1:-1], axis=1)
        means, deviations = (np.stack([f(g, axis=1) for g in by_group], 1) for f in (np.nanmean, np.nanstd))
        return cls(levels, np.array(list(groups), str), bounds, means, deviations + LEAST_DEVIATION)

    @cached_property
    def vectors(self) -> Vectors:
        return Vectors(self.levels.astype(np.float32))

    @cached_property
    def groups(self) -> dict[Group, int]:
        return {(sex, source): number for number, (sex, source) in enumerate(self.labels.tolist())}

    def group_of(self, voice: Voice) -> int:
        return self.groups[nearest_group(voice, self.groups)]

    def members(self, group: int) -> slice:
        return slice(*self.bounds[group : group + 2])

    def arrays(self) -> Arrays:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __str__(self) -> str:
        sizes = zip(np.diff(self.bounds), self.groups, strict=True)
        return ", ".join(f"{n} ({sex or 'any sex'}, {source or 'any source'})" for n, (sex, source) in sizes)


class Normaliser(Protocol):
    def __call__(
        self, cohort: Cohort, own: int, other: int, first: Doubles, second: Doubles
    ) -> Callable[[Doubles, Indices, Indices], Doubles]:
        """How to normalise cosines from the first side's point of view, given which voices they join.

        `first` and `second` are each side's (voices, members, streams) cosines with the cohort. Both
        groups have the first side's sex; `own` has its source too, and `other` the second side's source.
        """


def moments(cosines: Doubles) -> tuple[Doubles, Doubles]:
    return cosines.mean(axis=1), cosines.std(axis=1) + LEAST_DEVIATION


def zt_norm(
    cohort: Cohort, own: int, other: int, first: Doubles, second: Doubles
) -> Callable[[Doubles, Indices, Indices], Doubles]:
    """Z-norm by impostors like the second side, then T-norm by Z-normed impostors like the first."""
    z_mean, z_deviation = moments(first[:, cohort.members(other)])
    like = cohort.members(own)
    t_mean, t_deviation = moments(
        (second[:, like] - cohort.means[like, other]) / cohort.deviations[like, other]
    )
    return lambda cosines, a, b: ((cosines - z_mean[a]) / z_deviation[a] - t_mean[b]) / t_deviation[b]


def adaptive_s_norm(closest: int) -> Normaliser:
    """Each side against only its `closest` impostors among those like the other side."""

    def normaliser(
        cohort: Cohort, own: int, other: int, first: Doubles, second: Doubles
    ) -> Callable[[Doubles, Indices, Indices], Doubles]:
        mean, deviation = moments(np.sort(first[:, cohort.members(other)], axis=1)[:, -closest:])
        return lambda cosines, a, b: (cosines - mean[a]) / deviation[a]

    return normaliser


def normalised_cosines(
    trials: Trials,
    embed: Embed,
    cohort: Cohort,
    normaliser: Normaliser,
    progress: Progress,
    portions: Sequence[Indices] = (),
) -> Scores:
    """The cosines are averaged over both points of view, so that the sides can be swapped.

    The likeness holds how alike the sides' cohort cosines are, and what each of the `portions` of the
    dimensions adds to the cosine beyond its due: a shared voice and a shared room favour different ones.
    """
    cosines, excess, enrolments, tests = raw_cosines(trials, embed, cohort, portions, progress)
    forward = one_way(trials, cosines, cohort, normaliser, enrolments, tests)
    backward = one_way(trials.swapped(), cosines, cohort, normaliser, tests, enrolments)
    sides = enrolments.mean(axis=2), tests.mean(axis=2)
    likeness = np.hstack([trials.likeness(*sides), excess])
    return Scores((forward + backward) / 2, cosines, likeness, *map(cohort_traits, sides))


def cohort_traits(cosines: Doubles) -> Doubles:
    """(voices, 3): the mean, spread and highest few of their (voices, members) cohort cosines."""
    cosines = np.sort(cosines, axis=1)
    return np.column_stack([*moments(cosines), cosines[:, -NEAREST:].mean(axis=1)])


def raw_cosines(
    trials: Trials, embed: Embed, cohort: Cohort, portions: Sequence[Indices], progress: Progress
) -> tuple[Doubles, Doubles, Doubles, Doubles]:
    """The trials' cosines, the portions' excess, and each enrolment's and test's cosines with the cohort."""
    streams, members, _ = cohort.levels.shape
    sides = trials.enrolments, trials.tests
    cosines, impostors = (
        np.empty((len(trials), streams)),
        [np.zeros((len(s), members, streams)) for s in sides],
    )
    excess = np.empty((len(trials), len(portions)))
    met = [np.zeros(len(side), bool) for side in sides]

    def vectors(side: int, which: Indices, share: Progress) -> Vectors:
        values = np.empty((streams, len(which), cohort.levels.shape[2]), np.float32)
        for done, each in enumerate(in_threads(lambda i: rounded(embed(sides[side][i])), which)):
            values[:, done] = each
            share((done + 1) / len(which), "Scoring")
        if (new := ~met[side][which]).any():
            unmet = Vectors(values if new.all() else values[:, new])
            impostors[side][which[new]], met[side][which] = unmet.cosines(cohort.vectors), True
        return Vectors(values)

    blocks = trials.enrol // VOICES_AT_ONCE * len(trials.tests) + trials.test // VOICES_AT_ONCE
    distinct = np.unique(blocks)
    for number, block in enumerate(distinct):
        rows = np.flatnonzero(blocks == block)
        (enrolments, enrol), (tests, test) = (
            np.unique(side[rows], return_inverse=True) for side in (trials.enrol, trials.test)
        )
        start, middle, end = (np.arange(3) / 2 + number) / len(distinct)
        enrolled = vectors(0, enrolments, stage(progress, start, middle))
        tested = vectors(1, tests, stage(progress, middle, end))
        cosines[rows] = enrolled.cosines(tested)[enrol, test]
        for column, portion in enumerate(portions):
            due = cosines[rows] * len(portion) / cohort.levels.shape[2]
            excess[rows, column] = (enrolled.cosines(tested, portion)[enrol, test] - due).mean(axis=1)
    return cosines, excess, impostors[0], impostors[1]


def one_way(
    trials: Trials, cosines: Doubles, cohort: Cohort, normaliser: Normaliser, first: Doubles, second: Doubles
) -> Doubles:
    kinds, kind_of = np.unique([(v.sex, v.source) for v in trials.enrolments], axis=0, return_inverse=True)
    sources, source_of = np.unique([voice.source for voice in trials.tests], return_inverse=True)
    cases = kind_of.ravel()[trials.enrol] * len(sources) + source_of[trials.test]
    scores = np.empty_like(cosines)
    for case, (_, source) in enumerate(product(kinds, sources.tolist())):
        if len(rows := np.flatnonzero(cases == case)):
            example = trials.enrolments[trials.enrol[rows[0]]]
            own, other = cohort.group_of(example), cohort.group_of(replace(example, source=source))
            normalise = normaliser(cohort, own, other, first, second)
            scores[rows] = normalise(cosines[rows], trials.enrol[rows], trials.test[rows])
    return scores
