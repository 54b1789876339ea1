"""What trees read: the embedding itself, or a few linear summaries of it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper
from sklearn.decomposition import PCA

from ..graphs import Floats, classifier_graph
from .node import Tree, tree_ensemble

COMPONENTS = 16


@dataclass(frozen=True)
class TreeInputs:
    width: int
    # [width, summaries]. None leaves the embedding as it is.
    projection: NDArray[np.float16] | None = None

    def of(self, embeddings: Floats) -> Floats:
        """In float64, so that the order of the sum cannot move a value across a threshold in another runtime."""
        if self.projection is None:
            return embeddings
        return (embeddings.astype(np.float64) @ self.projection.astype(np.float64)).astype(np.float32)

    def graph(self, source: str, trees: list[Tree], base: Floats, link: str) -> onnx.ModelProto:
        """Each finding's probability is the operator `link` of its base plus its trees' leaves."""
        nodes = [
            tree_ensemble(trees, source if self.projection is None else "summaries", "leaves"),
            helper.make_node("Add", ["leaves", "base"], ["sums"]),
            helper.make_node(link, ["sums"], ["probabilities"]),
        ]
        if self.projection is None:
            return classifier_graph(nodes, {"base": base}, source, self.width, len(base))
        projecting = [
            helper.make_node("Cast", [source], ["source.double"], to=TensorProto.DOUBLE),
            helper.make_node("Cast", ["projection"], ["projection.double"], to=TensorProto.DOUBLE),
            helper.make_node("MatMul", ["source.double", "projection.double"], ["summaries.double"]),
            helper.make_node("Cast", ["summaries.double"], ["summaries"], to=TensorProto.FLOAT),
        ]
        constants: dict[str, NDArray[Any]] = {"base": base, "projection": self.projection}
        return classifier_graph([*projecting, *nodes], constants, source, self.width, len(base))


def summaries(embeddings: Floats, head_weights: Floats) -> TreeInputs:
    """The head's directions and the leading principal axes. Trees cut along axes, and disease lies along none."""
    axes = PCA(min(COMPONENTS, *embeddings.shape), random_state=0).fit(embeddings).components_
    directions = head_weights / np.linalg.norm(head_weights, axis=1, keepdims=True).clip(1e-30)
    return TreeInputs(embeddings.shape[1], np.vstack([directions, axes]).T.astype(np.float16))
