"""The systems by name: train one, or load one that is trained."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from engine.audio.channels.scenes import NO_SOUNDS, Sounds
from engine.errors import InputError
from engine.gmm.mixture import Mixture
from engine.parallel import in_threads
from engine.progress import Progress, silent
from engine.recording import Recording
from engine.systems.cache import file_hash, key_of, opened_cache
from engine.systems.calibration import Calibration
from engine.systems.conditions import CONDITIONS as CONDITIONS
from engine.systems.eigenchannel import Eigenchannel
from engine.systems.embedding import Campplus, CosineScorer, Embedding
from engine.systems.fusion import ALZ, SMM, Fusion
from engine.systems.gmm_ubm import GmmUbm
from engine.systems.labels import Classifier, Labeller
from engine.systems.model import FORMAT, Model
from engine.systems.provenance import Provenance
from engine.systems.recipe import SETTINGS_OF_USE, Recipe, Setting, Value, under
from engine.systems.starters import CAMPPLUS, SMALL_BACKGROUND, STARTERS, starter_content


@dataclass(frozen=True)
class System:
    summary: str
    recipe: Recipe

    @property
    def settings(self) -> dict[str, Value]:
        """The defaults."""
        return self.recipe.values()

    @property
    def options(self) -> list[Setting]:
        """Each setting with its default, help, and choices or limits."""
        return self.recipe.options()


SYSTEMS = {
    "eigenchannel": System("A channel-compensated GMM-UBM on MFCC and LFCC, with ZT-norm", Eigenchannel()),
    CAMPPLUS: System("3D-Speaker's pretrained CAM++ network, with WCCN and S-norm", Campplus()),
    "embedding": System("A pretrained ONNX network that you choose, with WCCN and S-norm", Embedding()),
    "uws-smm": System("Swansea's SMM: 512 components, top 5, T-norm", SMM),
    "uws-smm-bilateral": System("SMM, scored both ways round", replace(SMM, bilateral=True)),
    "uws-alz": System("Swansea's ALIZE system: 2,048 components for each sex, T-norm", ALZ),
    "uws-alz-raw": System("ALZ without T-norm", replace(ALZ, t_norm=False)),
    "uws-fusion": System("A learned weighted sum of SMM SET1 bilateral, ALZ SET2 and ALZ SET1", Fusion()),
    "cst": System(
        "CST: MFCC, pitch detection, 1,024 components for each sex, T-norm",
        GmmUbm(
            front_end="CST",
            components=1024,
            ubm_per_sex=True,
            balance_sources=True,
            iterations=6,
            cohort_female=368,
            cohort_male=248,
        ),
    ),
}
FORMAT_1_CAVEAT = (
    "This model was calibrated by HASR 0.1, and takes a shared room, line or language for a shared speaker. "
    "Its ratios can be far too strong, so prefer a model of this release."
)
MOST_MODEL_BYTES = 4 * 2**30  # unpacked


def recipe_for(system: str, overrides: Mapping[str, object] = {}) -> Recipe:
    """Checks the name and the settings, without training anything."""
    if system not in SYSTEMS:
        raise InputError(f"there is no system “{system}”; choose from {', '.join(SYSTEMS)}")
    return SYSTEMS[system].recipe.overridden(overrides)


def train(
    system: str,
    background: Sequence[Recording],
    *,
    overrides: Mapping[str, object] = {},
    seed: int = 0,
    corpora: Sequence[Sequence[Recording]] = (),
    sounds: Sounds = NO_SOUNDS,
    cache: Path | None = None,
    progress: Progress = silent,
) -> Model:
    """The same recordings, labels, settings and seed give the same model, from `cache` if it is there.

    Calibration also learns from the `corpora`, which hold other kinds of speech, and uses the real `sounds`
    in its simulated scenes. Without a background, `embedding` gives its network's plain cosines.
    """
    # Imported here because their statistics take longer to load than a trial takes to score.
    from engine.systems.adaptation import adapt_model
    from engine.systems.training import fit_system

    recipe = recipe_for(system, overrides).prepared()
    if seed < 0:
        raise InputError("the seed must not be negative")
    if isinstance(recipe, Embedding) and not (background or corpora):
        return plain_network(recipe)
    with opened_cache(cache) as arrays:
        if should_adapt(system, recipe, background):
            if corpora:
                raise InputError(
                    f"a background of under {SMALL_BACKGROUND} speakers adapts the starter, which takes no "
                    "other corpus: add its recordings to the background, or set adapt_starter=no"
                )
            return adapt_model(load_model(system), recipe, background, seed, arrays, progress)
        fit = partial(fit_system, system, recipe, background, corpora, sounds, seed, arrays, progress)
        if cache is None:
            return fit().model()
        unsummed = replace(recipe, summed_enrol=False, summed_test=False)
        material = [sorted(in_threads(training_identity, each)) for each in (background, *corpora)]
        path = cache / "models" / f"{key_of(FORMAT, system, unsummed, seed, material, sounds)}.npz"
        with suppress(InputError):
            return replace(load_model(path), recipe=recipe)
        model = fit().model()
        model.save(path)
        return model


def should_adapt(system: str, recipe: Recipe, background: Sequence[Recording]) -> bool:
    """Whether the system has a starter, the background is small, and no setting asks for another model."""
    usual, speakers = SYSTEMS[system].settings, {recording.speaker for recording in background}
    alike = all(
        value == usual[name] for name, value in recipe.values().items() if name not in SETTINGS_OF_USE
    )
    return system in STARTERS and alike and len(speakers) < SMALL_BACKGROUND


def plain_network(recipe: Embedding) -> Model:
    """A network's cosines as raw scores. A starter lends the parts that split summed calls."""
    return replace(
        load_model("uws-smm"),
        system="embedding",
        recipe=recipe,
        scorer=CosineScorer(recipe, recipe.read_network()),
        calibration=None,
        thresholds={},
        provenance=Provenance(
            [], [], 0, {}, "It has no background, so it gives plain cosines and no likelihood ratios."
        ),
    )


