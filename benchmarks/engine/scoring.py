"""Scoring as whole commands, from WAV files to a file of T-normed scores, with nothing cached.

Each side starts with the `uws-smm` starter's UBM and cohort in its own format. Kaldi has no linear cepstra,
so its scores cost the same work as ours but do not equal them.
"""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.engine import kaldi
from benchmarks.engine.commands import timed
from benchmarks.engine.material import SET3, Material
from benchmarks.figures import Figure, race, speed_up
from engine.features.frames import RATE
from engine.formats.recordings import write_recordings
from engine.recording import Recording
from engine.systems.catalogue import load_model
from engine.systems.gmm_ubm import COHORT_STEP, GmmScorer

MODELS = 200
TESTS = 300
SECONDS = 20
REPEATS = 3
SEX, SOURCE = "f", "phone"  # every recording is labelled so, and therefore one cohort serves all trials

# The threshold keeps about the share of these frames that HASR's detector keeps.
FEATURES = f"""
for side in enrol test; do
    own=$side.$CORE
    {kaldi.MFCC} scp:$own ark:$own.mfcc
    compute-vad --vad-energy-mean-scale=1 --vad-energy-threshold=2.1 ark:$own.mfcc ark:$own.vad
    add-deltas ark:$own.mfcc ark:- | select-feats 1-39,41-51 ark:- ark:- |
        select-voiced-frames ark:- ark,s,cs:$own.vad ark:$own.speech
    compute-cmvn-stats ark:$own.speech ark:- |
        apply-cmvn --norm-vars=true ark,s,cs:- ark:$own.speech ark,scp:$own.feats,$own.scp
    gmm-gselect --n=5 ubm.mdl ark:$own.feats ark,scp:$own.top,$own.top.scp
done
"""
# Enrolling from the best five components alone is less work than HASR does, which uses them all.
ENROLMENT = """
while read name place; do
    echo "$name $place" |
        gmm-global-acc-stats --update-flags=m --gselect=scp:enrol.$CORE.top.scp ubm.mdl scp:- - |
        gmm-global-sum-accs - - prior.acc |
        gmm-global-est --update-flags=m --remove-low-count-gaussians=false ubm.mdl - $name.mdl
done < enrol.$CORE.scp
"""
# Only gmm-compute-likes takes many models in one process, and it is slower, as it cannot skip components.
# The cores divide the models and not the tests, so that a process is started only once for each model.
LIKELIHOODS = """
cat test.*.feats > feats.$CORE
cat test.*.top > top.$CORE
while read name; do
    gmm-global-get-frame-likes --average=true --gselect=ark,s,cs:top.$CORE \\
        $name.mdl ark:feats.$CORE ark,t:$name.likes
done < models.$CORE
"""
# The UBM's likelihood is the same for a model and for the cohort, so T-norm cancels it.
T_NORM = """
awk 'FILENAME ~ /^cohort/ { count[$1]++; sum[$1] += $2; squares[$1] += $2 * $2; next }
    { mean = sum[$1] / count[$1]
      deviation = sqrt(squares[$1] / count[$1] - mean * mean)
      print substr(FILENAME, 1, index(FILENAME, ".") - 1), $1, ($2 - mean) / deviation
    }' cohort*.likes enrol*.likes > scores.txt
"""


def write_trials(material: Material, folder: Path) -> list[str]:
    """Write the WAV files and each side's lists, and return the names of the enrolments."""
    enrolments, tests = [f"enrol{i:04}" for i in range(MODELS)], [f"test{i:04}" for i in range(TESTS)]
    recordings = [
        Recording(name, folder / f"{name}.wav", sex=SEX, source=SOURCE) for name in enrolments + tests
    ]
    pieces = np.concatenate(material.sounds).reshape(-1, SECONDS * RATE)[: len(recordings)]
    for recording, samples in zip(recordings, pieces, strict=True):
        soundfile.write(recording.path, samples, RATE, "PCM_16")
    write_recordings(folder / "recordings.csv", recordings)
    rows = [("enrol", "test"), *product(enrolments, tests)]
    (folder / "trials.csv").write_text("".join(f"{enrol},{test}\n" for enrol, test in rows))
    for side, names in {"enrol": enrolments, "test": tests}.items():
        kaldi.write_lists(folder, side, [f"{name} {name}.wav" for name in names])
    return enrolments


def write_starter(folder: Path) -> list[str]:
    """Write the starter's UBM and cohort for Kaldi, and return the names of the cohort's models."""
    scorer = load_model("uws-smm").scorer
    assert isinstance(scorer, GmmScorer)
    ubm, cohort = scorer.ubms[""], scorer.cohorts[SEX, SOURCE]
    kaldi.write_mixture(folder / "ubm.mdl", ubm)
    kaldi.write_prior(folder / "prior.acc", ubm, scorer.recipe.relevance)
    names = [f"cohort{i:04}" for i in range(len(cohort))]
    for name, shift in zip(names, cohort, strict=True):
        means = ubm.means + shift * COHORT_STEP * ubm.deviations
        kaldi.write_mixture(folder / f"{name}.mdl", replace(ubm, means=means))
    return names


def hasr_scores(folder: Path) -> None:
    """Each run has a new data folder, and so an empty cache."""
    lists: list[str | Path] = ["--recordings", folder / "recordings.csv", "--trials", folder / "trials.csv"]
    timed(
        Path(tempfile.mkdtemp(dir=folder)), "hasr", "score", "uws-smm", *lists, "--out", folder / "scores.csv"
    )


def kaldi_scores(folder: Path) -> None:
    kaldi.run(folder, FEATURES + ENROLMENT)
    kaldi.run(folder, LIKELIHOODS)
    kaldi.run(folder, T_NORM, processes=1)


def frames_figure(folder: Path) -> Figure:
    """Scoring takes time in proportion to the speech, so the race is fair only if both find as much."""
    kaldi.run(folder, "feat-to-len ark:feats.0 ark,t:lengths", processes=1)
    theirs = int(np.loadtxt(folder / "lengths", usecols=1).sum())
    ours = sum(
        len(SET3.extract(soundfile.read(path, dtype="float32")[0])) for path in folder.glob("test*.wav")
    )
    beside = f"HASR {ours:,}, Kaldi {theirs:,}"
    return Figure("  Kaldi's frames of test speech over HASR's", theirs / ours, at_most=1.05, beside=beside)


def scoring_figures(material: Material) -> Iterator[Figure]:
    kaldi.require()
    folder = material.folder / "scoring"
    folder.mkdir(exist_ok=True)
    enrolments, cohort = write_trials(material, folder), write_starter(folder)
    kaldi.write_lists(folder, "models", cohort + enrolments)
    contenders: dict[str, Callable[[], object]] = {
        "HASR": partial(hasr_scores, folder),
        "Kaldi": partial(kaldi_scores, folder),
    }
    seconds = race(contenders, REPEATS)
    for name, lines in {"scores.csv": MODELS * TESTS + 1, "scores.txt": MODELS * TESTS}.items():
        if len((folder / name).read_text().splitlines()) != lines:
            raise RuntimeError(f"{name} does not hold a score for every trial")
    name = f"Scoring {MODELS} by {TESTS} WAVs of {SECONDS} s, cohort of {len(cohort)}, against Kaldi"
    yield speed_up(name, seconds, "Kaldi", 2)
    yield frames_figure(folder)
