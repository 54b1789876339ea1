import copy
import csv
import json

import numpy as np
import pytest
import torch
from PIL import Image

from hilum_training.cli import main
from hilum_training.gate import training
from hilum_training.gate.examples import Source, Stock, draw_batch, misplace, sources_of
from hilum_training.gate.familiarity import fit_familiarity
from hilum_training.gate.measure import Verdicts, choose_min_frontal, count
from hilum_training.gate.network import BACKBONE, GateNetwork, quick_depthwise
from hilum_training.gate.stock import split_views
from hilum_training.gate.watermark import erase_corner
from hilum_training.graphs import run, session
from hilum_training.product import UsageError


def blobs(seed):
    coarse = np.random.default_rng(seed).integers(0, 256, (6, 6), np.uint8)
    return np.array(Image.fromarray(coarse).resize((256, 256), Image.Resampling.BICUBIC))


def sources(change=lambda picture: picture):
    def some(start):
        return [change(blobs(seed)) for seed in range(start, start + 3)]

    return sources_of(Stock(some(0), some(0), [some(10)], some(20), some(30), some(40)))


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("inverted", [False, True])
def test_the_turns_that_are_taught_are_clockwise_and_undo_the_fault(turns, inverted):
    upright = blobs(1)
    turned = np.asarray(Image.fromarray(misplace(upright, turns, inverted, 255)).rotate(-90 * turns))
    assert np.array_equal(255 - turned if inverted else turned, upright)


def test_no_example_depends_on_the_stamped_corner():
    def stamp(picture):
        picture[2:24, 160:250] = 255
        return picture

    plain, stamped = (draw_batch(np.random.default_rng(0), each, 150) for each in (sources(), sources(stamp)))
    assert torch.equal(plain.images, stamped.images)
    assert plain.images.min() >= 0 and plain.images.max() <= 1
    assert set(plain.views.tolist()) == {0, 1, 2}
    assert np.array_equal(erase_corner(blobs(0))[32:], blobs(0)[32:])


def test_pictures_that_are_got_wrong_are_drawn_more_often():
    source, rng = Source(2, 1, 2, None), np.random.default_rng(0)
    for _ in range(30):
        source.note(0, 0)
        source.note(1, 1)
    assert np.mean([source.pick(rng) for _ in range(2000)]) == pytest.approx(1.05 / 1.1, abs=0.02)


def test_the_quick_depthwise_path_is_the_same_arithmetic_and_is_undone():
    network, images = GateNetwork(BACKBONE, False).double(), torch.rand(2, 1, 128, 128, dtype=torch.float64)
    before = network.trunk(images)[0]
    with quick_depthwise(network):
        torch.testing.assert_close(network.trunk(images)[0], before, atol=0, rtol=1e-6)
    assert torch.equal(network.trunk(images)[0], before)


def test_a_run_that_was_cut_short_ends_with_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "BATCH", 4)
    monkeypatch.setattr(training, "SAVE_EVERY", 2)
    whole = GateNetwork("test_efficientnet", False)
    stopped, resumed = copy.deepcopy(whole), copy.deepcopy(whole)
    torch.manual_seed(0)
    training.train(whole, sources(), 6, 0, tmp_path / "whole")

    def interrupt(*_):
        raise KeyboardInterrupt

    torch.manual_seed(0)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training.log, "info", interrupt)
        training.train(stopped, sources(), 6, 0, tmp_path / "cut")
    training.train(resumed, sources(), 6, 0, tmp_path / "cut")
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), atol=0, rtol=0)
    assert not torch.equal(stopped.head[1].weight, whole.head[1].weight)


