"""From labels to what the classifiers learn, under a policy for the uncertain ones."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from .dataset import UNCERTAIN, Mask, Prepared
from .graphs import Floats
from .hierarchy import Parents

Policy = Literal["ones", "zeros", "ignore", "third-class", "smooth", "unlikely"]

# Giacomello et al., section V-A.
SMOOTHED = (0.55, 0.85)
# For a finding that a report gave and a second reading did not.
UNLIKELY = 0.2


@dataclass(frozen=True)
class Targets:
    """Each is [images, findings]."""

    present: Floats
    # 1 where the target counts as present or absent. Elsewhere `present` is 0.
    known: Floats
    # 1 where the target is the third class.
    doubtful: Floats

    def towards(self, probabilities: Floats, share: float) -> Self:
        return replace(
            self, present=((1 - share) * self.present + share * self.known * probabilities).astype(np.float32)
        )

    def prevalence(self, weights: Floats) -> Floats:
        """Strictly between 0 and 1."""
        return ((weights @ self.present + 0.5) / (weights @ self.known + 1)).astype(np.float32)


def parent_present(data: Prepared, parents: Parents) -> Mask:
    """True throughout for a finding that has no parent."""
    present = dict(zip(data.findings, data.labels.T == 1, strict=True))
    return np.stack(
        [present[parents[name]] if name in parents else np.ones(len(data), bool) for name in data.findings], 1
    )


def targets_of(data: Prepared, policy: Policy, seed: int, conditions: Parents) -> Targets:
    """A finding in `conditions` is learnt only where its parent is present, which makes its output conditional."""
    counted = ~np.isnan(data.labels) & parent_present(data, conditions)
    uncertain = counted & (data.labels == UNCERTAIN)
    stand_in = {
        "ones": 1,
        "unlikely": UNLIKELY,
        "smooth": np.random.default_rng(seed).uniform(*SMOOTHED, data.labels.shape),
    }.get(policy, 0)
    known = counted & ~uncertain if policy in ("ignore", "third-class") else counted
    present = np.where(uncertain, np.asarray(stand_in), counted & (data.labels == 1))
    doubtful = uncertain & (policy == "third-class")
    return Targets(present.astype(np.float32), known.astype(np.float32), doubtful.astype(np.float32))
