"""A member of a pack: one embedding model, and the head, forest and XGBoost that are fitted on it."""

import itertools
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache as once
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from .cache import Cache
from .dataset import Mask, meeting_any
from .embeddings import View, embed, embedding_model
from .graphs import Floats
from .heads import Head, fit_head
from .networks import load_checkpoint
from .recipe import Fitting
from .scoring import mean_auroc
from .targets import Targets
from .task import Task
from .trees.boosting import Boosted, BoostingSettings, fit_boosted
from .trees.forest import Forest, ForestSettings, fit_forest
from .trees.inputs import TreeInputs, summaries

log = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass(frozen=True)
class Embedder:
    name: str
    # In ONNX.
    model: bytes
    # It reads the whole prepared image, and not the crop.
    whole: bool
    # The CNN's own, where it already answers the task.
    head: Head | None = None


@dataclass(frozen=True)
class Member:
    embedder: Embedder
    head: Head
    trees: dict[str, Forest | Boosted]
    # The embeddings of the training rows, which a member with only its own head may never need.
    train: Callable[[], Floats]
    tune: Floats

    def outputs(self, embeddings: Floats) -> Floats:
        """[N, families × findings], in the order in which a stacking model reads them."""
        return np.hstack([self.head.predict(embeddings), *(trees.predict(embeddings) for trees in self.trees.values())])

    def files(self) -> dict[str, tuple[str, bytes]]:
        """A file's name and content, by its key in the manifest."""
        name = self.embedder.name
        return {
            "embedding": (f"{name}.onnx", self.embedder.model),
            "head": (f"{name}.head.f32", self.head.to_bytes()),
            **{key: (f"{name}.{key}.onnx", trees.graph().SerializeToString()) for key, trees in self.trees.items()},
        }


def embedder_of(name: str, checkpoint: Path, view: View, task: Task, cache: Cache) -> Embedder:
    network = load_checkpoint(checkpoint)
    design = network.design
    model = cache.get("onnx", (checkpoint.read_bytes(), view), lambda: embedding_model(network, view))
    # Conditional training's second stage is a new last layer, learnt from every image.
    if design.conditional or task.labelling.conditional or not set(task.findings) <= set(design.findings):
        return Embedder(name, model, view != "crop")
    order = [design.findings.index(finding) for finding in task.findings]
    return Embedder(
        name,
        model,
        view != "crop",
        Head(network.head.weight.detach().numpy()[order], network.head.bias.detach().numpy()[order]),
    )


def _best(title: str, candidates: Sequence[T], scores_of: Callable[[T], Floats], task: Task) -> T:
    if len(candidates) == 1:
        return candidates[0]
    aurocs = [mean_auroc(task.truth, scores_of(candidate)) for candidate in candidates]
    for candidate, auroc in zip(candidates, aurocs, strict=True):
        log.info("%s %s: tuning AUROC %.4f", title, candidate, auroc)
    return candidates[int(np.argmax(aurocs))]


@dataclass(frozen=True)
class _Lesson:
    """The training rows that the classifiers learn from."""

    task: Task
    fitting: Fitting
    cache: Cache

    @cached_property
    def included(self) -> Mask:
        return ~meeting_any(self.task.train, self.fitting.exclude)

    @cached_property
    def targets(self) -> Targets:
        return self.task.targets(self.task.train.where(self.included))

    def fit(self, fit: Callable[..., T], embeddings: Floats, targets: Targets, *settings: object) -> T:
        arguments = (embeddings[self.included], targets, self.task.train.weights[self.included], *settings)
        return self.cache.get(fit.__name__, arguments, lambda: fit(*arguments))


def _with_head(embedder: Embedder, lesson: _Lesson) -> Member:
    task, fitting = lesson.task, lesson.fitting
    crop = None if embedder.whole else task.labelling.crop
    tune = embed(embedder.model, task.tune, crop, lesson.cache)

    @once
    def train() -> Floats:
        log.info("%s: embedding %d images", embedder.name, len(task.train))
        return embed(embedder.model, task.train, crop, lesson.cache)

    def head(penalty: float) -> Head:
        return lesson.fit(fit_head, train(), lesson.targets, penalty)

    if embedder.head and fitting.heads == "keep":
        return Member(embedder, embedder.head, {}, train, tune)
    penalty = _best(
        f"{embedder.name}: head penalty", fitting.head_penalties, lambda each: head(each).logits(tune), task
    )
    return Member(embedder, head(penalty), {}, train, tune)


def _with_trees(member: Member, targets: Targets, lesson: _Lesson) -> Member:
    fitting, seed, train = lesson.fitting, lesson.task.labelling.seed, member.train()
    log.info("%s: growing trees", member.embedder.name)
    inputs = summaries(train, member.head.weights) if fitting.tree_inputs == "summaries" else TreeInputs(train.shape[1])

    def forest(settings: ForestSettings) -> Forest:
        return lesson.fit(fit_forest, train, targets, inputs, settings, seed)

    trees: dict[str, Forest | Boosted] = {}
    if fitting.forest_trees > 0:
        sizes = itertools.product(fitting.forest_depths, fitting.forest_min_splits, fitting.forest_min_leaves)
        grid = [ForestSettings(fitting.search_trees, *size, fitting.forest_share) for size in sizes]
        chosen = _best(f"{member.embedder.name}:", grid, lambda each: forest(each).predict(member.tune), lesson.task)
        trees["forest"] = forest(replace(chosen, trees=fitting.forest_trees))
    if fitting.boosting_rounds > 0:
        boosting = BoostingSettings(
            fitting.boosting_rounds, fitting.boosting_depth, fitting.boosting_rate, fitting.boosting_share
        )
        trees["xgboost"] = lesson.fit(fit_boosted, train, targets, inputs, boosting, seed)
    return replace(member, trees=trees)


def fit_members(embedders: Sequence[Embedder], task: Task, fitting: Fitting, cache: Cache) -> list[Member]:
    lesson = _Lesson(task, fitting, cache)
    members = [_with_head(embedder, lesson) for embedder in embedders]
    if fitting.forest_trees == fitting.boosting_rounds == 0:
        return members
    # On images that the CNNs learnt from, labels alone never show trees how one negative is less sure than another.
    opinion = np.mean([member.head.predict(member.train()[lesson.included]) for member in members], 0)
    return [_with_trees(member, lesson.targets.towards(opinion, fitting.head_share), lesson) for member in members]
