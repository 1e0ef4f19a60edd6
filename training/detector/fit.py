"""The network in PyTorch, its fit to labelled scenes, and its export for numpy."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from engine.features.frames import Floats
from engine.features.speech import BANDS, DILATIONS, relative_levels
from training.detector.scenes import FRAMES

CHANNELS = 48
BATCH_FRAMES = 8192
# Short crops teach the network to judge a clip that ends before its context does.
CROPS = (FRAMES, FRAMES, FRAMES, 128, 128, 64, 24)
RIPPLES = np.cos(np.pi * np.outer(np.arange(9), np.linspace(0, 1, BANDS)))


class Network(nn.Module):
    """The same arithmetic as `engine.features.speech.network`, on (scenes, frames, bands)."""

    def __init__(self, sample: Floats) -> None:
        super().__init__()
        # Neighbouring bands rise and fall together. Whitening lets the fit see the harmonics between them.
        values, vectors = np.linalg.eigh(np.cov(sample.T))
        self.centre = torch.tensor(sample.mean(axis=0))
        self.whitener = torch.tensor(vectors * (values + 1) ** -0.4 @ vectors.T, dtype=torch.float32)
        widths = [BANDS] + [CHANNELS] * (len(DILATIONS) - 1)
        self.layers = nn.ModuleList(nn.Linear(3 * width, CHANNELS) for width in widths)
        self.output = nn.Linear(CHANNELS, 1)

    def forward(self, levels: Tensor) -> Tensor:
        hidden, count = (levels - self.centre) @ self.whitener, levels.shape[1]
        for number, (layer, step) in enumerate(zip(self.layers, DILATIONS, strict=True)):
            padded = functional.pad(hidden, (0, 0, step, step))
            outputs = layer(torch.cat([padded[:, :count], hidden, padded[:, 2 * step :]], dim=2)).relu()
            hidden = hidden + outputs if number else outputs
        return self.output(hidden)[..., 0]

    def arrays(self) -> dict[str, Floats]:
        """Return the weights as the engine reads them, with the whitening folded into the first layer."""
        state = self.state_dict()
        named = {
            "centre": self.centre,
            "output": state["output.weight"][0],
            "output_bias": state["output.bias"],
        }
        for number in range(len(DILATIONS)):
            taps = state[f"layers.{number}.weight"].reshape(CHANNELS, 3, -1).transpose(0, 1)
            named[f"taps{number}"] = taps if number else taps @ self.whitener.T
            named[f"bias{number}"] = state[f"layers.{number}.bias"]
        return {name: np.ascontiguousarray(value.numpy()) for name, value in named.items()}


def batches(random: Generator, powers: Floats, labels: Floats) -> Iterator[tuple[Tensor, Tensor]]:
    """Yield levels (scenes, frames, bands) and labels for ever, each time mixed and coloured anew."""
    speechless = np.flatnonzero(~labels.any(axis=1))
    while True:
        length = int(random.choice(CROPS))
        count, start = BATCH_FRAMES // length, random.integers(FRAMES - length + 1)
        chosen, crop = random.integers(len(powers), size=count), slice(start, start + length)
        mixed = powers[chosen, crop]
        # The powers of unrelated sounds add, near enough, so new mixtures need no new transforms.
        added = count // 4
        gains = 10 ** random.uniform(-3, -0.7, (added, 1, 1)).astype(np.float32)
        mixed[:added] += gains * powers[random.choice(speechless, added), crop]
        mixed *= np.exp(random.normal(0, 0.4, (count, 1, len(RIPPLES))) @ RIPPLES).astype(np.float32)
        levels = np.stack([relative_levels(each.T).T for each in mixed])
        yield torch.from_numpy(levels).contiguous(), torch.from_numpy(labels[chosen, crop])


def loss(log_odds: Tensor, labels: Tensor) -> Tensor:
    """Return the cross-entropy, in which the frames beside a word's edge count little."""
    near, within = (sign * functional.max_pool1d(sign * labels[:, None], 5, 1, 2)[:, 0] for sign in (1, -1))
    weight = 1 - 0.7 * (near - within)
    # Calling a pause between words speech costs little. Calling music speech costs a wrong answer.
    weight = weight * (2 - labels.amax(dim=1, keepdim=True))
    return functional.binary_cross_entropy_with_logits(log_odds, labels, weight)


def fit(random: Generator, powers: Floats, labels: Floats, steps: int) -> dict[str, Floats]:
    """Return weights fitted to band powers (scenes, frames, bands) and their labels (scenes, frames)."""
    torch.manual_seed(int(random.integers(2**32)))
    stream = batches(random, powers, labels)
    network = Network(np.concatenate([next(stream)[0].numpy().reshape(-1, BANDS) for _ in range(20)]))
    matrices = {name: each for name, each in network.layers.named_parameters() if each.ndim == 2}
    others = [each for each in network.layers.parameters() if each.ndim == 1]
    optimisers = [
        torch.optim.Muon(list(matrices.values()), lr=0.015, weight_decay=0.03),
        torch.optim.Adam([*others, *network.output.parameters()], lr=0.003),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda step: min((step + 1) / 50, 1 - step / steps))
        for each in optimisers
    ]
    total = 0.0
    for step in range(1, steps + 1):
        levels, truth = next(stream)
        with torch.autocast("cpu", torch.bfloat16):
            log_odds = network(levels)
        cost = loss(log_odds.float(), truth)
        network.zero_grad()
        cost.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        total += cost.item()
        if step % 500 == 0:
            print(f"step {step}: loss {total / 500:.4f}", flush=True)
            total = 0
    return network.arrays()
