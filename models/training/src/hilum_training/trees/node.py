"""Many trees as one TreeEnsemble node (ai.onnx.ml, opset 5)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from ..graphs import Floats

Indices = NDArray[np.int64]

BRANCH_LEQ = 0


@dataclass(frozen=True)
class Tree:
    """By node, with the root first. A value at or under the threshold goes left, and a leaf's `left` is negative."""

    left: Indices
    right: Indices
    feature: Indices
    threshold: Floats
    # What a leaf adds to the output numbered `target`.
    value: NDArray[Any]
    target: int


def at_or_under(thresholds: NDArray[np.float64]) -> Floats:
    """Float32 thresholds that split float32 values as these do. Rounding to the nearest could cross a value."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


def _with_a_split(tree: Tree) -> Tree:
    """The operator's roots must be branches."""
    if len(tree.left) > 1:
        return tree
    left, right = np.array([1, -1, -1]), np.array([2, -1, -1])
    return Tree(left, right, np.zeros(3, np.int64), np.zeros(3, np.float32), tree.value.repeat(3), tree.target)


def tree_ensemble(trees: Sequence[Tree], source: str, output: str) -> onnx.NodeProto:
    lists: dict[str, list[Any]] = {}
    branches = leaves = 0
    for tree in map(_with_a_split, trees):
        is_leaf = tree.left < 0
        number = np.where(is_leaf, leaves + is_leaf.cumsum(), branches + (~is_leaf).cumsum()) - 1
        left, right = tree.left[~is_leaf], tree.right[~is_leaf]
        parts = {
            "tree_roots": np.array([branches]),
            "nodes_featureids": tree.feature[~is_leaf],
            "nodes_splits": tree.threshold[~is_leaf],
            "nodes_truenodeids": number[left],
            "nodes_trueleafs": is_leaf[left].astype(int),
            "nodes_falsenodeids": number[right],
            "nodes_falseleafs": is_leaf[right].astype(int),
            "leaf_weights": tree.value[is_leaf],
            "leaf_targetids": np.full(is_leaf.sum(), tree.target),
        }
        for name, values in parts.items():
            lists.setdefault(name, []).extend(values.tolist())
        branches, leaves = branches + len(left), leaves + int(is_leaf.sum())
    attributes: dict[str, Any] = {
        **lists,
        "nodes_splits": numpy_helper.from_array(np.array(lists["nodes_splits"], np.float32)),
        "nodes_modes": numpy_helper.from_array(np.full(branches, BRANCH_LEQ, np.uint8)),
        "leaf_weights": numpy_helper.from_array(np.array(lists["leaf_weights"], np.float32)),
        "n_targets": max(lists["leaf_targetids"]) + 1,
    }
    return helper.make_node("TreeEnsemble", [source], [output], domain="ai.onnx.ml", **attributes)
