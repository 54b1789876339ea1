"""Sorts prepared pictures into those that the gate learns from and those that judge it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..dataset import PREPARED_SIDE, Prepared, patients_share
from ..product import UsageError
from .examples import Pictures, Stock
from .network import VIEWS

# By data set, then by view.
Groups = dict[tuple[str, str], list[NDArray[np.uint8]]]


def pictures_of(data: Prepared) -> list[NDArray[np.uint8]]:
    images = np.asarray(data.images)
    return [images[row["at"]] for row in data.rows]


def group_of(row: dict[str, dict[str, str]]) -> tuple[str, str]:
    view = row["extra"].get("class", "").strip().lower()
    if view not in VIEWS:
        raise UsageError(f'Each row of the table of views needs a "class" that is one of: {", ".join(VIEWS)}.')
    return row["extra"].get("dataset", "views"), view


def split_views(views: Prepared, share: float, unseen: Sequence[str], seed: int) -> tuple[Groups, Groups]:
    """To learn from, and held out: that share of each group's patients, and all frontals of the `unseen` data sets."""
    groups = [group_of(row) for row in views.rows]
    for dataset in unseen:
        if (dataset, "frontal") not in groups:
            raise UsageError(f"The table of views has no frontal chest from the data set {dataset}.")
    learnt: Groups = {}
    held_out: Groups = {}
    for group in sorted(set(groups)):
        data = views.where([each == group for each in groups])
        held = patients_share(data, 1 if group[0] in unseen and group[1] == "frontal" else share, seed)
        held_out[group] = pictures_of(data.where(held))
        if not held.all():
            learnt[group] = pictures_of(data.where(~held))
    for view in ("lateral", "other"):
        if not any(each == view for _, each in learnt):
            raise UsageError(f'The table of views needs the class "{view}" from two or more patients of one data set.')
    return learnt, held_out


def read_photos(folders: Sequence[Path]) -> Pictures:
    photos = []
    for folder in folders:
        paths = sorted(path for path in folder.glob("*") if path.suffix.lower() in (".png", ".jpg", ".jpeg"))
        if not paths:
            raise UsageError(f"{folder} holds no PNG or JPEG file.")
        for path in paths:
            with Image.open(path) as photo:
                photos.append(np.asarray(photo.convert("L").resize((PREPARED_SIDE, PREPARED_SIDE))))
    return photos


def stock_of(chests: Prepared, views: Groups, photos: Pictures) -> Stock:
    def of_view(view: str) -> list[Pictures]:
        return [pictures for (_, each), pictures in views.items() if each == view]

    sharp = [float(row["extra"].get("source_px") or PREPARED_SIDE) >= PREPARED_SIDE for row in chests.rows]
    return Stock(
        chests=pictures_of(chests),
        sharp_chests=pictures_of(chests.where(sharp)),
        frontals=of_view("frontal"),
        laterals=[picture for pictures in of_view("lateral") for picture in pictures],
        others=[picture for pictures in of_view("other") for picture in pictures],
        photos=photos,
    )
