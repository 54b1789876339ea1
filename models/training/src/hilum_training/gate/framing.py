"""Which part of a picture a training example shows, and how it is bent."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch.nn import functional

from .network import SIDE

Grey = NDArray[np.float32]

# The least and the most of the left, top, right and bottom edges.
PARTS = (
    ((-0.05, -0.05, 0.38, 0.35), (0.05, 0.05, 0.52, 0.65)),  # shoulder
    ((-0.05, 0.0, 0.4, 0.7), (0.15, 0.2, 0.55, 1.0)),  # ribs of one side
    ((0.08, 0.0, 0.5, 0.7), (0.22, 0.2, 0.6, 1.0)),  # one lung, with the spine
    ((0.34, 0.0, 0.6, 0.6), (0.4, 0.2, 0.66, 1.0)),  # spine
    ((0.0, -0.05, 0.8, 0.22), (0.2, 0.0, 1.0, 0.3)),  # neck and clavicles
    ((0.0, 0.62, 0.8, 1.0), (0.2, 0.75, 1.0, 1.0)),  # upper abdomen
)


class Frame(NamedTuple):
    """Centre and size as fractions of the picture, and the spread of the tilt in degrees."""

    x: float
    y: float
    width: float
    height: float
    tilt: float


def anywhere(rng: Generator, least: float, most: float, tilt: float) -> Frame:
    width, height = rng.uniform(least, most, 2)
    x, y = 0.5 + rng.uniform(-0.5, 0.5, 2) * (np.abs([1 - width, 1 - height]) + 0.04)
    return Frame(x, y, width, height, tilt)


def whole(rng: Generator) -> Frame:
    """From a tight film that clips an apex or a base to a small patient on a large plate."""
    return anywhere(rng, 1.0, 1.6, 9) if rng.random() < 0.15 else anywhere(rng, 0.77, 1.06, 6)


def close(rng: Generator) -> Frame:
    """Detectors are collimated more tightly than the films that most of the laterals come from."""
    return whole(rng) if rng.random() < 0.4 else anywhere(rng, 0.5, 0.95, 10)


def loose(rng: Generator) -> Frame:
    """Any piece of a picture that is not a frontal chest is not one either."""
    return whole(rng) if rng.random() < 0.4 else anywhere(rng, 0.45, 1.0, 60 if rng.random() < 0.25 else 8)


def part_of_chest(rng: Generator) -> Frame:
    """Other examinations, cut from a frontal chest, so that no hospital's look belongs to one class."""
    least, most = PARTS[rng.integers(len(PARTS))]
    left, top, right, bottom = rng.uniform(least, most)
    return Frame((left + right) / 2, (top + bottom) / 2, right - left, bottom - top, 7)


def resample(rng: Generator, picture: NDArray[np.uint8], frame: Frame, bend: float) -> Grey:
    """The frame at SIDE × SIDE, mirrored half the time, with a smooth warp whose spread is `bend` of its size."""
    angle = np.radians(rng.normal(0, frame.tilt))
    knots = np.stack(np.meshgrid(*[np.linspace(-1, 1, 4)] * 2)) + rng.normal(0, 2 * bend, (2, 4, 4))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    matrix = turn @ np.diag([frame.width * rng.choice([-1, 1]), frame.height])
    knots = np.tensordot(matrix, knots, 1) + 2 * np.array([frame.x, frame.y])[:, None, None] - 1
    grid = functional.interpolate(torch.tensor(knots[None]).float(), SIDE, mode="bilinear", align_corners=True)
    # Beyond the picture lies collimation: black mostly, white on some plates.
    outside = 0.0 if rng.random() < 0.7 else min(1.0, rng.uniform(0, 1.5))
    source = torch.from_numpy(picture * np.float32(1 / 255) - np.float32(outside))[None, None]
    padding = "border" if rng.random() < 0.3 else "zeros"
    sampled = functional.grid_sample(source, grid.permute(0, 2, 3, 1), padding_mode=padding, align_corners=False)
    return np.asarray(sampled[0, 0] + outside)
