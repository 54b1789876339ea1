"""An XGBoost model for each finding (Giacomello et al., section V-C)."""

import json
from dataclasses import dataclass

import numpy as np
import onnx
import xgboost

from ..graphs import Floats
from ..targets import Targets
from .inputs import TreeInputs
from .node import Tree


@dataclass(frozen=True)
class BoostingSettings:
    rounds: int
    depth: int
    rate: float
    # Of the inputs, drawn for each tree.
    share: float = 1


@dataclass(frozen=True)
class Boosted:
    inputs: TreeInputs
    boosters: list[xgboost.Booster]
    prevalence: Floats

    def predict(self, embeddings: Floats) -> Floats:
        inputs = self.inputs.of(embeddings)
        return np.stack([booster.inplace_predict(inputs) for booster in self.boosters], 1)

    def graph(self) -> onnx.ModelProto:
        trees = []
        for finding, booster in enumerate(self.boosters):
            for tree in json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]:
                left, right, feature = (
                    np.array(tree[key]) for key in ("left_children", "right_children", "split_indices")
                )
                # One list holds thresholds and leaf values. XGBoost goes left only strictly under a threshold.
                conditions = np.array(tree["split_conditions"], np.float32)
                trees.append(
                    Tree(left, right, feature, np.nextafter(conditions, np.float32(-np.inf)), conditions, finding)
                )
        return self.inputs.graph("embedding", trees, np.log(self.prevalence / (1 - self.prevalence)), "Sigmoid")


def fit_boosted(
    embeddings: Floats, targets: Targets, weights: Floats, inputs: TreeInputs, settings: BoostingSettings, seed: int
) -> Boosted:
    matrix = xgboost.QuantileDMatrix(inputs.of(embeddings))
    prevalence = targets.prevalence(weights)
    parameters = {
        "objective": "binary:logistic",
        "max_depth": settings.depth,
        "eta": settings.rate,
        # From a base at the prevalence, a rare finding's first Newton steps would be enormous.
        "max_delta_step": 1,
        "colsample_bytree": settings.share,
        "seed": seed,
    }
    boosters = []
    for present, known, base in zip(targets.present.T, targets.known.T, prevalence, strict=True):
        matrix.set_info(label=present, weight=weights * known)
        boosters.append(xgboost.train({**parameters, "base_score": float(base)}, matrix, settings.rounds))
    return Boosted(inputs, boosters, prevalence)
