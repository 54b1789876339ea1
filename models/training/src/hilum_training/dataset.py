"""Images as `hilum prepare` wrote them, with their labels."""

import csv
import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from .cache import Cache
from .graphs import Floats
from .product import UsageError, hilum

log = logging.getLogger(__name__)

PREPARED_SIDE = 256
CROP_SIDE = 224
CENTRE_CORNER = (PREPARED_SIDE - CROP_SIDE) // 2
UNCERTAIN = -1
TRAINING_SPLITS = ("train", "training", None)
TUNING_SPLITS = ("tune", "tuning", "val", "valid", "validation", "dev")

Crop = Literal["centre", "template"]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Prepared:
    """Some rows of a prepared folder. `images` is the whole file, in which a row's image is number `row["at"]`."""

    images: NDArray[np.uint8]
    rows: list[dict[str, Any]]
    findings: list[str]
    # 1, 0, UNCERTAIN, or NaN where nobody said.
    labels: Floats
    template: list[float]

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, chosen: Mask | Sequence[bool]) -> Self:
        indices = np.flatnonzero(chosen)
        return replace(self, rows=[self.rows[index] for index in indices], labels=self.labels[indices])

    @property
    def weights(self) -> Floats:
        return np.array([row.get("weight", 1) for row in self.rows], np.float32)

    def pixels(self, indices: Sequence[int]) -> NDArray[np.uint8]:
        return np.asarray(self.images[[self.rows[index]["at"] for index in indices]])

    def corners(self, indices: Sequence[int], crop: Crop) -> list[tuple[int, int]]:
        if crop == "centre":
            return [(CENTRE_CORNER, CENTRE_CORNER)] * len(indices)
        return [(self.rows[index]["templateCrop"]["x"], self.rows[index]["templateCrop"]["y"]) for index in indices]

    def crops(self, indices: Sequence[int], crop: Crop | None) -> NDArray[np.uint8]:
        """[N, 1, 224, 224], or with no crop the whole images."""
        if crop is None:
            return self.pixels(indices)[:, None]
        pairs = zip(self.pixels(indices), self.corners(indices, crop), strict=True)
        return np.stack([image[None, y : y + CROP_SIDE, x : x + CROP_SIDE] for image, (x, y) in pairs])


def load_prepared(folder: Path) -> Prepared:
    index = json.loads((folder / "index.json").read_text(encoding="utf-8"))
    rows = [{**row, "at": at} for at, row in enumerate(index["rows"])]
    images = np.memmap(folder / "images.u8", np.uint8, "r", shape=(len(rows), PREPARED_SIDE, PREPARED_SIDE))
    labels = np.array([row["labels"] for row in rows], np.float32)
    return Prepared(images, rows, index["findings"], labels, index["template"])


def prepare(table: Path, images: Path | None, cache: Cache, **options: str | int | None) -> Prepared:
    if not table.is_file():
        raise UsageError(f"{table} is not a file.")
    shaping = {name: value for name, value in options.items() if name != "threads" and value is not None}
    folder = cache.path("prepared", (table.read_bytes(), str((images or table.parent).resolve()), shaping))
    # Made anew each time: only `hilum` knows which files a table leads to, and what it makes of them today.
    log.info("%s", hilum("prepare", table, images=images, out=folder, **options).rstrip())
    return load_prepared(folder)


def patients_share(data: Prepared, share: float, seed: int | str) -> Mask:
    """The rows of that share of the patients, whatever the order of the table."""
    patients = sorted(
        {row["patient"] for row in data.rows}, key=lambda p: hashlib.sha256(f"{seed}/{p}".encode()).digest()
    )
    chosen = set(patients[: max(1, round(share * len(patients)))])
    return np.array([row["patient"] in chosen for row in data.rows])


def split(data: Prepared, tune_share: float, seed: int) -> tuple[Prepared, Prepared]:
    """The rows to learn from and those to tune on. Any other split, such as `test`, is in neither."""
    train = data.where([row.get("split") in TRAINING_SPLITS for row in data.rows])
    tune = data.where([row.get("split") in TUNING_SPLITS for row in data.rows])
    if len(train) > 0 and len(tune) == 0:
        held_out = patients_share(train, tune_share, seed)
        train, tune = train.where(~held_out), train.where(held_out)
    if len(train) == 0:
        raise UsageError(
            'No image is left to learn from. Give rows of two or more patients the split "train", or none.'
        )
    shared = {row["patient"] for row in train.rows} & {row["patient"] for row in tune.rows}
    if shared:
        raise UsageError(
            f"Patients with images in both the training and the tuning split: {len(shared)}. Split by patient."
        )
    return train, tune


def meeting_any(data: Prepared, conditions: Sequence[str]) -> Mask:
    """The rows that meet any `COLUMN=VALUE`."""
    met = np.zeros(len(data), bool)
    for condition in conditions:
        column, _, value = condition.partition("=")
        matching = np.array([row["extra"].get(column) == value for row in data.rows])
        met |= matching
        if met.all() or not matching.any():
            raise UsageError(f"--exclude {condition} {'leaves' if matching.any() else 'matches'} no training row.")
    return met


def write_table(data: Prepared, path: Path) -> None:
    """For `hilum calibrate` and `hilum evaluate`, which then read just these rows."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["name", "patient", *data.findings])
        for row, labels in zip(data.rows, data.labels, strict=True):
            writer.writerow(
                [row["name"], row["patient"], *("?" if np.isnan(label) else int(label) for label in labels)]
            )