def test_views_are_held_out_by_patient_and_by_data_set(labelled):
    kinds = [("a", "frontal"), ("b", "frontal"), ("a", "lateral"), ("a", "other")]
    patients = np.arange(80, dtype=np.uint8) // 2
    views = labelled(
        {"Mass": [0] * 80},
        images=patients[:, None, None],
        patient=patients.tolist(),
        extra=[{"dataset": dataset, "class": view} for dataset, view in kinds for _ in range(20)],
    )
    learnt, held_out = split_views(views, 0.2, ["b"], 0)
    seen, unseen = ({each.item() for group in groups.values() for each in group} for groups in (learnt, held_out))
    assert seen.isdisjoint(unseen) and len(seen | unseen) == 40
    assert [len(held_out[kind]) for kind in kinds] == [4, 20, 4, 4]
    with pytest.raises(UsageError, match="no frontal chest from the data set c"):
        split_views(views, 0.2, ["c"], 0)
    with pytest.raises(UsageError, match='needs the class "other"'):
        split_views(views.where(np.arange(80) < 60), 0.2, [], 0)


def test_counts_tell_skipped_from_wrongly_oriented():
    frontal, belief, right = np.array([[[1, 1], [0.2, 1]], [[1, 0.5], [1, 1]], [[1, 1], [1, 0]]], np.float32)
    verdicts = Verdicts(frontal, belief, right)
    shared = {"pictures": 2, "passed": 1, "misplaced": 2}
    assert count(verdicts, 0.9, True) == shared | {"misplacedPassed": 0, "wronglyOriented": 1}
    assert count(verdicts, 0.9, False) == shared | {"misplacedPassed": 1}


@pytest.mark.parametrize(("least", "limit"), [(0.99, 0.95), (0.7, 0.7), (0.1, 0.5)])
def test_the_limit_follows_the_weakest_tuning_chests_within_bounds(least, limit):
    frontal = np.array([0.0] + [least] * 9 + [0.99] * 990)[:, None]
    assert choose_min_frontal(Verdicts(frontal, frontal, frontal)) == limit


def test_familiarity_flags_few_of_its_own_and_all_that_leave_the_training_subspace(tmp_path):
    rng = np.random.default_rng(0)
    basis = rng.normal(size=(8, 200))

    def draw(count, noise=0.1):
        return (10 + rng.normal(size=(count, 8)) @ basis + rng.normal(0, noise, (count, 200))).astype(np.float32)

    limit = fit_familiarity(draw(2000), draw(1000), tmp_path / "familiarity.onnx")
    graph, fresh = session(tmp_path / "familiarity.onnx"), draw(2000)
    assert 0.005 < np.mean(run(graph, fresh) > limit) < 0.03
    assert np.all(run(graph, draw(100, noise=0.3)) > limit)
    np.testing.assert_allclose(run(graph, 3 * fresh), run(graph, fresh), rtol=1e-3)
    assert run(graph, np.zeros((1, 200), np.float32)) > limit


def test_the_command_goes_from_tables_to_a_graph_with_the_manifests_contract(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(training, "BATCH", 4)
    for number in range(12):
        Image.fromarray(blobs(number)).save(tmp_path / f"{number}.png")
    tables = {
        "chests.csv": [("name", "labels", "split")]
        + [(f"{n}.png", "Mass", ("train", "tune")[n % 2]) for n in range(6)],
        "views.csv": [("name", "class")] + [(f"{n}.png", ("frontal", "lateral", "other")[n % 3]) for n in range(6, 12)],
    }
    for name, rows in tables.items():
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    monkeypatch.chdir(tmp_path)
    command = "gate chests.csv --views views.csv --photos . --out out --cache cache --threads 1 --steps 20"
    arguments = [*command.split(), "--backbone", "test_efficientnet", "--no-pretrained"]
    assert main(arguments) == 0

    limits = json.loads((tmp_path / "out/gate.json").read_text())
    assert set(limits) == {"model", "minFrontal", "minOrientation"}
    images = np.stack([blobs(n) for n in range(3)])[:, None] / np.float32(255)
    outputs = session(tmp_path / "out" / limits["model"]).run(["view", "turns", "inverted"], {"image": images})
    assert [output.shape for output in outputs] == [(3, 3), (3, 4), (3, 1)]
    np.testing.assert_allclose([output.sum(1) for output in outputs[:2]], 1, rtol=1e-5)
    assert json.loads((tmp_path / "out/figures.json").read_text())["tune"]["pictures"] == 3

    assert main(arguments) == 2
    assert "nothing is overwritten" in capsys.readouterr().err
