"""A random forest for each finding (Giacomello et al., section V-C)."""

from dataclasses import dataclass

import numpy as np
import onnx
from sklearn.ensemble import RandomForestRegressor

from ..graphs import Floats
from ..targets import Targets
from .inputs import TreeInputs
from .node import Tree, at_or_under

# How much of the output is the finding's prevalence, so that a forest never says "never".
PRIOR_SHARE = 0.01


@dataclass(frozen=True)
class ForestSettings:
    trees: int
    depth: int
    min_split: int
    min_leaf: int
    # Of the images, drawn for each tree.
    share: float = 1


@dataclass(frozen=True)
class Forest:
    """Regression trees: on labels of 0 and 1 they split as Gini impurity does, and they take soft targets too."""

    inputs: TreeInputs
    models: list[RandomForestRegressor]
    prevalence: Floats

    def predict(self, embeddings: Floats) -> Floats:
        inputs = self.inputs.of(embeddings)
        votes = np.stack([model.predict(inputs) for model in self.models], 1)
        return np.asarray((1 - PRIOR_SHARE) * votes + PRIOR_SHARE * self.prevalence, np.float32)

    def graph(self, source: str = "embedding") -> onnx.ModelProto:
        trees = []
        for finding, model in enumerate(self.models):
            for tree in (estimator.tree_ for estimator in model.estimators_):
                threshold, values = at_or_under(tree.threshold), tree.value.ravel() * (1 - PRIOR_SHARE) / len(model)
                trees.append(Tree(tree.children_left, tree.children_right, tree.feature, threshold, values, finding))
        return self.inputs.graph(source, trees, PRIOR_SHARE * self.prevalence, "Identity")


def fit_forest(
    embeddings: Floats, targets: Targets, weights: Floats, inputs: TreeInputs, settings: ForestSettings, seed: int
) -> Forest:
    values = inputs.of(embeddings)
    models = []
    for finding, (present, known) in enumerate(zip(targets.present.T, targets.known.T, strict=True)):
        rows = known * weights > 0
        model = RandomForestRegressor(
            settings.trees,
            max_depth=settings.depth,
            min_samples_split=settings.min_split,
            min_samples_leaf=settings.min_leaf,
            # The paper's square root is for a wide embedding. Of a few summaries it would seldom offer the right one.
            max_features="sqrt" if inputs.projection is None else 1 / 3,
            max_samples=max(1, round(settings.share * rows.sum())),
            random_state=seed + finding,
        )
        if rows.any():
            models.append(model.fit(values[rows], present[rows], weights[rows]))
        else:
            models.append(model.fit(values[:1], [0.5]))
    return Forest(inputs, models, targets.prevalence(weights))
