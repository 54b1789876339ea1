"""Draws training examples: a source, a frame, a look, then a turn and a polarity."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from . import framing, looks
from .framing import Frame, Grey
from .network import FRONTAL, LATERAL, OTHER
from .patterns import pattern
from .watermark import erase_corner

Pictures = Sequence[NDArray[np.uint8]]
T = TypeVar("T", bound=np.generic)

FIRST_ERROR = 0.1
# Bounds how much more often a mislabelled picture can be drawn than an easy one.
LEAST_WEIGHT = 0.05


@dataclass(frozen=True)
class Stock:
    chests: Pictures
    # Frontal chests with enough pixels that a piece of one is no softer than a whole picture.
    sharp_chests: Pictures
    # Other hospitals' frontal chests, a list for each data set.
    frontals: Sequence[Pictures]
    laterals: Pictures
    others: Pictures
    photos: Pictures


class Source:
    """Pictures of one view. Those that the network gets wrong are drawn more often: a coronal CT, not a foot."""

    def __init__(self, view: int, share: float, count: int, make: Callable[[Generator, int], Grey]) -> None:
        self.view, self.share, self.make = view, share, make
        self.errors = np.full(count, FIRST_ERROR)

    def pick(self, rng: Generator) -> int:
        cumulative = np.cumsum(self.errors + LEAST_WEIGHT)
        return int(np.searchsorted(cumulative, rng.uniform(0, cumulative[-1])))

    def note(self, index: int, error: float) -> None:
        self.errors[index] += 0.25 * (error - self.errors[index])


@dataclass(frozen=True)
class Batch:
    images: Tensor
    views: Tensor
    turns: Tensor
    inverted: Tensor
    origins: list[tuple[Source, int]]


@dataclass(frozen=True)
class Cutter:
    pictures: Pictures
    frame: Callable[[Generator], Frame]
    bend: float = 0.02

    def cut(self, rng: Generator, index: int | None = None) -> Grey:
        picture = self.pictures[int(rng.integers(len(self.pictures))) if index is None else index]
        return framing.resample(rng, erase_corner(picture), self.frame(rng), self.bend)


def blending(view: int, share: float, cutter: Cutter, overlays: Sequence[Cutter] = ()) -> Source:
    """Shadows add, so a blend of two radiographs is a fair new one. Overlays lend ribs, leads and grain."""
    partners = [cutter, *overlays]

    def make(rng: Generator, index: int) -> Grey:
        image = cutter.cut(rng, index)
        if rng.random() > (0.35 if overlays else 0.1):
            return image
        return image + rng.uniform(0.1, 0.5) * (partners[rng.integers(len(partners))].cut(rng) - image)

    return Source(view, share, len(cutter.pictures), make)


def sources_of(stock: Stock) -> list[Source]:
    parts = [Cutter(each, framing.part_of_chest, 0.03) for each in (stock.sharp_chests, *stock.frontals) if each]
    plan = [
        (FRONTAL, 0.26, Cutter(stock.chests, framing.whole), []),
        *[(FRONTAL, 0.09 / len(stock.frontals), Cutter(each, framing.whole), []) for each in stock.frontals],
        (LATERAL, 0.13, Cutter(stock.laterals, framing.close, 0.04), parts),
        (OTHER, 0.31, Cutter(stock.others, framing.loose, 0.03), parts),
        *[(OTHER, 0.13 / len(parts), each, []) for each in parts],
        (OTHER, 0.04, Cutter(stock.photos, framing.loose, 0.04), []),
    ]
    blends = [blending(view, share, cutter, overlays) for view, share, cutter, overlays in plan if cutter.pictures]
    return [*blends, Source(OTHER, 0.04, 1, lambda rng, _: pattern(rng))]


def misplace(image: NDArray[T], turns: int, inverted: bool, white: float) -> NDArray[T]:
    """The last two axes turned so that `turns` clockwise quarter turns set them upright."""
    turned = np.rot90(image, turns, (-2, -1))
    return np.asarray(white - turned, image.dtype) if inverted else turned


def draw_batch(rng: Generator, sources: Sequence[Source], size: int) -> Batch:
    shares = np.array([source.share for source in sources])
    chosen = [sources[index] for index in rng.choice(len(sources), size, p=shares / shares.sum())]
    # Most real pictures are upright, so that is where the view must be surest.
    misplaced = rng.random(size) < 0.7
    turns = rng.integers(4, size=size) * misplaced
    inverted = (rng.random(size) < 0.5) & misplaced
    origins = [(source, source.pick(rng)) for source in chosen]
    images = []
    for (source, index), turn, invert in zip(origins, turns, inverted, strict=True):
        image = source.make(rng, index)
        if rng.random() < 0.12:
            image = looks.white_out(rng, image)
        images.append(misplace(looks.clutter(rng, looks.process(rng, image)), turn, invert, 1))
    views = torch.tensor([source.view for source in chosen])
    return Batch(torch.tensor(np.stack(images)[:, None]), views, torch.tensor(turns), torch.tensor(inverted), origins)
