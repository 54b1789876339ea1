"""What a pack's Python originals say: PyTorch, scikit-learn and XGBoost, with no ONNX between.

originals.py cnns PREPARED CHECKPOINT...   each network's own probabilities for the prepared images
originals.py members PREPARED build ...    each member that this `hilum-train build` fitted, from its cache
"""

import base64
import json
import sys
from pathlib import Path

import numpy as np
import torch

from hilum_training.build import embedders_of
from hilum_training.checkpoints import member_checkpoints
from hilum_training.cli import parser
from hilum_training.commands import open_workplace
from hilum_training.dataset import load_prepared
from hilum_training.embeddings import split_view
from hilum_training.members import fit_members
from hilum_training.networks import load_checkpoint
from hilum_training.options import recipe_of
from hilum_training.stacking import fit_stack, stacking_rows
from hilum_training.task import task_of

FAMILIES = ("head", "forest", "xgboost")


def inputs(data, view, crop="centre"):
    images = torch.from_numpy(data.crops(range(len(data)), crop if view == "crop" else None)) / 255
    return images.flip(3) if view == "mirrored" else images


def cnns(data, *checkpoints):
    result = {}
    for path, view in map(split_view, checkpoints):
        network = load_checkpoint(Path(path))
        probabilities = network(inputs(data, view)).sigmoid().T.tolist()
        result[Path(path).stem] = dict(zip(network.design.findings, probabilities, strict=True))
    return result


def root_splits(member):
    """A channel and a threshold for the root of each tree, read from the libraries' own models."""
    forest = [
        (tree.tree_.feature[0], tree.tree_.threshold[0]) for each in member.trees["forest"].models for tree in each
    ]
    roots = [
        json.loads(tree) for each in member.trees["xgboost"].boosters for tree in each.get_dump(dump_format="json")
    ]
    boosted = [(int(root["split"][1:]), root["split_condition"]) for root in roots if "split" in root]
    return [split for split in forest if split[0] >= 0], boosted


def probes(member, embedding):
    """Embeddings that lie on the roots' thresholds, and one float32 to either side."""
    reading = member.trees["forest"].inputs
    projection = np.eye(reading.width) if reading.projection is None else reading.projection.astype(np.float64)
    wanted = np.stack([embedding, embedding]) @ projection
    for row, splits in zip(wanted, root_splits(member), strict=True):
        for channel, threshold in splits:
            row[channel] = np.float32(threshold)
    on_splits = (embedding + (wanted - embedding @ projection) @ np.linalg.pinv(projection)).astype(np.float32)
    return np.concatenate([np.nextafter(on_splits, -np.inf), on_splits, np.nextafter(on_splits, np.inf)])


def by_family(member, embeddings):
    outputs = np.split(member.outputs(embeddings), len(FAMILIES), axis=1)
    return {
        family: [[float(f"{p:.6g}") for p in row] for row in rows]
        for family, rows in zip(FAMILIES, outputs, strict=True)
    }


def members(data, *command):
    args = parser().parse_args([*command, "--out", "never written"])
    workplace = open_workplace(args)
    recipe, cache = recipe_of(args), workplace.cache
    task = task_of(workplace.prepared(args.findings, args.ignore), recipe.labelling)
    checkpoints = member_checkpoints(task, recipe.training, cache)
    fitted = fit_members(embedders_of(task, recipe.training, cache), task, recipe.fitting, cache)
    result, outputs = {"members": {}}, []
    for member in fitted:
        name = member.embedder.name
        checkpoint, view = checkpoints[name]
        embeddings = load_checkpoint(checkpoint).embed(inputs(data, view, recipe.labelling.crop)).detach().numpy()
        probed = probes(member, embeddings[0])
        result["members"][name] = {
            "images": by_family(member, embeddings),
            "probes": [base64.b64encode(probe.astype("<f4").tobytes()).decode() for probe in probed],
            "probed": by_family(member, probed),
        }
        outputs.append(member.outputs(embeddings))
    if recipe.packing.ensemble == "stacked":
        stack = fit_stack(fitted, task, stacking_rows(task), recipe.packing.stack_trees)
        result["stack"] = {"probes": np.hstack(outputs).tolist(), "probed": stack.predict(np.hstack(outputs)).tolist()}
    return result


if __name__ == "__main__":
    torch.set_num_threads(1)
    print(json.dumps({"cnns": cnns, "members": members}[sys.argv[1]](load_prepared(Path(sys.argv[2])), *sys.argv[3:])))
