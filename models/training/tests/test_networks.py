import numpy as np
import pytest
import timm
import torch
import torchxrayvision

from hilum_training.backbones import member_name, pretrained
from hilum_training.embeddings import embedding_model
from hilum_training.graphs import run, session
from hilum_training.networks import Design, Network, load_checkpoint, save_checkpoint
from hilum_training.product import UsageError
from hilum_training.recipe import PRESETS

IMAGES = torch.rand(3, 1, 224, 224, generator=torch.Generator().manual_seed(0))


def test_the_paper_preset_has_the_embeddings_of_the_papers_table_2():
    with torch.device("meta"):
        networks = [Network(Design(name)) for name in PRESETS["paper"].training.members]
        widths = [network.eval().embed(torch.zeros(1, 1, 224, 224)).shape[1] for network in networks]
    assert widths == [1024, 1664, 1920, 1536, 2048, 512, 512]
    # Section IV-C: VGG-16 has 15 million, without its dense layers.
    assert round(sum(parameter.numel() for parameter in networks[5].parameters()) / 1e6) == 15


@pytest.mark.parametrize(
    ("name", "shape"),
    [("test_vit", (64, 14, 14)), ("swin_tiny_patch4_window7_224", (768, 7, 7)), ("convnext_atto", (320, 7, 7))],
)
def test_every_layout_gives_a_feature_map(name, shape):
    assert Network(Design(name)).eval().features(IMAGES[:1]).shape[1:] == shape


def test_a_folder_of_timm_weights_comes_through_a_checkpoint_into_onnx(tmp_path):
    original = timm.create_model("test_efficientnet").eval()
    timm.models._hub.save_for_hf(original, tmp_path / "weights", safe_serialization=True)
    network = pretrained(str(tmp_path / "weights"))
    torch.testing.assert_close(network.backbone.conv_stem.weight, original.conv_stem.weight)
    save_checkpoint(network, tmp_path / "saved.safetensors")
    loaded = load_checkpoint(tmp_path / "saved.safetensors")
    expected = loaded.features(IMAGES).detach().numpy()
    np.testing.assert_allclose(
        run(session(embedding_model(loaded)), IMAGES.numpy()), expected, atol=1e-4 * expected.max()
    )


def test_a_mirrored_members_map_lies_as_the_image_does():
    network = Network(Design("test_resnet")).eval()
    image = torch.zeros(1, 1, 256, 256)
    image[..., 100:150, 20:70] = 50
    features = run(session(embedding_model(network, "mirrored")), image.numpy())
    assert features.sum((0, 1, 2)).argmax() < 4
    expected = network.embed(image.flip(3)).detach().numpy()
    np.testing.assert_allclose(features.mean((2, 3)), expected, atol=0.01 * expected.max())
    with pytest.raises(UsageError, match="cannot read 256 pixels"):
        embedding_model(Network(Design("vit_tiny_patch16_224")), "whole")


def test_torchxrayvisions_densenet_keeps_its_features(tmp_path):
    """With random weights: the published ones are not on the model hub that the tests can reach."""
    torch.manual_seed(0)
    original = torchxrayvision.models.DenseNet().eval()
    torch.save(original.state_dict(), tmp_path / "xrv.pt")
    imported = pretrained(f"xrv:{tmp_path / 'xrv.pt'}").eval()
    scaled = torchxrayvision.utils.normalize(IMAGES[:1].numpy(), 1)
    with torch.no_grad():
        torch.testing.assert_close(
            imported.embed(IMAGES[:1]), original.features2(torch.tensor(scaled)), rtol=1e-3, atol=1e-2
        )


def test_wrong_weights_are_refused_by_name(tmp_path):
    (tmp_path / "cut.safetensors").write_bytes(b"\x10\x00")
    with pytest.raises(UsageError, match=r"cut\.safetensors is not a checkpoint"):
        load_checkpoint(tmp_path / "cut.safetensors")
    with pytest.raises(UsageError, match="Could not load the backbone no_such_net"):
        pretrained("no_such_net")


def test_member_names_are_file_names():
    sources = ["hf-hub:timm/resnet18.a1_in1k", "my weights/", "xrv:densenet121-res224-all", "a/b.safetensors"]
    assert [member_name(source) for source in sources] == ["resnet18", "my_weights", "densenet121-res224-all", "b"]
