"""Calls to the `hilum` command, which alone reads label tables, prepares images, calibrates and evaluates."""

import subprocess
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[4]
COMMAND = REPOSITORY / "packages/cli/bin/hilum.js"
DEFAULT_PACK = REPOSITORY / "models/default"


class UsageError(Exception):
    """A fault that the user can put right, shown without a traceback."""


def require_new(out: Path) -> None:
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise UsageError(f"{out} already exists, and nothing is overwritten. Give --out a new name.")


def hilum(*arguments: str | Path, **options: str | Path | int | None) -> str:
    """What the command prints. Its progress and its errors go straight to the terminal."""
    flags = [f"--{name}={value}" for name, value in options.items() if value is not None]
    result = subprocess.run(["node", COMMAND, *arguments, *flags], stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode != 0:
        raise UsageError(f"`hilum {arguments[0]}` failed, for the reason above.")
    return result.stdout
