"""A recipe's fields as command-line options."""

import argparse
import os
from collections.abc import Callable
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from .product import REPOSITORY
from .recipe import PRESETS, Recipe, changed


def bounded(kind: type[Any], least: float, most: float = float("inf")) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not least <= kind(text) <= most:
            raise argparse.ArgumentTypeError(f"must lie from {least} to {most}")
        return kind(text)

    return number


def _behaviour(field: Field[Any]) -> dict[str, Any]:
    if field.type is bool:
        return {"action": argparse.BooleanOptionalAction}
    if get_origin(field.type) is Literal:
        return {"choices": get_args(field.type)}
    is_list = get_origin(field.type) is tuple
    kind: Any = get_args(field.type)[0] if is_list else field.type
    may_be_empty = kind is str and field.name != "members"
    return {
        "type": str if kind is str else bounded(kind, *field.metadata["range"]),
        "metavar": "TEXT" if kind is str else "N",
        "nargs": ("*" if may_be_empty else "+") if is_list else None,
    }


def add_machine_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cache", type=Path, default=REPOSITORY / ".cache/training", help="for work to resume from")
    parser.add_argument("--threads", type=bounded(int, 1), default=os.cpu_count(), help="the most cores to use")


def add_recipe_options(parser: argparse.ArgumentParser, *parts: type[Any]) -> None:
    parser.add_argument("--preset", choices=list(PRESETS), default="default", help="the values that the options change")
    for part in parts:
        group = parser.add_argument_group(part.__doc__)
        for field in fields(part):
            default = " ".join(map(str, field.default)) if isinstance(field.default, tuple) else field.default
            text = field.metadata["help"] + (f" (default: {default})" if default != "" else "")
            flag = f"--{field.name.replace('_', '-')}"
            group.add_argument(flag, default=argparse.SUPPRESS, help=text.replace("%", "%%"), **_behaviour(field))


def recipe_of(args: argparse.Namespace) -> Recipe:
    values = {name: tuple(value) if isinstance(value, list) else value for name, value in vars(args).items()}
    return changed(PRESETS[args.preset], **values)
