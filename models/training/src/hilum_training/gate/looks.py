"""What detectors, vendors' processing, disease and radiographers do to a picture, whatever it shows."""

from functools import cache

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from .framing import Grey
from .network import SIDE

AXIS = np.linspace(0, 1, SIDE, dtype=np.float32)
WORDS = (
    "L",
    "R",
    "L",
    "R",
    "AP",
    "PA",
    "LAT",
    "PORTABLE",
    "SUPINE",
    "AP ERECT",
    "MedPix®",
    "MedPix®",
    "120 kV 2.5 mAs",
)


@cache
def gaussian_matrix(sigma: float) -> Grey:
    offsets = np.subtract.outer(AXIS, AXIS) * SIDE / sigma
    # The far tails would be denormal numbers, which are slow to multiply.
    weights = np.exp(-0.5 * offsets**2) * (np.abs(offsets) < 4)
    return np.asarray(weights / weights.sum(1, keepdims=True), np.float32)


def blur(image: Grey, sigma: float) -> Grey:
    matrix = gaussian_matrix(round(sigma, 1))
    return matrix @ image @ matrix.T


def stretch(image: Grey, clipped: float = 0.005) -> Grey:
    ordered = np.sort(image[::3, ::3], None)
    cut = int(len(ordered) * clipped)
    low, high = ordered[cut], ordered[-1 - cut]
    return np.asarray(np.clip((image - low) / max(high - low, 1e-3), 0, 1), np.float32)


def cloud(rng: Generator, cells: int) -> Grey:
    """Smooth noise of about unit spread."""
    coarse = Image.fromarray(rng.standard_normal((cells, cells), np.float32))
    return np.asarray(coarse.resize((SIDE, SIDE), Image.Resampling.BICUBIC))


def white_out(rng: Generator, image: Grey) -> Grey:
    """An opacity as large as a lung, through which the ribs still show."""
    x, y, width, height = rng.uniform([0.2, 0.35, 0.12, 0.2], [0.8, 0.75, 0.3, 0.5]).tolist()
    reach = ((AXIS - x) / width) ** 2 + ((AXIS[:, None] - y) / height) ** 2
    smooth = blur(image, 3)
    dense = float(np.median(image[SIDE // 2 :, 3 * SIDE // 8 : 5 * SIDE // 8]))
    return np.asarray(image + np.clip(2.5 - 2 * reach, 0, 1) * rng.uniform(0.6, 1) * np.maximum(dense - smooth, 0))


def process(rng: Generator, image: Grey) -> Grey:
    """From the steep curve of film to the flat, edge-enhanced look of a modern detector."""
    if rng.random() < 0.6:
        levels = np.cumsum(np.r_[0, rng.gamma(3, size=4)])
        curve = np.interp(np.linspace(0, 4, 256), range(5), levels / levels[-1]) ** np.exp(rng.normal(0, 0.3))
        image = curve.astype(np.float32)[(image.clip(0, 1) * 255).astype(np.uint8)]
    if rng.random() < 0.4:
        image = image - rng.uniform(0.2, 0.8) * blur(image, float(rng.integers(4, 20)))
    if rng.random() < 0.15:
        detail = image - blur(image, 6)
        image = image + rng.uniform(0.02, 0.12) * detail / (blur(np.abs(detail), 8) + 0.01)
    if rng.random() < 0.35:
        image = image + rng.uniform(0.3, 2) * (image - blur(image, rng.uniform(0.8, 2.5)))
    elif rng.random() < 0.4:
        image = blur(image, rng.uniform(0.4, 1.3))
    image = stretch(image, rng.uniform(0, 0.12) if rng.random() < 0.15 else 0.005)
    if rng.random() < 0.3:
        image = image + rng.uniform(0, 0.12) * cloud(rng, 3)
    if rng.random() < 0.2:
        image = image + rng.uniform(0, 0.04) * rng.standard_normal(image.shape, np.float32)
    if rng.random() < 0.25:
        image = rng.uniform(0, 0.3) + rng.uniform(0.4, 0.9) * image
    return image.clip(0, 1)


@cache
def lettering(word: str, size: int) -> Image.Image:
    font = ImageFont.load_default(2 * size)
    mask = Image.new("L", (int(font.getlength(word)) + 2, 3 * size))
    ImageDraw.Draw(mask).text((0, 0), word, 255, font)
    return mask.reduce(2)


def to_picture(image: Grey) -> Image.Image:
    return Image.fromarray((image.clip(0, 1) * 255).astype(np.uint8))


def to_grey(picture: Image.Image) -> Grey:
    return np.asarray(picture, np.float32) / np.float32(255)


def clutter(rng: Generator, image: Grey) -> Grey:
    """Markers, burned-in text, leads, devices, redactions and the edges of the collimator."""
    picture = to_picture(image)
    draw = ImageDraw.Draw(picture)
    for _ in range(rng.poisson(0.8)):
        mask = lettering(WORDS[rng.integers(len(WORDS))], int(rng.integers(3, 12)))
        x, y = rng.beta(0.4, 0.4, 2) * (SIDE - np.array(mask.size))
        picture.paste(int(rng.choice([255, 255, 170, 0])), (int(x), int(y)), mask)
    for _ in range(rng.poisson(0.25)):
        path = rng.uniform(0, SIDE, 2) + np.cumsum(np.cumsum(rng.normal(0, 3, (10, 2)), 0), 0)
        draw.line(path.ravel().tolist(), int(rng.integers(170, 256)))
    for _ in range(rng.poisson(0.25)):
        corner = rng.uniform(-10, SIDE, 2)
        shape = draw.rectangle if rng.random() < 0.6 else draw.ellipse
        shape([*corner, *(corner + rng.uniform(4, 32, 2))], int(rng.choice([0, 128, 255])))
    if rng.random() < 0.15:
        left, top, right, bottom = rng.uniform(-6, 12, 4)
        edges = [left - SIDE, top - SIDE, 2 * SIDE - right, 2 * SIDE - bottom]
        draw.rectangle(edges, outline=int(rng.choice([0, 0, 90, 255])), width=SIDE)
    return to_grey(picture)
