"""MedPix stamps the top right corner of its pictures, and they are nearly all the non-chests that the gate sees."""

import numpy as np
from numpy.typing import NDArray

# Rows and columns of a prepared picture that hold the largest stamp.
ROWS, COLUMNS = 32, 104


def erase_corner(pictures: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Covers the corner with a reflection of what lies below it. Every class gets this, so the seam tells nothing."""
    erased = np.array(pictures)
    erased[..., :ROWS, -COLUMNS:] = pictures[..., ROWS : 2 * ROWS, -COLUMNS:][..., ::-1, :]
    return erased


def graft_corner(pictures: NDArray[np.uint8], donors: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Gives each picture a donor's corner, stamp and all."""
    grafted = np.array(pictures)
    grafted[:, :ROWS, -COLUMNS:] = donors[np.arange(len(pictures)) % len(donors), :ROWS, -COLUMNS:]
    return grafted
