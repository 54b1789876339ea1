"""Compares the papers' methods on the tuning split: each variant becomes a pack, which `hilum evaluate` scores.

Whatever is fitted on tuning rows is fitted on half the patients and scored on the other half, both ways round.
"""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

import numpy as np

from .build import Workplace, build_pack, embedders_of, write_uncalibrated
from .dataset import Mask, Prepared, split
from .embeddings import split_view
from .hierarchy import usual_parents
from .members import Embedder, fit_members
from .recipe import Recipe, changed
from .stacking import fit_stack, stacking_rows
from .targets import Policy
from .task import Task, task_of

log = logging.getLogger(__name__)

# By row, then by column.
Table = dict[str, dict[str, float | None]]

HEADS_ALONE: dict[str, Any] = {"forest_trees": 0, "boosting_rounds": 0}
THRESHOLDS = ("mean", "f-score", "sensitivity=90%", "alert-rate=10%")
CALL_FIGURES = ("presentShare", "uncertainShare", "sensitivity", "sensitivityWithUncertain", "specificity", "precision")


def _aurocs(figures: Any) -> dict[str, float | None]:
    return {name: mean["auroc"]["value"] for name, mean in figures["means"].items() if mean and name != "seven"}


def _contenders(evaluation: Any) -> Table:
    named = {" ".join(filter(None, (each["name"], each.get("method")))): each for each in evaluation["comparison"]}
    return {name: _aurocs(each) for name, each in named.items()}


def _mean(values: Sequence[float | None]) -> float | None:
    measured = [value for value in values if value is not None]
    return float(np.mean(measured)) if measured else None


def _mean_table(tables: Sequence[Table]) -> Table:
    return {
        row: {key: _mean([table[row][key] for table in tables]) for key in cells} for row, cells in tables[0].items()
    }


@dataclass(frozen=True)
class Study:
    data: Prepared
    recipe: Recipe
    workplace: Workplace
    elsewhere: Path | None

    @property
    def task(self) -> Task:
        return task_of(self.data, self.recipe.labelling)

    @property
    def tune(self) -> Prepared:
        """With the table's own findings alone, so that every variant's means are over the same ones."""
        return split(self.data, self.recipe.labelling.tune_share, self.recipe.labelling.seed)[1]

    @cached_property
    def embedders(self) -> list[Embedder]:
        return embedders_of(self.task, self.recipe.training, self.workplace.cache)

    @property
    def halves(self) -> tuple[Mask, Mask]:
        half = stacking_rows(self.task)
        return half, ~half

    def evaluate(self, pack: Path, rows: Prepared, *flags: str) -> Any:
        return json.loads(self.workplace.hilum_on(rows, "evaluate", "--json", *flags, pack=pack))

    @contextmanager
    def pack(
        self, embedders: Sequence[Embedder], task: Task, recipe: Recipe, stacked_on: Mask | None = None
    ) -> Iterator[Path]:
        members = fit_members(embedders, task, recipe.fitting, self.workplace.cache)
        stack = None if stacked_on is None else fit_stack(members, task, stacked_on, recipe.packing.stack_trees)
        with TemporaryDirectory() as folder:
            write_uncalibrated(Path(folder), members, task, replace(recipe.packing, ensemble="simple"), stack)
            yield Path(folder)

    def one_head(self, **changes: Any) -> Any:
        """The evaluation of the first member's head under a change of recipe. Its CNN stays as it is."""
        recipe = changed(self.recipe, **HEADS_ALONE, **changes)
        with self.pack(self.embedders[:1], task_of(self.data, recipe.labelling), recipe) as pack:
            return self.evaluate(pack, self.tune)


def ensembles(study: Study) -> Table:
    """Every classifier, family and average, and both kinds of dropout."""
    recipe = changed(study.recipe, ensemble="simple")
    flags = ["--compare-dropout", *([f"--elsewhere={study.elsewhere}"] if study.elsewhere else [])]
    with TemporaryDirectory() as folder:
        build_pack(study.embedders, study.task, recipe, None, study.workplace, Path(folder))
        evaluation = study.evaluate(Path(folder), study.tune, *flags)
    table = _contenders(evaluation)
    for each in evaluation["dropout"]:
        table[f"{each['kind']} dropout"] = {
            "entropy": each["here"]["entropy"]["value"],
            "entropy elsewhere": each.get("elsewhere", {}).get("entropy", {}).get("value"),
            **{f"std where {label}": std for label, std in each["stdByLabel"].items()},
        }
    return table


