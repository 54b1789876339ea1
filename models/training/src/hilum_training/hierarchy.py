"""Which findings are kinds of which (Giacomello et al., section IV-B)."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

import numpy as np

from .dataset import UNCERTAIN, Prepared
from .graphs import Floats
from .product import UsageError

# From a child to its parent.
Parents = Mapping[str, str]

OPACITIES = ("Atelectasis", "Consolidation", "Edema", "Pneumonia", "Lung Lesion", "Infiltration", "Mass", "Nodule")
USUAL_PARENTS = {**dict.fromkeys(OPACITIES, "Lung Opacity"), "Cardiomegaly": "Enlarged Cardiomediastinum"}


def usual_parents(findings: Sequence[str], derive: bool) -> Parents:
    """CheXpert's hierarchy. With `derive`, a parent that the table lacks counts if it has several children there."""
    parents = {child: parent for child, parent in USUAL_PARENTS.items() if child in findings}
    named = list(parents.values())
    return {
        child: parent for child, parent in parents.items() if parent in findings or (derive and named.count(parent) > 1)
    }


def declared_parents(declarations: Sequence[str], findings: Sequence[str]) -> Parents:
    """From `PARENT=CHILD,CHILD`."""
    pairs = [declaration.partition("=") for declaration in declarations]
    parents = {child.strip(): parent.strip() for parent, _, children in pairs for child in children.split(",")}
    for child in parents:
        if child not in findings and child not in parents.values():
            raise UsageError(f'--parents takes PARENT=CHILD,CHILD, and "{child}" is not one of {", ".join(findings)}.')
    return parents


def _either(first: Floats, second: Floats) -> Floats:
    ranked = [(first == label) | (second == label) for label in (1, UNCERTAIN)]
    return np.select([*ranked, np.isnan(first) | np.isnan(second)], [1, UNCERTAIN, np.nan], 0).astype(np.float32)


def with_hierarchy(data: Prepared, parents: Parents) -> Prepared:
    """Puts parents before their children, and makes each present wherever a child is."""
    if not parents:
        return data
    graph = {name: [parents[name]] if name in parents else [] for name in (*data.findings, *parents)}
    try:
        order = list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        raise UsageError(f"A finding cannot be its own ancestor: {' > '.join(error.args[1])}.") from error
    given = dict(zip(data.findings, data.labels.T, strict=True))
    columns = {name: given.get(name, np.zeros(len(data), np.float32)) for name in order}
    for child in reversed(order):
        if child in parents:
            # An unlabelled child says nothing against a label that the parent itself was given.
            label = np.nan_to_num(columns[child]) if parents[child] in given else columns[child]
            columns[parents[child]] = _either(columns[parents[child]], label)
    return replace(data, findings=order, labels=np.stack(list(columns.values()), 1))
