"""What a build learns from."""

import logging
from dataclasses import dataclass

from .dataset import Prepared, split
from .hierarchy import Parents, declared_parents, usual_parents, with_hierarchy
from .product import UsageError
from .recipe import Labelling
from .targets import Targets, targets_of

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Task:
    train: Prepared
    tune: Prepared
    parents: Parents
    labelling: Labelling

    @property
    def findings(self) -> list[str]:
        return self.train.findings

    @property
    def conditions(self) -> Parents:
        return self.parents if self.labelling.conditional else {}

    def targets(self, rows: Prepared) -> Targets:
        return targets_of(rows, self.labelling.uncertain, self.labelling.seed, self.conditions)

    @property
    def truth(self) -> Targets:
        """Of the tuning rows. An uncertain label counts as absent under every policy, as in `hilum evaluate`."""
        return targets_of(self.tune, "zeros", 0, self.conditions)


def task_of(data: Prepared, labelling: Labelling) -> Task:
    if not data.findings:
        raise UsageError("The table names no finding.")
    if labelling.parents:
        parents = declared_parents(labelling.parents, data.findings)
    else:
        parents = usual_parents(data.findings, derive=labelling.conditional)
    if labelling.conditional and not parents:
        raise UsageError(
            "Conditional training needs a hierarchy. Give --parents PARENT=CHILD,CHILD or --no-conditional."
        )
    train, tune = split(with_hierarchy(data, parents), labelling.tune_share, labelling.seed)
    log.info("Of %d images, %d are for learning and %d for tuning.", len(data), len(train), len(tune))
    unseen = [name for name, labels in zip(train.findings, train.labels.T, strict=True) if not (labels == 1).any()]
    if unseen:
        raise UsageError(f"No training image has {', '.join(unseen)}. Name the findings to learn with --findings.")
    return Task(train, tune, parents, labelling)
