"""Fits the gate's network."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..networks import DEVICE
from .examples import Batch, Source, draw_batch
from .network import FRONTAL, GateNetwork, quick_depthwise

BATCH = 48
LEARNING_RATE = 1e-3
SMOOTHING = 0.02
# Archives file a few laterals and abdomens as frontal chests. Once the network can tell, it is not taught otherwise.
MISLABELLED_BELOW = 0.1
SAVE_EVERY = 100

log = logging.getLogger(__name__)


def loss_of(network: GateNetwork, batch: Batch, doubts_labels: bool) -> tuple[Tensor, list[float]]:
    """The loss, and how far each picture's probability of being frontal is from the truth."""
    views, turns, inverted = batch.views.to(DEVICE), batch.turns.to(DEVICE), batch.inverted.to(DEVICE)
    with torch.autocast(DEVICE, torch.bfloat16):
        view_logits, turn_logits, inverted_logit = network(batch.images.to(DEVICE))
    target = inverted * (1 - SMOOTHING) + SMOOTHING / 2
    orientation = functional.cross_entropy(turn_logits, turns, reduction="none", label_smoothing=SMOOTHING)
    orientation += functional.binary_cross_entropy_with_logits(inverted_logit[:, 0], target, reduction="none")
    view = functional.cross_entropy(view_logits, views, reduction="none", label_smoothing=SMOOTHING)
    frontal, believed = views == FRONTAL, view_logits.detach().softmax(1)[:, FRONTAL]
    trusted = ~(frontal & (believed < MISLABELLED_BELOW) & doubts_labels)
    return ((view + orientation * frontal) * trusted).mean(), ((believed - frontal.float()).abs() * trusted).tolist()


class Run:
    """All that changes in training, so that a run that is resumed ends as it would have."""

    def __init__(self, network: GateNetwork, sources: Sequence[Source], steps: int, seed: int) -> None:
        self.network, self.sources, self.steps = network, sources, steps
        self.rng = np.random.default_rng(seed)
        self.optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=0.05, fused=True)
        self.schedule = torch.optim.lr_scheduler.OneCycleLR(self.optimiser, LEARNING_RATE, steps, pct_start=0.08)

    @property
    def done(self) -> int:
        return self.schedule.last_epoch

    def step(self) -> float:
        batch = draw_batch(self.rng, self.sources, BATCH)
        loss, errors = loss_of(self.network, batch, self.done >= self.steps / 5)
        self.optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 2)
        self.optimiser.step()
        self.schedule.step()
        for (source, index), error in zip(batch.origins, errors, strict=True):
            source.note(index, error)
        return loss.item()

    def save(self, path: Path) -> None:
        parts = [part.state_dict() for part in (self.network, self.optimiser, self.schedule)]
        errors = [source.errors.tolist() for source in self.sources]
        draft = path.with_suffix(".part")
        torch.save((parts, errors, self.rng.bit_generator.state, torch.get_rng_state()), draft)
        draft.replace(path)

    def resume(self, path: Path) -> None:
        parts, errors, self.rng.bit_generator.state, torch_state = torch.load(path, "cpu", weights_only=True)
        torch.set_rng_state(torch_state)
        self.network.load_state_dict(parts[0])
        self.optimiser.load_state_dict(parts[1])
        self.schedule.load_state_dict(parts[2])
        for source, saved in zip(self.sources, errors, strict=True):
            source.errors[:] = saved


def train(network: GateNetwork, sources: Sequence[Source], steps: int, seed: int, state: Path) -> None:
    """`state` is the file that the run resumes from."""
    network.to(DEVICE, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    run = Run(network, sources, steps, seed)
    if state.exists():
        run.resume(state)
    with quick_depthwise(network):
        while run.done < steps:
            losses = [run.step() for _ in range(min(SAVE_EVERY, steps - run.done))]
            run.save(state)
            log.info("gate, step %d of %d: loss %.3f", run.done, steps, np.mean(losses))
    network.cpu().eval()
