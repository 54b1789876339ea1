"""Prints scikit-learn's figures for each case of a JSON file: scores, labels, and optional sample weights."""

import json
import sys
from pathlib import Path

import numpy as np
from scipy.special import logit
from sklearn.calibration import _sigmoid_calibration, calibration_curve
from sklearn.metrics import average_precision_score, brier_score_loss, roc_auc_score


def figures(case):
    scores, labels = np.array(case["scores"]), np.array(case["labels"])
    frequency, probability = calibration_curve(labels, scores, n_bins=10)
    counts = np.bincount(np.searchsorted(np.arange(1, 10) / 10, scores))
    slope, intercept = _sigmoid_calibration(logit(scores.clip(1e-7, 1 - 1e-7)), labels)
    weightings = [None, *case.get("weights", [])]
    return {
        "auroc": [roc_auc_score(labels, scores, sample_weight=weights) for weights in weightings],
        "averagePrecision": [average_precision_score(labels, scores, sample_weight=weights) for weights in weightings],
        "brier": brier_score_loss(labels, scores),
        "ece": np.average(abs(frequency - probability), weights=counts[counts > 0]),
        "platt": {"slope": -slope, "intercept": -intercept},
    }


print(json.dumps([figures(case) for case in json.loads(Path(sys.argv[1]).read_text())]))
