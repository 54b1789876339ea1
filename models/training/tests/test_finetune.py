from dataclasses import replace

import numpy as np
import pytest
import torch

from hilum_training import finetune
from hilum_training.cache import Cache
from hilum_training.checkpoints import member_checkpoints
from hilum_training.networks import Design, Network, load_checkpoint, save_checkpoint
from hilum_training.product import UsageError
from hilum_training.recipe import Labelling, Training
from hilum_training.task import task_of

TRAINING = Training(("random:test_resnet",), teachers=(), epochs=2, batch=8, rate=0.01, mixup=0.5)


@pytest.fixture
def task(labelled):
    """A patch is bright on a dark ground wherever there is a mass."""
    labels = [0, 1] * 12
    images = np.full((24, 256, 256), 60, np.uint8)
    images[1::2, 90:170, 90:170] = 250
    return task_of(labelled({"Mass": labels}, images, split=["train"] * 16 + ["tune"] * 8), Labelling())


def trained(task, training, cache):
    return member_checkpoints(task, training, cache)["test_resnet"][0]


def probabilities(checkpoint, task):
    crops = torch.from_numpy(task.tune.crops(range(2), "centre")) / 255
    return load_checkpoint(checkpoint)(crops).sigmoid().flatten().tolist()


def test_a_network_learns(task, cache):
    absent, present = probabilities(trained(task, replace(TRAINING, epochs=20, mixup=0), cache), task)
    assert absent < 0.3 < 0.7 < present


def test_a_student_follows_its_teacher_and_not_the_labels(task, cache, tmp_path):
    teacher = Network(Design("test_resnet", ["Other", "Mass"]))
    teacher.head.bias.data = torch.tensor([-9.0, 9.0])
    save_checkpoint(teacher, tmp_path / "teacher.safetensors")
    training = replace(TRAINING, epochs=12, teachers=(str(tmp_path / "teacher.safetensors"),), teacher_share=1)
    assert min(probabilities(trained(task, training, cache), task)) > 0.8


def test_a_teacher_of_other_findings_is_refused(task, cache, tmp_path):
    save_checkpoint(Network(Design("test_resnet", ["Other"])), tmp_path / "teacher.safetensors")
    with pytest.raises(UsageError, match="every finding of its student"):
        trained(task, replace(TRAINING, teachers=(str(tmp_path / "teacher.safetensors"),)), cache)


def test_a_run_that_was_cut_short_ends_as_a_whole_one_does(task, cache, tmp_path, monkeypatch):
    whole = trained(task, TRAINING, Cache(tmp_path / "whole")).read_bytes()
    learn, steps = finetune.Run.learn, []

    def interrupted(*arguments):
        steps.append(None)
        if len(steps) == 4:
            raise KeyboardInterrupt
        return learn(*arguments)

    monkeypatch.setattr(finetune.Run, "learn", interrupted)
    with pytest.raises(KeyboardInterrupt):
        trained(task, TRAINING, cache)
    assert trained(task, TRAINING, cache).read_bytes() == whole
    assert len(steps) == 4 + 2
    assert trained(replace(task, labelling=Labelling(seed=1)), TRAINING, cache).read_bytes() != whole


def test_the_papers_rate_falls_tenfold_each_epoch():
    paper = replace(TRAINING, schedule="tenths")
    assert [finetune.rate_share(paper, step, 10) for step in (0, 9, 10, 25)] == pytest.approx([1, 1, 0.1, 0.01])
