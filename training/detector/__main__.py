"""Train the speech detector. docs/speech-detection.md gives the folders behind the shipped weights."""

import argparse
from pathlib import Path

import numpy as np

from engine.features.speech import BANDS, WEIGHTS
from training.detector.fit import fit
from training.detector.material import gather
from training.detector.scenes import FRAMES, scene

parser = argparse.ArgumentParser(prog="python -m training.detector")
parser.add_argument("--speech", type=Path, nargs="+", required=True, help="folders of clean speech")
parser.add_argument("--music", type=Path, nargs="+", required=True, help="folders of instrumental music")
parser.add_argument("--noise", type=Path, nargs="+", required=True, help="folders or files of noise")
parser.add_argument("--rooms", type=Path, required=True, help="a folder of impulse responses")
parser.add_argument("--instruments", type=Path, required=True, help="a SoundFont 2 file")
parser.add_argument("--cache", type=Path, required=True, help="a folder that keeps decoded sound")
parser.add_argument("--scenes", type=int, default=40000, help="each lasts 5 s and takes 64 KB of memory")
parser.add_argument("--steps", type=int, default=15000)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--out", type=Path, default=WEIGHTS)
options = parser.parse_args()

random = np.random.default_rng(options.seed)
options.cache.mkdir(parents=True, exist_ok=True)
material = gather(
    random, options.speech, options.music, options.noise, options.rooms, options.instruments, options.cache
)
powers = np.empty((options.scenes, FRAMES, BANDS), np.float32)
labels = np.empty((options.scenes, FRAMES), np.float32)
for number in range(options.scenes):
    powers[number].T[:], labels[number] = scene(random, material)
arrays = fit(random, powers, labels, options.steps)
np.savez(options.out, allow_pickle=False, **arrays)
