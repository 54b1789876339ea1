"""From fitted members to a calibrated pack."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from .cache import Cache
from .checkpoints import member_checkpoints
from .dataset import Prepared, prepare, write_table
from .gate.familiarity import fit_familiarity
from .members import Embedder, Member, embedder_of, fit_members
from .pack import Gate, neutral_finding, write_pack
from .product import hilum
from .recipe import Packing, Recipe, Training
from .stacking import fit_stack, stacking_rows
from .task import Task
from .trees.forest import Forest

log = logging.getLogger(__name__)

MC_DROPOUT = {"rate": 0.5, "samples": 50}
# Fewer than this say too little of where the training data ends.
FEWEST_FOR_FAMILIARITY = 100


@dataclass(frozen=True)
class Workplace:
    """Where a command finds its images and keeps its work."""

    table: Path
    images: Path | None
    cache: Cache
    threads: int

    def prepared(self, findings: str | None, ignore: str | None) -> Prepared:
        return prepare(self.table, self.images, self.cache, findings=findings, ignore=ignore, threads=self.threads)

    def hilum_on(self, rows: Prepared, command: str, *flags: str, **options: str | Path | int) -> str:
        with TemporaryDirectory() as folder:
            table = Path(folder) / "labels.csv"
            write_table(rows, table)
            return hilum(
                command, table, *flags, images=self.images or self.table.parent, threads=self.threads, **options
            )


def embedders_of(task: Task, training: Training, cache: Cache) -> list[Embedder]:
    checkpoints = member_checkpoints(task, training, cache)
    return [embedder_of(name, path, view, task, cache) for name, (path, view) in checkpoints.items()]


def write_uncalibrated(
    folder: Path,
    members: Sequence[Member],
    task: Task,
    packing: Packing,
    stack: Forest | None = None,
    gate: Gate | None = None,
    familiar: Member | None = None,
) -> None:
    """`familiar` is the member by whose embedding an image counts as far from the training data."""
    files: dict[str, bytes] = {}
    entries = []
    for member in members:
        own = member.files()
        files.update(own.values())
        embedder = member.embedder
        entries.append(
            {"name": embedder.name, "whole": embedder.whole, **{key: name for key, (name, _) in own.items()}}
        )
    crop = task.labelling.crop
    manifest: dict[str, Any] = {
        "name": packing.name,
        "version": packing.version,
        "findings": [neutral_finding(name, task.parents.get(name)) for name in task.findings],
        "conditional": task.labelling.conditional,
        "crop": {"method": crop, **({"template": task.train.template} if crop == "template" else {})},
        "members": entries,
        "ensemble": {"method": packing.ensemble},
        "dropout": {"kind": packing.dropout, **MC_DROPOUT},
    }
    if stack:
        manifest["ensemble"] = {"method": "stacked", "model": "stack.onnx"}
        files["stack.onnx"] = stack.graph("outputs").SerializeToString()
    if gate:
        manifest["gate"] = gate.limits
        files[gate.limits["model"]] = gate.model
    if familiar:
        model = folder / "familiarity.onnx"
        distance = fit_familiarity(familiar.train(), familiar.tune, model)
        manifest["familiarity"] = {"model": model.name, "member": familiar.embedder.name, "maxDistance": distance}
        files[model.name] = model.read_bytes()
    write_pack(folder, manifest, files)


def build_pack(
    embedders: Sequence[Embedder], task: Task, recipe: Recipe, gate: Gate | None, workplace: Workplace, out: Path
) -> None:
    packing = recipe.packing
    members = fit_members(embedders, task, recipe.fitting, workplace.cache)
    stack, calibrating = None, task.tune
    if packing.ensemble == "stacked":
        rows = stacking_rows(task)
        stack, calibrating = fit_stack(members, task, rows, packing.stack_trees), task.tune.where(~rows)
    familiar = members[0] if min(len(task.train), len(task.tune)) >= FEWEST_FOR_FAMILIARITY else None
    if not familiar:
        log.info("With under %d images in a split, the pack will not flag unfamiliar ones.", FEWEST_FOR_FAMILIARITY)
    log.info("Calibrating on %d images", len(calibrating))
    with TemporaryDirectory() as folder:
        write_uncalibrated(Path(folder), members, task, packing, stack, gate, familiar)
        policy: dict[str, Any] = {
            "threshold": packing.threshold,
            "floor": packing.floor or None,
            "band": packing.band,
            "min-positives": packing.min_positives,
        }
        log.info("%s", workplace.hilum_on(calibrating, "calibrate", pack=folder, out=out, **policy).rstrip())
