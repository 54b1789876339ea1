"""Chooses the gate's limit and counts its mistakes, with the exported graph and on held-out pictures."""

from dataclasses import dataclass

import numpy as np
from onnxruntime import InferenceSession

from ..graphs import Floats
from .examples import Pictures, misplace
from .network import FRONTAL, OUTPUTS

# Turns and inversion. The first is the picture as it lies.
PLACEMENTS = [(turns, inverted) for inverted in (False, True) for turns in range(4)]
MIN_ORIENTATION = 0.9
LOST_SHARE = 0.005
LIMIT_RANGE = (0.5, 0.95)


@dataclass(frozen=True)
class Verdicts:
    """Each is [pictures, placements]."""

    frontal: Floats
    # The lesser of the probabilities of the likeliest turn and of the likelier polarity.
    belief: Floats
    right: Floats


def judge(graph: InferenceSession, pictures: Pictures, placements: int = len(PLACEMENTS)) -> Verdicts:
    rows = []
    for picture in pictures:
        for turns, inverted in PLACEMENTS[:placements]:
            image = misplace(picture, turns, inverted, 255)[None, None] / np.float32(255)
            view, turn, inversion = (output[0] for output in graph.run(OUTPUTS, {"image": image}))
            right = turn.argmax() == turns and (inversion[0] > 0.5) == inverted
            rows.append((view[FRONTAL], min(turn.max(), max(inversion[0], 1 - inversion[0])), right))
    return Verdicts(*np.array(rows, np.float32).reshape(len(pictures), placements, 3).transpose(2, 0, 1))


def choose_min_frontal(tune: Verdicts) -> float:
    """As strict as the tuning chests allow, since what else may arrive is far more varied than any sample of it."""
    return round(float(np.clip(np.quantile(tune.frontal[:, 0], LOST_SHARE), *LIMIT_RANGE)), 3)


def count(verdicts: Verdicts, min_frontal: float, frontal: bool) -> dict[str, int]:
    """Of one pass through the gate. The second pass, of a picture that Hilum puts right, can only lower these."""
    believed = (verdicts.frontal >= min_frontal) & (verdicts.belief >= MIN_ORIENTATION)
    passed = believed & (verdicts.right > 0) if frontal else believed
    counts = {"pictures": len(passed), "passed": int(passed[:, 0].sum())}
    if passed.shape[1] > 1:
        counts |= {"misplaced": passed[:, 1:].size, "misplacedPassed": int(passed[:, 1:].sum())}
    if frontal:
        counts["wronglyOriented"] = int((believed & ~passed).sum())
    return counts
