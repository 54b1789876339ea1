"""Random changes of the kinds by which devices, positioning and processing differ."""

import torch
from torch import Tensor
from torch.nn import functional

from .dataset import CROP_SIDE, PREPARED_SIDE

# A side to shrink to and back, and for what share of the images. Where a data set's sources differ in size and in
# disease, sharpness would otherwise give the label away.
COARSENINGS = ((224, 0.3), (128, 0.2))


def _draw(images: Tensor, low: float, high: float) -> Tensor:
    """One value for each image. Drawn on the CPU, so that a seed means the same on any device."""
    return (low + (high - low) * torch.rand(len(images), 1, 1, 1)).to(images.device)


def _resharpen(images: Tensor) -> Tensor:
    for side, share in COARSENINGS:
        chosen = _draw(images, 0, 1).flatten() < share
        if chosen.any():
            small = functional.interpolate(images[chosen], side, mode="bicubic", antialias=True)
            images[chosen] = functional.interpolate(small, PREPARED_SIDE, mode="bicubic")
    blurred = functional.avg_pool2d(images, 3, stride=1, padding=1, count_include_pad=False)
    return images.lerp(blurred, _draw(images, -0.7, 0.6))


def _reframe(images: Tensor, corners: Tensor) -> Tensor:
    """A crop near each corner, which is zoomed, stretched, tilted and half the time mirrored."""
    steps = (torch.arange(CROP_SIDE, device=images.device) * 2 + 1) / CROP_SIDE - 1
    zoom, stretch = _draw(images, 0.72, 1.06), _draw(images, -0.1, 0.1).exp()
    mirror = torch.where(_draw(images, 0, 1) < 0.5, -1, 1)
    # Points as complex numbers, for which a tilt is a product.
    points = steps.view(1, 1, -1, 1) * zoom * stretch * mirror + 1j * steps.view(1, -1, 1, 1) * zoom / stretch
    points = (
        points * torch.exp(1j * _draw(images, -0.2, 0.2)) + _draw(images, -0.1, 0.1) + 1j * _draw(images, -0.1, 0.1)
    )
    centres = ((2 * corners + CROP_SIDE) / PREPARED_SIDE - 1).view(-1, 1, 1, 2)
    return functional.grid_sample(images, torch.view_as_real(points[..., 0]) + centres, "bicubic", align_corners=False)


def _retone(images: Tensor) -> Tensor:
    curved = images.clamp(0, 1).pow(_draw(images, -0.45, 0.45).exp())
    windowed = _draw(images, 0.4, 0.6) + (curved - 0.5) * _draw(images, 0.7, 1.25)
    return (windowed + torch.randn_like(images) * _draw(images, 0, 0.012)).clamp(0, 1)


def augment(pixels: Tensor, corners: Tensor) -> Tensor:
    """From prepared bytes [N, 256, 256] and the crops' corners [N, 2] to grey [N, 1, 224, 224]."""
    return _retone(_reframe(_resharpen(pixels.unsqueeze(1) / 255), corners))


def mix(share: float, *batches: Tensor) -> list[Tensor]:
    """Mixup: that share of the images, with their targets, takes up to half from its neighbour."""
    amount = (_draw(batches[0], 0, 0.5) * (_draw(batches[0], 0, 1) < share)).flatten()
    return [batch.lerp(batch.roll(1, 0), amount.view(-1, *[1] * (batch.ndim - 1))) for batch in batches]
