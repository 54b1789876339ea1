import numpy as np
import pytest
import torch

from hilum_training.cache import Cache
from hilum_training.dataset import Prepared

torch.set_num_threads(1)


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache")


@pytest.fixture
def labelled():
    """Builds a prepared set from {finding: labels}, and from columns of its rows."""

    def build(findings, images=None, **columns):
        labels = np.array(list(findings.values()), np.float32).T
        rows = [
            {"at": at, "name": f"{at}.png", "patient": str(at), "extra": {}, "templateCrop": {"x": 4, "y": 30}}
            | {name: values[at] for name, values in columns.items()}
            for at in range(len(labels))
        ]
        pixels = np.zeros((len(rows), 256, 256), np.uint8) if images is None else images
        return Prepared(pixels, rows, list(findings), labels, [])

    return build
