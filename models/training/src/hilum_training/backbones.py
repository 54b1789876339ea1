"""Where a network's first weights come from."""

import re
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from .networks import Design, Network, create_backbone
from .product import UsageError

# TorchXRayVision reads one channel scaled to ±1024.
XRV_DENSENET = Design("densenet121", mean=(0.5,), deviation=(1 / 2048,))


def is_checkpoint(source: str) -> bool:
    return source.endswith(".safetensors") and not source.startswith("xrv:")


def member_name(source: str) -> str:
    """Fit for a manifest and a file name."""
    last = re.split(r"[:/\\]", source.rstrip("/"))[-1].split(".")[0]
    return re.sub(r"[^\w-]", "_", last, flags=re.ASCII).strip("-") or "member"


def _xrv_state(weights: str) -> dict[str, Tensor]:
    if Path(weights).is_file():
        return load_file(weights) if weights.endswith(".safetensors") else torch.load(weights, "cpu", weights_only=True)
    try:
        from torchxrayvision.models import DenseNet
    except ImportError as error:
        raise UsageError("Published weights need TorchXRayVision itself: uv sync --extra xrv") from error
    return dict(DenseNet(weights=weights).state_dict())


def _xrv_network(weights: str) -> Network:
    """timm's DenseNet-121 has the same layers under the same names."""
    network = Network(XRV_DENSENET)
    network.backbone.load_state_dict({k: v for k, v in _xrv_state(weights).items() if k.startswith("features.")})
    return network


def pretrained(source: str) -> Network:
    """A network whose head has learnt nothing yet."""
    scheme, _, rest = source.partition(":")
    try:
        if scheme == "xrv":
            return _xrv_network(rest)
        if scheme == "random":
            return Network(Design(rest))
        backbone = create_backbone(f"local-dir:{source}" if Path(source).is_dir() else source, pretrained=True)
    except Exception as error:
        # timm, the hub's client and TorchXRayVision share no narrower class.
        raise UsageError(f"Could not load the backbone {source}: {str(error)[:300]}") from error
    return Network(Design(backbone.pretrained_cfg["architecture"]), backbone)