def training_identity(recording: Recording) -> str:
    content = file_hash(recording.path) if recording.path.is_file() else ""
    return repr(replace(recording, name=content, path=Path(), date=None, attributes={}))


def load_model(source: Path | str) -> Model:
    """A model file, a starter by its name, or an ONNX network for its plain cosines."""
    if source not in STARTERS and not Path(source).is_file():
        raise InputError(
            f"there is no such model file, and the starters are {', '.join(STARTERS)}", str(source)
        )
    if Path(source).suffix.lower() == ".onnx":
        return plain_network(Embedding(network=str(source)).prepared())
    try:
        opened = io.BytesIO(starter_content(str(source))) if source in STARTERS else Path(source).open("rb")  # noqa: SIM115
        with opened as file, np.lib.npyio.NpzFile(file) as archive:
            if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > MOST_MODEL_BYTES:
                raise InputError(f"a model may unpack to at most {MOST_MODEL_BYTES >> 30} GB", str(source))
            header = json.loads(archive["header"].tobytes())
            if header["format"] > FORMAT:
                raise InputError(
                    f"the model has format {header['format']}, which needs a later HASR: upgrade", str(source)
                )
            arrays = dict(archive)
        if header["format"] == 1:
            header["settings"]["speech_only"] = False
            header["provenance"]["caveat"] = f"{FORMAT_1_CAVEAT} {header['provenance']['caveat']}".strip()
        recipe = recipe_for(header["system"], header["settings"])
        return Model(
            header["system"],
            recipe,
            recipe.restore(under("scorer", arrays)),
            Labeller(Classifier(**under("sex", arrays)), Classifier(**under("source", arrays))),
            Mixture(**under("segmenter", arrays)),
            Calibration.restore(stages) if (stages := under("calibration", arrays)) else None,
            header["thresholds"],
            Provenance(**header["provenance"]),
        )
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError("this is not a model written by HASR, or it is damaged", str(source)) from error
