"""Results kept under a digest of their inputs, so that a run that was cut short goes on where it stopped."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar, cast

import joblib

T = TypeVar("T")


@dataclass(frozen=True)
class Cache:
    folder: Path

    def path(self, kind: str, inputs: object) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        return self.folder / f"{kind}-{joblib.hash((version('hilum-training'), inputs))}"

    def get(self, kind: str, inputs: object, compute: Callable[[], T]) -> T:
        path = self.path(kind, inputs)
        if not path.exists():
            draft = path.with_suffix(".part")
            joblib.dump(compute(), draft)
            draft.replace(path)
        return cast(T, joblib.load(path))
