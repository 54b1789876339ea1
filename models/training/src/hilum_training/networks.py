"""The CNNs: a timm backbone, the mean of its last feature map, dropout and one linear layer."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import timm
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from .dataset import CROP_SIDE
from .product import UsageError

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
DROPOUT = 0.5
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)
# Of a checkpoint without metadata, whose file is named for its architecture.
CHESTXRAY14_ORDER = [
    *("Atelectasis", "Cardiomegaly", "Consolidation", "Edema", "Effusion", "Pneumonia", "Pneumothorax"),
    *("Emphysema", "Fibrosis", "Hernia", "Infiltration", "Mass", "Nodule", "Pleural_Thickening"),
]


@dataclass(frozen=True)
class Design:
    """All that it takes to build a network again without the hub."""

    architecture: str
    findings: list[str] = field(default_factory=list)
    conditional: bool = False
    # For each input channel, of grey in [0, 1].
    mean: tuple[float, ...] = IMAGENET_MEAN
    deviation: tuple[float, ...] = IMAGENET_DEVIATION


def create_backbone(source: str, pretrained: bool, channels: int = 3) -> Any:
    def create(**options: Any) -> Any:
        return timm.create_model(source, pretrained=pretrained, num_classes=0, in_chans=channels, **options)

    try:
        backbone = create(img_size=CROP_SIDE)
    except TypeError:
        # Only the architectures that are tied to one input size take it.
        backbone = create()
    for after_pooling in ("conv_head", "norm_head", "pre_logits"):
        if hasattr(backbone, after_pooling) and not _feeds_features(backbone, after_pooling, channels):
            setattr(backbone, after_pooling, nn.Identity())
    return backbone


@torch.no_grad()
def _feeds_features(backbone: Any, layer: str, channels: int) -> bool:
    calls: list[None] = []
    with getattr(backbone, layer).register_forward_hook(lambda *_: calls.append(None)):
        backbone.eval().forward_features(torch.zeros(1, channels, CROP_SIDE, CROP_SIDE))
    return bool(calls)


class Network(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, design: Design, backbone: Any = None) -> None:
        super().__init__()
        self.design = design
        self.backbone: Any = (
            create_backbone(design.architecture, False, len(design.mean)) if backbone is None else backbone
        )
        self.register_buffer("mean", torch.tensor(design.mean).view(1, -1, 1, 1), persistent=False)
        self.register_buffer("deviation", torch.tensor(design.deviation).view(1, -1, 1, 1), persistent=False)
        self.head = nn.Linear(self.backbone.num_features, max(1, len(design.findings)))
        nn.init.normal_(self.head.weight, std=0.005)
        nn.init.constant_(self.head.bias, -3)

    def features(self, image: Tensor) -> Tensor:
        """From grey [N, 1, H, W] to [N, C, h, w], however the architecture lays out its last stage."""
        features: Tensor = self.backbone.forward_features((image - self.mean) / self.deviation)
        if features.ndim == 3:
            patches = features[:, getattr(self.backbone, "num_prefix_tokens", 0) :]
            return patches.transpose(1, 2).unflatten(2, (math.isqrt(patches.shape[1]), -1))  # type: ignore[no-any-return,no-untyped-call]
        if getattr(self.backbone, "output_fmt", None) == "NHWC":
            return features.permute(0, 3, 1, 2)
        # ConvNeXt normalises after pooling. Doing so before keeps the head linear in the map, as heat maps need.
        norm = getattr(getattr(self.backbone, "head", None), "norm", None)
        return norm(features) if isinstance(norm, nn.LayerNorm) else features

    def embed(self, image: Tensor) -> Tensor:
        return nn.functional.dropout(self.features(image).mean((2, 3)), DROPOUT, self.training)

    def forward(self, image: Tensor) -> Tensor:
        logits: Tensor = self.head(self.embed(image))
        return logits


def save_checkpoint(network: Network, path: Path) -> None:
    draft = path.with_suffix(".part")
    # A pack stores matrices as float16, so the checkpoint that it is compared with does too.
    state = {
        name: (tensor.half() if tensor.ndim > 1 else tensor).cpu().contiguous()
        for name, tensor in network.state_dict().items()
    }
    save_file(state, draft, {"design": json.dumps(asdict(network.design))})
    draft.replace(path)


def load_checkpoint(path: Path) -> Network:
    try:
        with safe_open(path, "pt") as file:
            stored = (file.metadata() or {}).get("design")
        network = Network(Design(**json.loads(stored)) if stored else Design(path.stem, CHESTXRAY14_ORDER))
        network.load_state_dict(load_file(path))
    except (OSError, RuntimeError, SafetensorError) as error:
        raise UsageError(f"{path} is not a checkpoint of this trainer: {str(error)[:200]}") from error
    return network.eval()
