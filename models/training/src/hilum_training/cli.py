"""The `hilum-train` command."""

import argparse
import logging
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import commands
from .gate import command as gate
from .methods import COMPARISONS
from .options import add_machine_options, add_recipe_options
from .product import DEFAULT_PACK, UsageError
from .recipe import Fitting, Labelling, Packing, Training


def _table_command(subcommands: Any, name: str, text: str, out: str, *parts: type[Any]) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = subcommands.add_parser(name, help=text, description=text)
    parser.set_defaults(run=getattr(commands, name))
    parser.add_argument("labels", type=Path, help="Hilum's, ChestX-ray14's or CheXpert's label table")
    parser.add_argument("--out", type=Path, required=True, help=out)
    parser.add_argument("--images", type=Path, help="where the images are (default: beside the table)")
    parser.add_argument("--findings", help="those to learn, with commas between (default: the table's)")
    parser.add_argument("--ignore", help="labels or columns that are not findings")
    add_machine_options(parser)
    add_recipe_options(parser, Labelling, *parts)
    return parser


def parser() -> argparse.ArgumentParser:
    program = argparse.ArgumentParser("hilum-train", description="Trains Hilum's model packs.")
    subcommands = program.add_subparsers(required=True, metavar="COMMAND")
    folder = "a new folder for the pack"
    build = _table_command(subcommands, "build", "from labelled images to a pack", folder, Training, Fitting, Packing)
    build.set_defaults(pack=DEFAULT_PACK)
    refit = _table_command(
        subcommands, "refit", "fit your own findings on a pack's frozen CNNs", folder, Fitting, Packing
    )
    refit.add_argument("--pack", type=Path, default=DEFAULT_PACK, help="whose CNNs and gate to use")
    for command in (build, refit):
        choice = command.add_mutually_exclusive_group()
        choice.add_argument(
            "--gate", type=Path, help="a pack, or a folder from `hilum-train gate`, to take the gate from"
        )
        choice.add_argument("--no-gate", action="store_true", help="trust the tags to tell a frontal chest")
    _table_command(subcommands, "finetune", "fine-tune CNNs alone", "a new folder for the checkpoints", Training)
    text = "compare the papers' methods on the tuning split"
    methods = _table_command(subcommands, "methods", text, "a new JSON file", Training, Fitting, Packing)
    methods.add_argument("--only", nargs="+", choices=list(COMPARISONS), default=list(COMPARISONS))
    methods.add_argument("--elsewhere", type=Path, help="a table or a folder of another hospital's images")
    gate_parser = subcommands.add_parser("gate", help="train the pixel gate")
    gate.add_arguments(gate_parser)
    gate_parser.set_defaults(run=gate.run)
    return program


def main(arguments: Sequence[str] | None = None) -> int:
    args = parser().parse_args(arguments)
    logging.basicConfig(format="%(message)s")
    logging.getLogger(__package__).setLevel(logging.INFO)
    try:
        args.run(args)
    except (UsageError, OSError) as error:
        print(f"hilum-train: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("hilum-train: stopped. The same command goes on from here.", file=sys.stderr)
        return 130
    return 0
