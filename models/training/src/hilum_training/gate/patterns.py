"""Computed pictures of nothing. Many are symmetrical, with dark patches, because that much is true of a chest."""

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw

from .framing import Grey
from .looks import AXIS, WORDS, blur, cloud, lettering, stretch, to_grey, to_picture
from .network import SIDE


def noise(rng: Generator) -> Grey:
    slope = rng.uniform(-0.3, 1.8)
    return np.asarray(sum(cloud(rng, cells) * cells**-slope for cells in (3, 8, 24, SIDE)), np.float32)


def waves(rng: Generator) -> Grey:
    across, down = (rng.normal(0, 1, 2) * rng.choice([0.2, 2, 15, 40], 2)).tolist()
    if rng.random() < 0.3:
        return np.asarray(np.cos(across * np.hypot(AXIS - 0.5, AXIS[:, None] - 0.5)))
    if rng.random() < 0.4:
        return np.asarray(np.sign(np.outer(np.cos(down * AXIS), np.cos(across * AXIS))))
    return np.asarray(np.sin(across * AXIS + down * AXIS[:, None]))


def shapes(rng: Generator) -> Grey:
    picture = Image.new("L", (SIDE, SIDE), int(rng.integers(256)))
    draw = ImageDraw.Draw(picture)
    for _ in range(int(np.exp(rng.uniform(0, 4)))):
        centre, radius = rng.uniform(0, SIDE, 2), rng.uniform(2, 45, 2)
        shape = draw.rectangle if rng.random() < 0.3 else draw.ellipse
        shape([*(centre - radius), *(centre + radius)], int(rng.integers(256)))
    return blur(to_grey(picture), rng.uniform(0.3, 4)) + rng.uniform(0, 0.3) * noise(rng)


def page(rng: Generator) -> Grey:
    picture = to_picture(np.ones((SIDE, SIDE), np.float32))
    size, margin = int(rng.integers(3, 10)), int(rng.integers(20))
    for y in range(margin, SIDE - margin, size + int(rng.integers(1, 8))):
        x, end = margin, rng.uniform(0.3, 1) * SIDE
        while x < end:
            mask = lettering(WORDS[rng.integers(len(WORDS))], size)
            picture.paste(0, (x, y), mask)
            x += mask.width + 2
    return to_grey(picture)


def pattern(rng: Generator) -> Grey:
    image = (noise, waves, shapes, shapes, page)[rng.integers(5)](rng)
    if rng.random() < 0.4:
        image = np.hstack([image[:, : SIDE // 2], image[:, SIDE // 2 - 1 :: -1]])
    return stretch(image)
