"""Embedding models in ONNX, and what they make of prepared images."""

import hashlib
from functools import cache as once
from functools import partial
from typing import Literal, cast, get_args

import numpy as np
import torch

from .cache import Cache
from .dataset import CROP_SIDE, PREPARED_SIDE, Crop, Prepared
from .graphs import Floats, export_module, halve_weights, run, session
from .networks import Network
from .product import UsageError

CHUNK = 256

# What a member reads: the crop, the whole prepared image, or the mirror image of the whole.
View = Literal["crop", "whole", "mirrored"]


def split_view(member: str) -> tuple[str, View]:
    """From `SOURCE@VIEW`. Any other `@`, such as a hub revision's, belongs to the source."""
    source, _, view = member.rpartition("@")
    return (source, cast(View, view)) if source and view in get_args(View) else (member, "crop")


class FeatureMap(torch.nn.Module):
    def __init__(self, network: Network, mirrored: bool) -> None:
        super().__init__()
        self.network = network
        self.mirrored = mirrored

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        return self.network.features(image.flip(3)).flip(3) if self.mirrored else self.network.features(image)


def embedding_model(network: Network, view: View = "crop") -> bytes:
    side = CROP_SIDE if view == "crop" else PREPARED_SIDE
    module, example = FeatureMap(network, view == "mirrored").eval(), torch.zeros(2, 1, side, side)
    try:
        module(example)
    except (AssertionError, RuntimeError) as error:
        raise UsageError(f"{network.design.architecture} cannot read {side} pixels. Leave out @{view}.") from error
    model = halve_weights(export_module(module, {"image": example}, ["features"], fuse=False))
    return bytes(model.SerializeToString())


def embed(model: bytes, data: Prepared, crop: Crop | None, cache: Cache) -> Floats:
    """By the pack's own file, so that the classifiers learn from just what they will be given."""
    graph = once(lambda: session(model, torch.get_num_threads()))

    def pooled(crops: np.ndarray) -> Floats:
        return np.concatenate([run(graph(), image[None] / np.float32(255)).mean((2, 3)) for image in crops])

    digest = hashlib.sha256(model).hexdigest()
    chunks = (data.crops(range(start, min(start + CHUNK, len(data))), crop) for start in range(0, len(data), CHUNK))
    return np.concatenate([cache.get("embeddings", (digest, crops), partial(pooled, crops)) for crops in chunks])
