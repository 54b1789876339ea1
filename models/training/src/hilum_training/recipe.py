"""Every setting of a build. Each field is also a command-line option, and each preset a set of values."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from .dataset import Crop
from .targets import Policy

T = TypeVar("T")


def option(default: T, text: str, least: float = 0, most: float = float("inf")) -> T:
    return field(default=default, metadata={"help": text, "range": (least, most)})


@dataclass(frozen=True)
class Labelling:
    """What is learnt"""

    uncertain: Policy = option("unlikely", "what an uncertain label counts as")
    conditional: bool = option(False, "learn each finding on condition of its parent")
    parents: tuple[str, ...] = option((), "the hierarchy, as PARENT=CHILD,CHILD; by default CheXpert's")
    crop: Crop = option("centre", "which 224 pixels of the 256 the CNNs read")
    tune_share: float = option(0.1, "of the patients, held out where the table has no tuning split", 0.001, 0.9)
    seed: int = option(0, "of every random choice")


@dataclass(frozen=True)
class Training:
    """Fine-tuning"""

    members: tuple[str, ...] = option(
        ("mobilenetv3_large_100.ra_in1k@mirrored", "efficientnet_b0.ra_in1k"),
        "checkpoints (.safetensors), taken as they are, or backbones to fine-tune: a timm name, hf-hub:OWNER/NAME, "
        "a folder, xrv:WEIGHTS, continue:CHECKPOINT or random:ARCHITECTURE. "
        "Add @whole for a member that reads the whole image, or @mirrored for one that reads its mirror image",
    )
    teachers: tuple[str, ...] = option(("convnext_tiny.fb_in22k_ft_in1k",) * 3, "to distil from, named as members are")
    epochs: int = option(42, "0 leaves a backbone frozen")
    batch: int = option(128, "images in a step", 2)
    rate: float = option(1e-3, "the highest learning rate")
    schedule: Literal["cosine", "tenths"] = option("cosine", "tenths divides the rate by 10 after each epoch")
    mixup: float = option(0.5, "of the images, blended with another", most=1)
    teacher_share: float = option(0.9, "of each target, taken from the teachers", most=1)
    teacher_epochs: int = option(7, "for a teacher that is not a checkpoint", 1)
    teacher_rate: float = option(1.5e-4, "for a teacher that is not a checkpoint")


@dataclass(frozen=True)
class Fitting:
    """Classifiers on the embeddings"""

    exclude: tuple[str, ...] = option((), "training rows that they do not learn from, as COLUMN=VALUE")
    heads: Literal["keep", "fit"] = option("keep", "keep a checkpoint's own head where it has the right findings")
    head_penalties: tuple[float, ...] = option((1.0, 10.0, 100.0), "ridge penalties to choose among")
    tree_inputs: Literal["summaries", "embedding"] = option(
        "summaries", "the head's logits and 16 principal axes, or all"
    )
    head_share: float = option(0.5, "of the trees' targets, taken from the heads", most=1)
    forest_trees: int = option(40, "for each finding; 0 leaves the forests out")
    forest_depths: tuple[int, ...] = option((6, 10), "to choose among", 1)
    forest_min_splits: tuple[int, ...] = option((2,), "to choose among", 2)
    forest_min_leaves: tuple[int, ...] = option((20, 40), "to choose among", 1)
    forest_share: float = option(0.2, "of the images, drawn for each tree", 0.001, 1)
    search_trees: int = option(10, "in each forest of the grid search", 1)
    boosting_rounds: int = option(50, "0 leaves XGBoost out")
    boosting_depth: int = option(3, "of each tree", 1)
    boosting_rate: float = option(0.2, "XGBoost's eta", most=1)
    boosting_share: float = option(0.5, "of the inputs, drawn for each tree", 0.001, 1)


@dataclass(frozen=True)
class Packing:
    """The pack"""

    name: str = option("hilum-custom", "in the manifest and in every report")
    version: str = option("1", "in the manifest and in every report")
    ensemble: Literal["simple", "entropy", "entropy-centred", "stacked"] = option("entropy", "how outputs combine")
    stack_trees: int = option(100, "for each finding, in the forest that stacks", 1)
    dropout: Literal["bernoulli", "gaussian"] = option("bernoulli", "the masks of MC dropout")
    threshold: str = option("f-score", "as for `hilum calibrate`")
    floor: str = option("", "as for `hilum calibrate`, whose default it has")
    band: str = option("7%", "as for `hilum calibrate`")
    min_positives: int = option(10, "as for `hilum calibrate`", 1)


@dataclass(frozen=True)
class Recipe:
    labelling: Labelling = Labelling()
    training: Training = Training()
    fitting: Fitting = Fitting()
    packing: Packing = Packing()


PAPER_CNNS = ("densenet121", "densenet169", "densenet201", "inception_resnet_v2", "legacy_xception", "vgg16", "vgg19")

PRESETS = {
    "default": Recipe(),
    # Giacomello et al., section V. The grid spans their table III; they give no count of epochs and no batch size.
    "paper": Recipe(
        Labelling(uncertain="smooth", conditional=True, crop="template"),
        Training(PAPER_CNNS, teachers=(), epochs=5, batch=32, rate=1e-4, schedule="tenths", mixup=0),
        Fitting(
            tree_inputs="embedding",
            head_share=0,
            forest_trees=200,
            forest_depths=(5, 15, 30),
            forest_min_splits=(2, 10, 50),
            forest_min_leaves=(1, 10),
            forest_share=1,
            search_trees=200,
            boosting_rate=0.3,
            boosting_share=1,
        ),
        Packing(stack_trees=1400, threshold="mean", band="10%"),
    ),
}


def changed(recipe: Recipe, **values: Any) -> Recipe:
    """With these fields replaced, in whichever part each lies."""
    parts = vars(recipe).values()
    return Recipe(*(type(part)(**{name: values.get(name, old) for name, old in vars(part).items()}) for part in parts))
