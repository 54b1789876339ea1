"""A forest that learns from the classifiers' outputs (Giacomello et al., section V-D)."""

from collections.abc import Sequence

import numpy as np

from .dataset import Mask, patients_share
from .members import Member
from .task import Task
from .trees.forest import Forest, ForestSettings, fit_forest
from .trees.inputs import TreeInputs


def stacking_rows(task: Task) -> Mask:
    """Half the tuning patients. A forest all but memorises its rows, so calibration needs the other half."""
    return patients_share(task.tune, 0.5, f"stacking/{task.labelling.seed}")


def fit_stack(members: Sequence[Member], task: Task, rows: Mask, trees: int) -> Forest:
    outputs = np.hstack([member.outputs(member.tune[rows]) for member in members])
    settings = ForestSettings(trees, depth=30, min_split=5, min_leaf=1)
    targets = task.targets(task.tune.where(rows))
    weights = np.ones(len(outputs), np.float32)
    return fit_forest(outputs, targets, weights, TreeInputs(outputs.shape[1]), settings, task.labelling.seed)
