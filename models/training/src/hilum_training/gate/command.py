"""`hilum-train gate`"""

import argparse
import json
from pathlib import Path

import numpy as np
import onnx
import torch

from ..cache import Cache
from ..dataset import PREPARED_SIDE, prepare, split
from ..graphs import export_module, halve_weights, session
from ..options import add_machine_options, bounded
from ..product import require_new
from .examples import Pictures, sources_of
from .measure import MIN_ORIENTATION, choose_min_frontal, count, judge
from .network import BACKBONE, OUTPUTS, GateGraph, GateNetwork
from .stock import Groups, pictures_of, read_photos, split_views, stock_of
from .training import train
from .watermark import erase_corner, graft_corner


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("labels", type=Path, help="table of upright frontal chests; only its training and tuning splits are used")
    add("--images", type=Path, help="folder of those chests (default: the table's)")
    add("--views", type=Path, required=True, help="table with name, class (frontal, lateral, other), dataset, patient")
    add("--photos", type=Path, nargs="*", default=[], help="folders of pictures that are not medical")
    add("--out", type=Path, required=True, help="a new folder for gate.onnx, gate.json and figures.json")
    add("--backbone", default=BACKBONE, help="a timm model (default: %(default)s)")
    add("--no-pretrained", action="store_true", help="start from random weights")
    add("--steps", type=bounded(int, 20), default=4500, help="batches to learn from (default: %(default)s)")
    add("--hold-out", type=bounded(float, 0.01, 0.5), default=0.15, help="share of patients kept for measuring")
    add("--unseen", nargs="*", default=[], metavar="DATASET", help="learn from no frontal chest of these data sets")
    add_machine_options(parser)
    add("--seed", type=bounded(int, 0), default=0)


def write_gate(network: GateNetwork, tune: Pictures, held_out: Groups, out: Path) -> None:
    example = {"image": torch.zeros(2, 1, PREPARED_SIDE, PREPARED_SIDE)}
    model = halve_weights(export_module(GateGraph(network), example, OUTPUTS))
    out.mkdir(parents=True, exist_ok=True)
    onnx.save(model, out / "gate.onnx")
    graph = session(model)
    tuning = judge(graph, tune)
    limit = choose_min_frontal(tuning)
    figures = {"tune": count(tuning, limit, True)}
    for (dataset, view), pictures in held_out.items():
        figures[f"{dataset} {view}"] = count(judge(graph, pictures), limit, view == "frontal")
    others = np.stack([picture for (_, view), each in held_out.items() if view != "frontal" for picture in each])
    figures["non-frontals, corner erased"] = count(judge(graph, list(erase_corner(others)), 1), limit, False)
    stamped = list(graft_corner(np.stack(tune), others))
    figures["tune, with a non-frontal's corner"] = count(judge(graph, stamped, 1), limit, True)
    limits = {"model": "gate.onnx", "minFrontal": limit, "minOrientation": MIN_ORIENTATION}
    for name, content in (("gate.json", limits), ("figures.json", figures)):
        (out / name).write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
    for name, counts in figures.items():
        print(f"{name}: {counts['passed']} of {counts['pictures']} passed")


def run(args: argparse.Namespace) -> None:
    require_new(args.out)
    torch.set_num_threads(args.threads)
    cache = Cache(args.cache)
    views = prepare(args.views, None, cache, threads=args.threads)
    learnt, held_out = split_views(views, args.hold_out, args.unseen, args.seed)
    photos = read_photos(args.photos)
    chests, tune = split(prepare(args.labels, args.images, cache, threads=args.threads), args.hold_out, args.seed)
    torch.manual_seed(args.seed)
    network = GateNetwork(args.backbone, not args.no_pretrained)
    state = cache.path("gate", (chests, learnt, photos, args.backbone, args.no_pretrained, args.steps, args.seed))
    train(network, sources_of(stock_of(chests, learnt, photos)), args.steps, args.seed, state)
    write_gate(network, pictures_of(tune), held_out, args.out)
