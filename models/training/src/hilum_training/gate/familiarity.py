"""How far an embedding lies from the training data: a Mahalanobis distance under a low-rank covariance."""

from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from ..graphs import Floats, export_module, halve_weights, run, session

RANK = 64
FLAGGED_SHARE = 0.015


class Distance(nn.Module):
    """Probabilistic PCA (Tipping and Bishop, 1999): the leading axes keep their variances, and the rest share one.

    Embeddings are scaled to unit length first, because their length grows with disease and not with strangeness.
    The result is about 1 for a typical training image.
    """

    def __init__(self, train: Floats) -> None:
        super().__init__()
        points = nn.functional.normalize(torch.tensor(train, dtype=torch.float64))
        count, width = points.shape
        rank = min(RANK, count // 4, width // 2)
        variances, axes = (each.flip(-1).float() for each in torch.linalg.eigh(points.T.cov()))
        variances = variances.clamp(min=1e-12)
        self.centre = nn.Buffer(points.mean(0).float())
        self.axes = nn.Buffer(axes[:, :rank].contiguous())
        self.precisions = nn.Buffer(1 / (variances[:rank] * width))
        self.rest_precision = float(1 / variances[rank:].mean() / width)

    def forward(self, embedding: Tensor) -> Tensor:
        offset = nn.functional.normalize(embedding) - self.centre
        along = offset @ self.axes
        rest = offset - nn.functional.linear(along, self.axes)
        squares = (along * along * self.precisions).sum(1, keepdim=True)
        return (squares + (rest * rest).sum(1, keepdim=True) * self.rest_precision).sqrt()


def fit_familiarity(train: Floats, tune: Floats, path: Path) -> float:
    """Writes the graph, and returns the distance beyond which `FLAGGED_SHARE` of the tuning images lie."""
    example = {"embedding": torch.ones(2, train.shape[1])}
    model = halve_weights(export_module(Distance(train), example, ["distance"]))
    onnx.save(model, path)
    return float(np.quantile(run(session(model), tune.astype(np.float32)), 1 - FLAGGED_SHARE))
