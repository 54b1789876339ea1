"""Fine-tunes one network, perhaps from teachers. A run that is cut short goes on from its last whole epoch."""

import copy
import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from .augment import augment, mix
from .dataset import Prepared
from .graphs import Floats
from .loss import cross_entropy
from .networks import DEVICE, Network
from .product import UsageError
from .recipe import Training
from .scoring import mean_auroc
from .task import Task

log = logging.getLogger(__name__)

WARM_UP = 0.05
WEIGHT_DECAY = 0.05
# The kept weights are a running average over about this share of the run.
AVERAGED_SHARE = 1 / 15


def _autocast() -> torch.autocast:
    """bfloat16 where the hardware has it. Emulated, it is slower than float32."""
    native = torch.cuda.is_bf16_supported(False) if DEVICE == "cuda" else torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(DEVICE, torch.bfloat16, enabled=native)


def rate_share(training: Training, step: int, steps_per_epoch: int) -> float:
    if training.schedule == "tenths":
        return 0.1 ** (step // steps_per_epoch)
    done = (step + 1) / (steps_per_epoch * training.epochs)
    return min(done / WARM_UP, 0.02 + 0.98 * math.cos(done * math.pi / 2) ** 2)


def _rows_to_learn(task: Task) -> Prepared:
    """Conditional training's first stage learns only from images in which some parent is present."""
    columns = [task.findings.index(parent) for parent in set(task.conditions.values())]
    return task.train.where((task.train.labels[:, columns] == 1).any(1)) if columns else task.train


def _opinion(teachers: Sequence[Network], images: Tensor, findings: list[str]) -> Tensor:
    with torch.no_grad(), _autocast():
        outputs = [teacher(images)[:, [teacher.design.findings.index(f) for f in findings]] for teacher in teachers]
    return torch.stack(outputs).float().sigmoid().mean(0)


@torch.no_grad()
def _tuning_logits(network: Network, task: Task, batch: int) -> Floats:
    logits = []
    for start in range(0, len(task.tune), batch):
        crops = task.tune.crops(range(start, min(start + batch, len(task.tune))), task.labelling.crop)
        with _autocast():
            logits.append(network(torch.from_numpy(crops).to(DEVICE) / 255).float().cpu().numpy())
    return np.concatenate(logits)


class Run(nn.Module):
    """All that changes as a network learns."""

    def __init__(self, network: Network, rate: float) -> None:
        super().__init__()
        self.network = network.train()
        self.average = copy.deepcopy(network).eval().requires_grad_(False)
        self.third_class = nn.Linear(network.head.in_features, network.head.out_features)
        self.third_class.load_state_dict(network.head.state_dict())
        self.to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
        learnt = [parameter for parameter in self.parameters() if parameter.requires_grad]
        groups = [
            {"params": [parameter for parameter in learnt if parameter.ndim > 1], "weight_decay": WEIGHT_DECAY},
            {"params": [parameter for parameter in learnt if parameter.ndim <= 1], "weight_decay": 0},
        ]
        self.optimiser = torch.optim.AdamW(groups, rate, fused=True)

    def learn(self, images: Tensor, present: Tensor, known: Tensor, doubtful: Tensor | None, rate: float) -> float:
        with _autocast():
            embeddings = self.network.embed(images).float()
        third = None if doubtful is None else (self.third_class(embeddings), doubtful)
        loss = cross_entropy(self.network.head(embeddings), present, known, third).mean()
        for group in self.optimiser.param_groups:
            group["lr"] = rate
        self.optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        self.optimiser.step()
        return loss.item()

    def blend(self, share: float) -> None:
        for averaged, live in zip(self.average.state_dict().values(), self.network.state_dict().values(), strict=True):
            if averaged.is_floating_point():
                averaged.lerp_(live, share)

    def save(self, path: Path, epochs: int) -> None:
        draft = path.with_suffix(".part")
        torch.save({"weights": self.state_dict(), "optimiser": self.optimiser.state_dict(), "epochs": epochs}, draft)
        draft.replace(path)

    def resume(self, path: Path) -> int:
        if not path.exists():
            return 0
        state = torch.load(path, DEVICE, weights_only=True)
        self.load_state_dict(state["weights"])
        self.optimiser.load_state_dict(state["optimiser"])
        return int(state["epochs"])


def finetune(
    network: Network, teachers: Sequence[Network], task: Task, training: Training, seed: int, state: Path
) -> Network:
    """`state` is the file that the run resumes from."""
    labelling = task.labelling
    for teacher in teachers:
        if (
            not set(task.findings) <= set(teacher.design.findings)
            or teacher.design.conditional != labelling.conditional
        ):
            raise UsageError("A teacher must have learnt every finding of its student, and be as conditional as it is.")
        teacher.to(DEVICE).eval()
    rows = _rows_to_learn(task)
    targets = task.targets(rows)
    torch.manual_seed(seed)
    design = replace(network.design, findings=task.findings, conditional=labelling.conditional)
    run = Run(network if network.design == design else Network(design, network.backbone), training.rate)
    steps = math.ceil(len(rows) / training.batch)

    for epoch in range(run.resume(state), training.epochs):
        torch.manual_seed(int(np.random.SeedSequence([seed, epoch]).generate_state(1)[0]))
        drawn = torch.multinomial(torch.from_numpy(rows.weights), steps * training.batch, replacement=True)
        losses = []
        for step, batch in enumerate(drawn.view(steps, -1).tolist(), epoch * steps):
            pixels, corners = torch.from_numpy(rows.pixels(batch)), torch.tensor(rows.corners(batch, labelling.crop))
            images, present, known, doubtful = mix(
                training.mixup,
                augment(pixels.to(DEVICE), corners.to(DEVICE)),
                *(
                    torch.from_numpy(part[batch]).to(DEVICE)
                    for part in (targets.present, targets.known, targets.doubtful)
                ),
            )
            if teachers:
                present = present.lerp(known * _opinion(teachers, images, task.findings), training.teacher_share)
            rate = training.rate * rate_share(training, step, steps)
            losses.append(
                run.learn(images, present, known, doubtful if labelling.uncertain == "third-class" else None, rate)
            )
            run.blend(min(1, 1 / (AVERAGED_SHARE * steps * training.epochs)))
        if not np.isfinite(losses).all():
            raise UsageError(f"The loss of {design.architecture} is no longer a number. Try a lower --rate.")
        run.save(state, epoch + 1)
        auroc = mean_auroc(task.truth, _tuning_logits(run.average, task, training.batch))
        log.info("%s, epoch %d: loss %.4f, tuning AUROC %.4f", design.architecture, epoch + 1, np.mean(losses), auroc)
    return run.average.cpu()
