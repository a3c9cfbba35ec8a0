import copy

import pytest
import torch
from torch import nn

from retinaseg.inference.engine import fold_norms
from retinaseg.inference.settings import Settings
from retinaseg.networks import NIN, REGISTRY, DNet, UNet
from retinaseg.training.muon import orthogonalise
from retinaseg.training.optimisation import Optimisation
from retinaseg.weights.checkpoint import Weights, load_weights, save_for_sharing


@pytest.fixture(params=sorted(set(REGISTRY) - {"own"}))
def network(request):
    torch.manual_seed(0)
    return REGISTRY[request.param]()


def noise(network, *size):
    return torch.randn(2, network.in_channels, *size)


def convolutions(module):
    return [each for each in module.modules() if isinstance(each, nn.Conv2d)]


@pytest.mark.parametrize("size", [(48, 48), (37, 61), (5, 18)])
def test_any_size_in_and_the_same_out(network, size):
    assert network.eval()(noise(network, *size)).shape == (2, 1, *size)


def test_every_parameter_learns(network):
    network(noise(network, 48, 48)).square().mean().backward()
    trained = getattr(network, "pretrained", network)
    assert all(parameter.grad.any() for parameter in trained.parameters())


def test_folded_and_saved_networks_give_the_same_logits(network, tmp_path):
    images = noise(network, 40, 40)
    network(images)
    expected = network.eval()(images)
    assert torch.allclose(fold_norms(network)(images), expected, atol=1e-4)
    settings = Settings("relative", (500, 600), 0.4, sources={"threshold": "fixed"})
    save_for_sharing(Weights(network, settings), tmp_path / "weights.pt")
    loaded = load_weights(tmp_path / "weights.pt")
    assert loaded.settings == settings
    assert torch.allclose(loaded.network.eval()(images), expected, atol=5e-3)


def test_dnet_is_table_1():
    network = DNet(dilations=(1, 2, 3), msif_rates=(3, 5, 7))
    assert [each.out_channels for each in convolutions(network.root)] == [32, 32, 64]
    table = {1: (64, 128), 2: (64, 128), 3: (128, 256), 4: (256, 512), 5: (128, 256)}
    for number, (width, out) in table.items():
        units = [convolutions(unit.residual) for unit in getattr(network, f"block{number}")]
        layers = [[(each.kernel_size[0], each.out_channels) for each in unit] for unit in units]
        assert layers == [[(1, width), (3, width), (1, out)]] * 3
        assert [unit[1].dilation[0] for unit in units] == ([1, 2, 3] if number > 3 else [1, 1, 1])
    depthwise = [each for each in convolutions(network.fusion) if each.groups == 1024]
    assert [each.dilation[0] for each in depthwise] == [3, 5, 7]
    shapes = []
    network.fusion.register_forward_hook(lambda _, given, got: shapes.extend([*given, got]))
    network(torch.zeros(2, 4, 64, 96))
    assert [each.shape[1:] for each in shapes] == [(1024, 4, 6), (256, 4, 6)]
    assert len(convolutions(DNet(msif=False).fusion)) == 1


def test_cas_networks_are_the_papers():
    assert sorted(each.kernel_size[0] for each in convolutions(NIN())) == [1] * 6 + [3, 5, 5]
    assert NIN(out_channels=4)(torch.zeros(2, 1, 48, 48)).shape == (2, 4)
    widths = [each.out_channels for each in convolutions(UNet())]
    assert widths == [32, 32, 64, 64, 128, 128, 64, 64, 32, 32, 2]
    assert [each.p for each in UNet().modules() if isinstance(each, nn.Dropout)] == [0.2] * 5


@pytest.mark.parametrize("at_centre", [True, False])
def test_dilated_kernels_start_at_their_centre_only_if_asked(at_centre):
    kernels = [
        each for each in convolutions(DNet(start_at_centre=at_centre)) if each.dilation[0] > 2
    ]
    assert len(kernels) == 5
    assert all(each.weight[..., 1, 1].all() for each in kernels)
    assert [bool(each.weight[..., 0, 0].any()) for each in kernels] == [not at_centre] * 5


def test_the_papers_poly_schedule():
    recipe = Optimisation("adam", 1e-4, warmup=0, power=0.9)
    optimiser = recipe.build(nn.Linear(1, 1))
    for step in (0, 250, 999):
        recipe.set_rate(optimiser, step, 1000)
        assert optimiser.param_groups[0]["lr"] == pytest.approx(1e-4 * (1 - step / 1000) ** 0.9)


@pytest.mark.parametrize("method", ["muon", "adam"])
@pytest.mark.parametrize("norm", [nn.BatchNorm2d, nn.Identity])
def test_a_boost_speeds_up_batch_norms_alone(method, norm):
    network = nn.Sequential(nn.Conv2d(4, 16, 3), norm(16))
    before = copy.deepcopy(network.state_dict())
    recipe = Optimisation(method, 0.01, weight_decay=0, warmup=0, norm_boost=3)
    optimiser = recipe.build(network)
    recipe.set_rate(optimiser, 0, 10)
    sum(each.sum() for each in network.parameters()).backward()
    optimiser.step()
    # Adam's first step is as long as its rate.
    expected = {"0.bias": 0.001 if method == "muon" else 0.01, "1.weight": 0.03, "1.bias": 0.03}
    for name in expected.keys() & before.keys():
        step = before[name] - network.state_dict()[name]
        assert step.tolist() == pytest.approx([expected[name]] * 16, rel=1e-3)


@pytest.mark.parametrize("shape", [(16, 144), (64, 16)])
def test_orthogonalising_keeps_directions_and_evens_their_sizes(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    core = left.T @ orthogonalise(matrix[None])[0].float() @ right.T
    assert torch.allclose(core, torch.eye(16), atol=0.35)


@pytest.mark.parametrize("momentum", [0.95, 0.5])
def test_muon_steps_as_torchs_own_on_the_flattened_kernel(momentum):
    torch.manual_seed(0)
    kernel = nn.Parameter(torch.randn(32, 8, 3, 3))
    matrix, start = nn.Parameter(kernel.detach().flatten(1).clone()), copy.deepcopy(kernel)
    recipe = Optimisation(lr=0.03, weight_decay=0.1, muon_momentum=momentum)
    ours = recipe.build(nn.ParameterList([kernel]))
    theirs = torch.optim.Muon([matrix], 0.03, 0.1, momentum)
    for _ in range(3):
        kernel.grad = torch.randn_like(kernel)
        matrix.grad = kernel.grad.flatten(1).clone()
        ours.step()
        theirs.step()
    assert (kernel.flatten(1) - matrix).norm() < 0.05 * (kernel - start).norm()


def test_dropout_drops_a_fifth_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = UNet().block1[1](torch.ones(4, 32, 48, 48))
    assert (dropped == 0).float().mean((0, 2, 3)).tolist() == pytest.approx([0.2] * 32, abs=0.02)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)
