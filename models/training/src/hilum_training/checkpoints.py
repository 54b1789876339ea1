"""Brings every member and teacher of a recipe to a checkpoint, fine-tuning those that are not one yet."""

import hashlib
from dataclasses import replace
from pathlib import Path

import torch

from .backbones import is_checkpoint, member_name, pretrained
from .cache import Cache
from .embeddings import View, split_view
from .finetune import finetune
from .networks import load_checkpoint, save_checkpoint
from .recipe import Training
from .task import Task

CONTINUE = "continue:"


def _fingerprint(source: str) -> list[str]:
    """A source on disk counts by its content, so that new weights under an old name are not mistaken for the old."""
    path = Path(source.removeprefix(CONTINUE).removeprefix("xrv:"))
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return [source, *(hashlib.sha256(file.read_bytes()).hexdigest() for file in files if file.is_file())]


def _teachers(task: Task, training: Training, cache: Cache) -> list[Path]:
    batch = max(2, training.batch // 2)
    own = replace(training, teachers=(), epochs=training.teacher_epochs, rate=training.teacher_rate, batch=batch)
    seeded = enumerate(training.teachers, task.labelling.seed + 1)
    return [_checkpoint(source, task, own, seed, cache) for seed, source in seeded]


def _checkpoint(source: str, task: Task, training: Training, seed: int, cache: Cache) -> Path:
    if is_checkpoint(source) and not source.startswith(CONTINUE):
        return Path(source)
    inputs: list[object] = [_fingerprint(source), seed]
    if training.epochs > 0:
        images = hashlib.sha256(task.train.images.data).hexdigest()
        lessons = [replace(training, members=()), [_fingerprint(teacher) for teacher in training.teachers]]
        inputs += [lessons, task.labelling, images, task.train.rows, task.findings]
    path = cache.path("checkpoint", repr(inputs)).with_suffix(".safetensors")
    if path.exists():
        return path
    torch.manual_seed(seed)
    network = load_checkpoint(Path(source.removeprefix(CONTINUE))) if is_checkpoint(source) else pretrained(source)
    state = path.with_suffix(".state")
    if training.epochs > 0:
        teachers = [load_checkpoint(teacher) for teacher in _teachers(task, training, cache)]
        network = finetune(network, teachers, task, training, seed, state)
    save_checkpoint(network, path)
    state.unlink(missing_ok=True)
    return path


def member_checkpoints(task: Task, training: Training, cache: Cache) -> dict[str, tuple[Path, View]]:
    """By member name. A source that is named twice gives two members, of different seeds."""
    checkpoints: dict[str, tuple[Path, View]] = {}
    for number, (source, view) in enumerate(map(split_view, training.members)):
        name = member_name(source)
        unique = f"{name}-{number + 1}" if name in checkpoints else name
        checkpoints[unique] = _checkpoint(source, task, training, task.labelling.seed + number, cache), view
    return checkpoints
