"""The gate's network, and the graph that a pack ships."""

from collections.abc import Iterator
from contextlib import contextmanager

import timm
import torch
from torch import Tensor, nn

VIEWS = ("frontal", "lateral", "other")
FRONTAL, LATERAL, OTHER = range(len(VIEWS))
OUTPUTS = ["view", "turns", "inverted"]
SIDE = 128
BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"


class GateNetwork(nn.Module):
    """From grey [N, 1, SIDE, SIDE] to the logits of view, of clockwise quarter turns and of inversion."""

    def __init__(self, backbone: str, pretrained: bool) -> None:
        super().__init__()
        self.trunk = timm.create_model(
            backbone, pretrained=pretrained, in_chans=1, features_only=True, out_indices=[-1]
        )
        self.head = nn.Sequential(nn.Dropout(0.2), nn.LazyLinear(len(VIEWS) + 4 + 1))
        self.eval()(torch.zeros(1, 1, SIDE, SIDE))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features = self.trunk((image - 0.5) * 4)[0]
        logits = self.head(features.mean((2, 3))).float()
        return logits[:, :3], logits[:, 3:7], logits[:, 7:]


class GateGraph(nn.Module):
    """The manifest's contract: the prepared picture in, probabilities out."""

    def __init__(self, network: GateNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        view, turns, inverted = self.network(nn.functional.avg_pool2d(image, 2))
        return view.softmax(1), turns.softmax(1), inverted.sigmoid()


@contextmanager
def quick_depthwise(network: nn.Module) -> Iterator[None]:
    """Steers round two slow paths of oneDNN's bfloat16 backward pass, which take two thirds of a step on a CPU.

    A strided depthwise convolution runs at stride 1 and is thinned afterwards, which is the same arithmetic, and
    depthwise kernels wider than 3 keep their pretrained weights.
    """
    depthwise = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d) and layer.groups > 1]
    strided = [layer for layer in depthwise if layer.stride == (2, 2)]
    hooks = [layer.register_forward_hook(lambda _layer, _input, output: output[..., ::2, ::2]) for layer in strided]
    for layer in depthwise:
        layer.requires_grad_(layer.kernel_size[0] <= 3)
    for layer in strided:
        layer.stride = (1, 1)
    try:
        yield
    finally:
        for layer, hook in zip(strided, hooks, strict=True):
            layer.stride = (2, 2)
            hook.remove()
