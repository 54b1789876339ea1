"""The figure by which settings are chosen during training. Figures for reports come from `hilum evaluate`."""

import numpy as np
from sklearn.metrics import roc_auc_score

from .graphs import Floats
from .targets import Targets


def mean_auroc(targets: Targets, scores: Floats) -> float:
    """Over the findings that have both classes, and chance where none has."""
    aurocs = []
    for present, known, score in zip(targets.present.T > 0.5, targets.known.T > 0, scores.T, strict=True):
        if 0 < present[known].sum() < known.sum():
            aurocs.append(roc_auc_score(present[known], score[known]))
    return float(np.mean(aurocs)) if aurocs else 0.5
