import shutil

import numpy as np
import pytest
import torch

from hilum_training.cache import Cache
from hilum_training.dataset import meeting_any, prepare, split
from hilum_training.hierarchy import declared_parents, usual_parents, with_hierarchy
from hilum_training.loss import cross_entropy
from hilum_training.product import REPOSITORY, UsageError
from hilum_training.recipe import Labelling
from hilum_training.targets import targets_of
from hilum_training.task import task_of


@pytest.mark.parametrize(
    ("policy", "present", "known", "doubtful"),
    [("ones", 1, 1, 0), ("zeros", 0, 1, 0), ("ignore", 0, 0, 0), ("third-class", 0, 0, 1), ("unlikely", 0.2, 1, 0)],
)
def test_a_policy_changes_only_the_uncertain_label(labelled, policy, present, known, doubtful):
    targets = targets_of(labelled({"Edema": [1, 0, None, -1]}), policy, 0, {})
    assert targets.present[:, 0] == pytest.approx([1, 0, 0, present])
    assert targets.known[:, 0].tolist() == [1, 1, 0, known]
    assert targets.doubtful[:, 0].tolist() == [0, 0, 0, doubtful]


def test_smoothed_labels_fill_the_papers_range_as_the_seed_says(labelled):
    data = labelled({"Edema": [-1] * 500})
    first, again, other = (targets_of(data, "smooth", seed, {}).present for seed in (1, 1, 2))
    assert (first.min(), first.max()) == pytest.approx((0.55, 0.85), abs=0.005)
    assert (first == again).all()
    assert (first != other).any()


def test_the_loss_is_a_softmax_over_absent_present_and_uncertain():
    logits, doubt = torch.tensor([0.3, -2, 1.5]), torch.tensor([-1, 0.4, 2])
    absent, present, doubtful = torch.eye(3)
    ours = cross_entropy(logits, present, absent + present, (doubt, doubtful))
    scores = torch.stack([torch.zeros(3), logits, doubt], 1)
    torch.testing.assert_close(ours, torch.nn.functional.cross_entropy(scores, torch.arange(3), reduction="none"))
    torch.testing.assert_close(logits.sigmoid(), scores[:, :2].softmax(1)[:, 1])


def test_a_missing_parent_is_any_of_its_children(labelled):
    data = labelled({"Edema": [1, 0, -1, 0, None], "Mass": [0, 0, 0, None, 1], "Cardiomegaly": [1, 0, 0, 0, 0]})
    assert usual_parents(data.findings, derive=False) == {}
    parents = usual_parents(data.findings, derive=True)
    assert parents == {"Edema": "Lung Opacity", "Mass": "Lung Opacity"}
    derived = with_hierarchy(data, parents)
    column = derived.findings.index("Lung Opacity")
    assert column < min(derived.findings.index(child) for child in parents)
    np.testing.assert_array_equal(derived.labels[:, column], [1, 0, -1, np.nan, 1])
    assert targets_of(derived, "zeros", 0, parents).known[:, derived.findings.index("Mass")].tolist() == [1, 0, 0, 0, 1]


def test_a_present_finding_overrules_its_absent_ancestors(labelled):
    data = labelled({"C": [1, None], "A": [0, 0], "B": [0, 0]})
    result = with_hierarchy(data, declared_parents(["A=B", "B=C"], data.findings))
    assert result.findings == ["A", "B", "C"]
    np.testing.assert_array_equal(result.labels, [[1, 1, 1], [0, 0, np.nan]])


@pytest.mark.parametrize(("declared", "message"), [(["A=B", "B=A"], "own ancestor"), (["A=Z"], '"Z" is not one of')])
def test_a_wrong_hierarchy_is_named(labelled, declared, message):
    data = labelled({"A": [1], "B": [1]})
    with pytest.raises(UsageError, match=message):
        with_hierarchy(data, declared_parents(declared, data.findings))


def test_test_rows_are_never_learnt_from_or_tuned_on(labelled):
    data = labelled({"A": [0] * 40}, patient=[str(row // 2) for row in range(40)], split=[None] * 20 + ["test"] * 20)
    train, tune = split(data, 0.2, 0)
    assert (len(train), len(tune)) == (16, 4)
    assert {row["at"] for row in train.rows + tune.rows} == set(range(20))


def test_a_patient_in_both_splits_is_refused_and_not_named(labelled):
    with pytest.raises(UsageError, match="both the training and the tuning split: 1") as refusal:
        split(labelled({"A": [0, 1]}, patient=["MRN7", "MRN7"], split=["train", "tune"]), 0.1, 0)
    assert "MRN7" not in str(refusal.value)


def test_a_finding_that_only_the_tuning_images_have_is_refused(labelled):
    data = labelled({"Edema": [1, 0, 1], "Hernia": [0, -1, 1]}, split=["train", "train", "tune"])
    with pytest.raises(UsageError, match="No training image has Hernia"):
        task_of(data, Labelling())


def test_exclusion_must_match_some_rows(labelled):
    data = labelled({"A": [0, 1]}, extra=[{"px": "224"}, {"px": "1024"}])
    assert meeting_any(data, ["px=224"]).tolist() == [True, False]
    with pytest.raises(UsageError, match="matches no training row"):
        meeting_any(data, ["px=225"])


def test_the_template_crop_starts_at_its_corner(labelled):
    images = np.zeros((1, 256, 256), np.uint8)
    images[0, 30, 4], images[0, 16, 16] = 9, 7
    data = labelled({"A": [0]}, images)
    assert [data.crops([0], crop)[0, 0, 0, 0] for crop in ("template", "centre")] == [9, 7]


def test_a_changed_image_is_prepared_again(tmp_path):
    table = tmp_path / "labels.csv"
    table.write_text("name,labels\nchest.dcm,Effusion\n")

    def pixels_of(study):
        shutil.copy(REPOSITORY / "samples/studies" / study, tmp_path / "chest.dcm")
        return prepare(table, None, Cache(tmp_path / "cache"), threads=1).pixels([0])

    assert (pixels_of("effusion-1.dcm") != pixels_of("effusion-2.dcm")).any()
