"""The linear layer on a frozen embedding."""

from dataclasses import dataclass

import numpy as np
import torch

from .graphs import Floats
from .loss import cross_entropy
from .targets import Targets

MAX_STEPS = 60


@dataclass(frozen=True)
class Head:
    weights: Floats
    bias: Floats

    def logits(self, embeddings: Floats) -> Floats:
        return embeddings @ self.weights.T + self.bias

    def predict(self, embeddings: Floats) -> Floats:
        return torch.from_numpy(self.logits(embeddings)).sigmoid().numpy()

    def to_bytes(self) -> bytes:
        return np.concatenate([self.weights.ravel(), self.bias]).astype("<f4").tobytes()


def fit_head(embeddings: Floats, targets: Targets, weights: Floats, penalty: float) -> Head:
    """Logistic regression. A weight's penalty grows with its channel's mean square, as it would under dropout."""
    centre = embeddings.mean(0)
    squares = np.square(embeddings).mean(0)
    scale = np.sqrt(squares + 0.01 * squares.mean() + np.finfo(np.float32).tiny)
    inputs = torch.from_numpy((embeddings - centre) / scale)
    present, known, doubtful = (torch.from_numpy(part) for part in (targets.present, targets.known, targets.doubtful))
    shares = torch.from_numpy(weights / weights.sum())
    prevalence = torch.from_numpy(targets.prevalence(weights))
    findings, classes = len(prevalence), 2 if doubtful.any() else 1
    # A rare finding's loss is flatter. Unless it is scaled up, the penalty leaves that finding almost no weights.
    curvature = prevalence * (1 - prevalence)
    slopes = torch.zeros(classes * findings, inputs.shape[1], requires_grad=True)
    intercepts = prevalence.logit().repeat(classes).requires_grad_()
    optimiser = torch.optim.LBFGS([slopes, intercepts], max_iter=MAX_STEPS, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        logits = torch.nn.functional.linear(inputs, slopes, intercepts)
        third = (logits[:, findings:], doubtful) if classes == 2 else None
        fit = shares @ cross_entropy(logits[:, :findings], present, known, third)
        total = (fit / curvature).sum() + penalty * slopes.square().sum() / 2
        total.backward()  # type: ignore[no-untyped-call]
        return total

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    fitted = slopes.detach().numpy()[:findings] / scale
    return Head(fitted, intercepts.detach().numpy()[:findings] - fitted @ centre)