def crops(study: Study) -> Table:
    """The first member's head, with its CNN shown each view in turn."""
    source, _ = split_view(study.recipe.training.members[0])
    table: Table = {}
    for crop, view in (("centre", "crop"), ("template", "crop"), ("centre", "whole"), ("centre", "mirrored")):
        evaluation = replace(study, recipe=changed(study.recipe, members=(f"{source}@{view}",))).one_head(crop=crop)
        table[crop if view == "crop" else view] = _aurocs(evaluation)
    return table


def policies(study: Study) -> Table:
    table: Table = {}
    for policy in get_args(Policy):
        evaluation = study.one_head(uncertain=policy, heads="fit")
        spreads = evaluation["dropout"][0]["stdByLabel"]
        table[policy] = {**_aurocs(evaluation), **{f"std where {label}": std for label, std in spreads.items()}}
    return table


def conditional(study: Study) -> Table:
    if not study.recipe.labelling.parents and not usual_parents(study.data.findings, derive=True):
        return {}
    variants = {"plain": False, "conditional": True}
    return {name: _aurocs(study.one_head(conditional=value, heads="fit")) for name, value in variants.items()}


def stacking(study: Study) -> Table:
    folds = []
    for half in study.halves:
        with study.pack(study.embedders, study.task, study.recipe, stacked_on=half) as pack:
            figures = _contenders(study.evaluate(pack, study.tune.where(~half)))
        folds.append({name: figures[name] for name in ("all simple", "all stacked")})
    return _mean_table(folds)


def tree_rows(study: Study) -> Table:
    """Trees as the paper grows them, on the CNN's training images and on images that it never saw, and the recipe's."""
    folds, task = [], study.task
    for half in study.halves:
        fold: Table = {}
        unseen = replace(task, train=task.tune.where(half), tune=task.tune.where(half))
        plain = changed(
            study.recipe, tree_inputs="embedding", head_share=0, forest_depths=(15,), forest_min_leaves=(10,)
        )
        variants = {
            "recipe": (task, study.recipe),
            "embeddings of train": (task, plain),
            "embeddings of tune": (unseen, changed(plain, exclude=(), forest_share=1)),
        }
        for rows, (variant, recipe) in variants.items():
            with study.pack(study.embedders[:1], variant, recipe) as pack:
                figures = _contenders(study.evaluate(pack, study.tune.where(~half)))
            fold |= {f"{family}, {rows}": figures[family] for family in ("forest", "xgboost") if family in figures}
        folds.append(fold)
    return _mean_table(folds)


def thresholds(study: Study) -> Table:
    """Means over the findings that both halves can measure."""
    folds, packing = [], study.recipe.packing
    with study.pack(study.embedders[:1], study.task, changed(study.recipe, **HEADS_ALONE)) as pack:
        for half in study.halves:
            fold: Table = {}
            rows = study.tune.where(half)
            names = [name for name, labels in zip(rows.findings, rows.labels.T, strict=True) if {0, 1} <= set(labels)]
            for policy in THRESHOLDS:
                with TemporaryDirectory() as out:
                    options = {
                        "threshold": policy,
                        "band": packing.band,
                        "findings": ",".join(names),
                        "min-positives": "1",
                    }
                    study.workplace.hilum_on(rows, "calibrate", pack=pack, out=out, **options)
                    evaluation = study.evaluate(Path(out), study.tune.where(~half))
                findings = [finding for finding in evaluation["findings"] if finding["name"] in names]
                fold[policy] = {key: _mean([finding[key] for finding in findings]) for key in CALL_FIGURES}
            folds.append(fold)
    return _mean_table(folds)


COMPARISONS: dict[str, Callable[[Study], Table]] = {
    each.__name__.replace("_", "-"): each
    for each in (ensembles, crops, policies, conditional, stacking, tree_rows, thresholds)
}


def measure_methods(study: Study, names: Sequence[str]) -> Iterator[tuple[str, Table]]:
    for name in names:
        log.info("Comparing: %s", name)
        yield name, COMPARISONS[name](study)
