"""Reads and writes a model pack, as packages/core/src/manifest.ts defines it."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .product import UsageError

MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Gate:
    # The manifest's `gate`.
    limits: dict[str, Any]
    model: bytes


def neutral_finding(name: str, parent: str | None) -> dict[str, Any]:
    """With values that change nothing, for `hilum calibrate` to replace."""
    return {
        "name": name,
        **({"parent": parent} if parent else {}),
        "calibration": {"slope": 1, "intercept": 0},
        "threshold": 0.5,
        "band": {"low": 0.5, "high": 0.5},
        "centre": 0.5,
    }


def write_pack(folder: Path, manifest: Mapping[str, Any], files: Mapping[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    (folder / MANIFEST).write_text(json.dumps({"formatVersion": 1, **manifest, "checksums": checksums}, indent=2))


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise UsageError(f"{folder} is not a pack: {error}") from error
    return manifest


def read_file(folder: Path, name: str) -> bytes:
    content = (folder / name).read_bytes()
    if hashlib.sha256(content).hexdigest() != read_manifest(folder)["checksums"].get(name):
        raise UsageError(f"{folder / name} does not match its checksum. Copy or download the pack again.")
    return content


def read_gate(folder: Path) -> Gate | None:
    """From what `hilum-train gate` wrote, or from a pack, which need not have one."""
    if (folder / "gate.json").exists():
        limits = json.loads((folder / "gate.json").read_text(encoding="utf-8"))
        return Gate(limits, (folder / limits["model"]).read_bytes())
    limits = read_manifest(folder).get("gate")
    return Gate(limits, read_file(folder, limits["model"])) if limits else None
