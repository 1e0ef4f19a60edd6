"""The systems by name: train one, or load one that is trained."""

import json
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from engine.errors import InputError
from engine.gmm.mixture import Mixture
from engine.parallel import in_threads
from engine.progress import Progress, silent
from engine.recording import Recording
from engine.systems.cache import file_hash, key_of, opened_cache
from engine.systems.calibration import Calibration
from engine.systems.conditions import CONDITIONS as CONDITIONS
from engine.systems.eigenchannel import Eigenchannel
from engine.systems.embedding import Embedding
from engine.systems.fusion import ALZ, SMM, Fusion
from engine.systems.gmm_ubm import GmmUbm
from engine.systems.labels import Classifier, Labeller
from engine.systems.model import FORMAT, Model
from engine.systems.provenance import Provenance
from engine.systems.recipe import Recipe, Setting, Value, under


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
DEFAULT_SYSTEM = "eigenchannel"
STARTERS = ("eigenchannel", "uws-smm")

STARTER_FOLDER = Path(__file__).parent / "starters"
MOST_MODEL_BYTES = 4 * 2**30  # unpacked


def recipe_for(system: str, overrides: Mapping[str, object] = {}) -> Recipe:
    """Checks the name and the settings, without training anything."""
    if system not in SYSTEMS:
        raise InputError(f"there is no system “{system}”; choose from {', '.join(SYSTEMS)}")
    return SYSTEMS[system].recipe.overridden(overrides)


def prepared_recipe(system: str, overrides: Mapping[str, object] = {}) -> Recipe:
    """Ready to fit: a pretrained network is fetched, checked and pinned by its hash."""
    recipe = recipe_for(system, overrides)
    return recipe.prepared() if isinstance(recipe, Embedding) else recipe


def train(
    system: str,
    background: Sequence[Recording],
    *,
    overrides: Mapping[str, object] = {},
    seed: int = 0,
    cache: Path | None = None,
    progress: Progress = silent,
) -> Model:
    """The same recordings, labels, settings and seed give the same model, from `cache` if it is there."""
    # Imported here because its statistics take longer to load than a trial takes to score.
    from engine.systems.training import fit_model

    recipe = prepared_recipe(system, overrides)
    if seed < 0:
        raise InputError("the seed must not be negative")
    with opened_cache(cache) as arrays:
        if cache is None:
            return fit_model(system, recipe, background, seed, arrays, progress)
        unsummed = replace(recipe, summed_enrol=False, summed_test=False)
        key = key_of(FORMAT, system, unsummed, seed, sorted(in_threads(training_identity, background)))
        path = cache / "models" / f"{key}.npz"
        with suppress(InputError):
            return replace(load_model(path), recipe=recipe)
        model = fit_model(system, recipe, background, seed, arrays, progress)
        model.save(path)
        return model


def training_identity(recording: Recording) -> str:
    content = file_hash(recording.path) if recording.path.is_file() else ""
    return repr(replace(recording, name=content, path=Path(), date=None, attributes={}))


def load_model(source: Path | str) -> Model:
    """A model file, or a starter by its name."""
    path = STARTER_FOLDER / f"{source}.npz" if source in STARTERS else Path(source)
    if not path.is_file():
        raise InputError(
            f"there is no such model file, and the starters are {', '.join(STARTERS)}", str(source)
        )
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            if sum(member.file_size for member in zipfile.ZipFile(file).infolist()) > MOST_MODEL_BYTES:
                raise InputError(f"a model may unpack to at most {MOST_MODEL_BYTES >> 30} GB", str(source))
            header = json.loads(archive["header"].tobytes())
            if header["format"] != FORMAT:
                raise InputError(
                    f"the model has format {header['format']}, not {FORMAT}: train it again", str(source)
                )
            arrays = dict(archive)
        recipe = recipe_for(header["system"], header["settings"])
        return Model(
            header["system"],
            recipe,
            recipe.restore(under("scorer", arrays)),
            Labeller(Classifier(**under("sex", arrays)), Classifier(**under("source", arrays))),
            Mixture(**under("segmenter", arrays)),
            Calibration(**under("calibration", arrays)),
            header["thresholds"],
            Provenance(**header["provenance"]),
        )
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError("this is not a model written by HASR, or it is damaged", str(source)) from error
