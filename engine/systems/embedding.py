"""A pretrained network's speaker vectors, with WCCN and adaptive S-norm learned on the background."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from engine.errors import InputError
from engine.features.filterbank import HOP, RATE
from engine.features.frames import Floats
from engine.parallel import in_threads
from engine.progress import Progress, stage
from engine.systems.augmentation import most_varied_speakers, simulated_copies
from engine.systems.cohorts import LEAST_COHORT
from engine.systems.cosines import Cohort, adaptive_s_norm, normalised_cosines
from engine.systems.embedding_network import FAMILIES, FilterBank, Network, read_network
from engine.systems.recipe import LEAST_SPEECH_HELP, Arrays, Recipe, Scores, Trials, nested, setting, under
from engine.systems.starters import installed_campplus
from engine.systems.voices import Voice

PIECE_SECONDS = 10
LEAST_FRAMES = 100  # pooling layers fail on very few frames, so shorter speech is repeated
COHORT_LEVEL = 30


@dataclass(frozen=True, kw_only=True)
class Neural(Recipe):
    """What all pretrained networks share. A subclass says where the network comes from."""

    least_speech: float = setting(0.2, LEAST_SPEECH_HELP, least=0.2, most=600)
    seconds: float = setting(60.0, "Most speech heard of each recording, spread over it", least=PIECE_SECONDS)
    copies: int = setting(1, "Simulated channels for each background recording", most=8)
    shrinkage: float = setting(0.5, "How far WCCN is drawn towards a plain cosine", least=0.01, most=1)
    cohort: int = setting(300, "Most speakers in each cohort", least=LEAST_COHORT, most=2000)
    closest: int = setting(100, "Closest cohort speakers used by S-norm", least=LEAST_COHORT, most=2000)

    @property
    @abstractmethod
    def bands(self) -> FilterBank: ...

    @abstractmethod
    def read_network(self) -> Network: ...

    def front_ends(self) -> tuple[FilterBank]:
        return (self.bands,)

    def pieces(self, network: Network, voice: Voice) -> Floats:
        """(pieces, dimensions): the network's vector for each stretch of the voice that it hears."""
        most = int(self.seconds // PIECE_SECONDS) * len(voice.parts)
        return voice.cached(
            (network.sha256, self.bands, most),
            lambda: embed_pieces(network, voice.frames(self.bands), most),
        )

    def views(self, network: Network, voice: Voice, seed: int) -> Floats:
        """A background recording's pieces, as recorded and through simulated channels."""
        own = self.pieces(network, voice)

        def simulate() -> Floats:
            copies = simulated_copies(voice, self.front_ends(), self.copies, PIECE_SECONDS, seed)
            return np.concatenate([own[:0], *(embed_pieces(network, c, 1) for [c] in copies if len(c))])

        return np.concatenate([own, voice.cached((network.sha256, self.bands, self.copies, seed), simulate)])

    def fit(self, voices: Sequence[Voice], seed: int, progress: Progress) -> "EmbeddingScorer":
        network, speakers = self.read_network(), most_varied_speakers(voices)

        def hear(own: list[Voice]) -> Floats:
            return np.concatenate([self.views(network, voice, seed) for voice in own])

        by_speaker = []
        for vectors in in_threads(hear, speakers):
            by_speaker.append(vectors)
            progress(0.9 * len(by_speaker) / len(speakers), "Running the network on the background")
        space = Space(CosineScorer(self, network), *fit_wccn(by_speaker, self.shrinkage))
        return EmbeddingScorer(space, Cohort.fit(voices, space.vector, self.cohort, COHORT_LEVEL))

    def restore(self, arrays: Arrays) -> "EmbeddingScorer | CosineScorer":
        plain = CosineScorer(self, Network(arrays["network"].tobytes()))
        if "centre" not in arrays:
            return plain
        space = Space(plain, arrays["centre"], arrays["whitening"])
        return EmbeddingScorer(space, Cohort(**under("cohort", arrays)))


@dataclass(frozen=True, kw_only=True)
class Embedding(Neural):
    network: str = setting("", "An ONNX file, or a Hugging Face name: owner/name or owner/name:file.onnx")
    family: str = setting(
        "auto",
        "Whose filter bank it expects; auto goes by its metadata or input",
        choices=("auto", *FAMILIES),
    )
    sha256: str = setting("", "Refuse a network with any other checksum; training fills it in")

    @property
    def bands(self) -> FilterBank:
        return FilterBank(self.family, loud_only=not self.speech_only)

    def prepared(self) -> Self:
        network = self.read_network()
        network.check()
        family = network.family() if self.family == "auto" else self.family
        return replace(self, family=family, sha256=network.sha256)

    def read_network(self) -> Network:
        if not self.network:
            raise InputError("the embedding system needs its network setting: a file or a Hugging Face name")
        network = read_network(self.network)
        if self.sha256.lower() not in ("", network.sha256):
            raise InputError(f"its SHA-256 is {network.sha256}, not {self.sha256}", self.network)
        return network


@dataclass(frozen=True, kw_only=True)
class Campplus(Neural):
    @property
    def bands(self) -> FilterBank:
        return FilterBank("3d-speaker", loud_only=not self.speech_only)

    def read_network(self) -> Network:
        return installed_campplus()


def embed_pieces(network: Network, bands: Floats, most: int) -> Floats:
    bands = np.resize(bands, (max(len(bands), LEAST_FRAMES), bands.shape[1]))
    pieces = np.array_split(bands, max(1, round(len(bands) * HOP / RATE / PIECE_SECONDS)))
    heard = np.unique(((np.arange(most) + 0.5) * len(pieces) / most).astype(int))
    return np.array([network.embed(pieces[i]) for i in heard])


def fit_wccn(by_speaker: Sequence[Floats], shrinkage: float) -> tuple[Floats, Floats]:
    """The mean speaker, and the matrix that makes variation within a speaker equal in every direction."""
    means = [vectors.mean(axis=0) for vectors in by_speaker]
    differences = np.concatenate([v - mean for v, mean in zip(by_speaker, means, strict=True)], dtype=float)
    variances, directions = np.linalg.eigh(differences.T @ differences / len(differences))
    variances = (1 - shrinkage) * variances + shrinkage * variances.mean() + 1e-12
    return np.mean(means, axis=0), (directions / np.sqrt(variances) @ directions.T).astype(np.float32)


@dataclass(frozen=True, eq=False)
class CosineScorer:
    """The network alone, which needs no background."""

    recipe: Neural
    network: Network

    def vector(self, voice: Voice) -> Floats:
        return self.recipe.pieces(self.network, voice).mean(axis=0)

    def sides(self, trials: Trials, progress: Progress) -> list[Floats]:
        """The vectors of the enrolments, and of the tests."""
        vectors, voices = {}, dict.fromkeys([*trials.enrolments, *trials.tests])
        for voice, vector in zip(voices, in_threads(self.vector, voices), strict=True):
            vectors[voice] = vector
            progress(len(vectors) / len(voices), "Running the network")
        return [np.array([vectors[voice] for voice in side]) for side in (trials.enrolments, trials.tests)]

    def scores(self, trials: Trials, progress: Progress) -> Scores:
        enrolments, tests = self.sides(trials, progress)
        cosines = trials.likeness(enrolments, tests)[:, 1:]
        return Scores(
            cosines, cosines, cosines[:, :0], enrolments[:, :0].astype(float), tests[:, :0].astype(float)
        )

    def arrays(self) -> Arrays:
        """The network goes in, so that a model file scores anywhere without a download."""
        return {"network": np.frombuffer(self.network.content, np.uint8)}

    def describe(self) -> dict[str, str]:
        family = self.recipe.bands.family
        return {
            "Front end": f"80 Kaldi log mel bands at 16 kHz with a {FAMILIES[family].window.title()} "
            "window, 25 ms frames every 10 ms, each band's mean removed.",
            "Network": f"A pretrained {family} network, whose vectors are averaged over {PIECE_SECONDS} s "
            f"pieces of at most {self.recipe.seconds:g} s of each recording. "
            "HASR cannot check which speakers it was trained on.",
            "Scoring": "The cosine of the two sides' vectors.",
        }


@dataclass(frozen=True, eq=False)
class Space:
    """Where voices are compared."""

    plain: CosineScorer
    centre: Floats
    whitening: Floats

    def vector(self, voice: Voice) -> Floats:
        return (self.plain.vector(voice) - self.centre)[None] @ self.whitening


@dataclass(frozen=True, eq=False)
class EmbeddingScorer:
    space: Space
    cohort: Cohort

    def scores(self, trials: Trials, progress: Progress) -> Scores:
        space = self.space
        sides = space.plain.sides(trials, stage(progress, 0, 0.9))
        normaliser = adaptive_s_norm(space.plain.recipe.closest)
        scores = normalised_cosines(trials, space.vector, self.cohort, normaliser, stage(progress, 0.9, 1))
        scores = replace(scores, plain=np.column_stack([scores.plain, trials.likeness(*sides)[:, 1]]))
        distances = [np.linalg.norm(side - space.centre, axis=1, keepdims=True) for side in sides]
        return scores.extended(np.empty((len(trials), 0)), *distances)

    def arrays(self) -> Arrays:
        learned: Arrays = {"centre": self.space.centre, "whitening": self.space.whitening}
        return self.space.plain.arrays() | learned | nested("cohort", self.cohort.arrays())

    def describe(self) -> dict[str, str]:
        recipe = self.space.plain.recipe
        return self.space.plain.describe() | {
            "Channel compensation": f"WCCN with shrinkage {recipe.shrinkage:g}, learned on the background "
            f"and on simulated channels ({recipe.copies} for each recording).",
            "Normalisation": f"S-norm by each side's closest {recipe.closest} speakers in the cohort that "
            f"matches the other side: {self.cohort} speakers.",
        }
