import numpy as np
import pytest
import torch
import yaml
from conftest import succeed
from torch import nn

from retinaseg.targets import VESSELS, Target
from retinaseg.training.loss import Loss


def of_vessels(loss, logits, label, weight, network=None):
    logits, label, weight = (torch.as_tensor(each).float() for each in (logits, label, weight))
    return loss(logits, [VESSELS], {"vessels": label}, {"vessels": weight}, network).item()


def test_the_paper_config_is_equation_8_over_the_fov():
    printed = succeed("fit", "--config=dnet_drive", "--config=dnet_paper", "--print_config")
    loss = Loss(**yaml.safe_load(printed.out)["model"]["init_args"]["loss"])
    rng, layer = np.random.default_rng(0), nn.Conv2d(8, 8, 3)
    logits = rng.normal(size=(2, 1, 6, 6))
    label, inside = rng.random((2, 2, 1, 6, 6)) < 0.5
    p, y = 1 / (1 + np.exp(-logits[inside])), label[inside]
    expected = -np.sum(y * np.log(p) + (1 - y) * np.log(1 - p)) + np.linalg.norm(p - y)
    expected += loss.penalty * np.sum(layer.weight.detach().numpy() ** 2)
    assert loss.penalty > 0
    assert of_vessels(loss, logits, label, inside, layer) == pytest.approx(expected, rel=1e-5)


def test_the_centreline_term_weighs_a_missed_thin_vessel_like_a_wide_one():
    label = torch.zeros(1, 1, 32, 32)
    label[..., 5, :] = label[..., 20:25, :] = 1

    def term(missed):
        logits = 40 * label - 20
        logits[..., missed, :] = -20
        with_it, without = (of_vessels(Loss(centreline=c), logits, label, label**0) for c in (1, 0))
        return with_it - without

    assert term(slice(0, 10)) == pytest.approx(0.5, abs=0.01)
    assert term(slice(15, 30)) == pytest.approx(0.5, abs=0.01)
    assert term(slice(20, 21)) == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize(
    "other",
    [
        Target("a"),
        Target("a", "point"),
        *(Target("a", k, ("x", "y")) for k in ("classes", "grade")),
    ],
)
def test_a_target_learns_only_from_images_that_have_its_label(other):
    torch.manual_seed(0)
    logits = torch.randn(2, 1 + other.channels, 5, 5, requires_grad=True)
    labels = {"vessels": torch.ones(2, 1, 5, 5), "a": torch.zeros(2, other.channels, 5, 5)}
    labels["a"][:, 0] = 1
    weights = {"vessels": torch.ones(2, 1, 5, 5), "a": torch.ones(2, 1, 5, 5)}
    weights["a"][1] = 0
    Loss(distance=1)(logits, [VESSELS, other], labels, weights, None).backward()
    assert logits.grad[0].all()
    assert logits.grad[1, 0].all()
    assert not logits.grad[1, 1:].any()
