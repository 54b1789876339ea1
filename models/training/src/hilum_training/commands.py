"""What each command of `hilum-train` does."""

import json
import shutil
from argparse import Namespace

import joblib
import threadpoolctl
import torch

from .build import Workplace, build_pack, embedders_of
from .cache import Cache
from .checkpoints import member_checkpoints
from .members import Embedder
from .methods import Study, measure_methods
from .options import recipe_of
from .pack import Gate, read_file, read_gate, read_manifest
from .product import UsageError, require_new
from .recipe import changed
from .task import task_of


def open_workplace(args: Namespace) -> Workplace:
    require_new(args.out)
    torch.set_num_threads(args.threads)
    threadpoolctl.threadpool_limits(args.threads)
    joblib.parallel_config("threading", n_jobs=args.threads)
    return Workplace(args.labels, args.images, Cache(args.cache), args.threads)


def _gate(args: Namespace) -> Gate | None:
    gate = None if args.no_gate else read_gate(args.gate or args.pack)
    if args.gate and gate is None:
        raise UsageError(f"{args.gate} has no gate. Give --gate another folder, or say --no-gate.")
    return gate


def build(args: Namespace) -> None:
    workplace, recipe, gate = open_workplace(args), recipe_of(args), _gate(args)
    task = task_of(workplace.prepared(args.findings, args.ignore), recipe.labelling)
    build_pack(embedders_of(task, recipe.training, workplace.cache), task, recipe, gate, workplace, args.out)


def refit(args: Namespace) -> None:
    workplace, gate, manifest = open_workplace(args), _gate(args), read_manifest(args.pack)
    recipe = changed(recipe_of(args), crop=vars(args).get("crop", manifest["crop"]["method"]))
    embedders = [
        Embedder(member["name"], read_file(args.pack, member["embedding"]), member.get("whole", False))
        for member in manifest["members"]
    ]
    task = task_of(workplace.prepared(args.findings, args.ignore), recipe.labelling)
    build_pack(embedders, task, recipe, gate, workplace, args.out)


def finetune(args: Namespace) -> None:
    workplace, recipe = open_workplace(args), recipe_of(args)
    task = task_of(workplace.prepared(args.findings, args.ignore), recipe.labelling)
    checkpoints = member_checkpoints(task, recipe.training, workplace.cache)
    args.out.mkdir(parents=True, exist_ok=True)
    for name, (path, _) in checkpoints.items():
        print(shutil.copy(path, args.out / f"{name}.safetensors"))


def methods(args: Namespace) -> None:
    workplace = open_workplace(args)
    study = Study(workplace.prepared(args.findings, args.ignore), recipe_of(args), workplace, args.elsewhere)
    tables = {}
    for name, table in measure_methods(study, args.only):
        tables[name] = table
        args.out.write_text(json.dumps(tables, indent=2), encoding="utf-8")
        for row, cells in table.items():
            print(
                f"{name}: {row}:", ", ".join(f"{key} {value:.3f}" for key, value in cells.items() if value is not None)
            )
